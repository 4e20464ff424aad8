"""The methods of the two papers. docs/methods.md lists where they depart from the printed text."""

from .method import Fusion, Method

LEE_YIN = "Lee and Yin"
SAKTHIVEL = "Sakthivel et al."


def _single(name: str, title: str, family: str) -> Method:
    return Method(name, title, family, {name: 1.0})


def _fused(name: str, title: str, family: str, weights: dict[str, float]) -> Method:
    """For a combination whose paper gives no weights: the distances are put on one scale first."""
    return Method(name, title, family, weights, Fusion.CALIBRATED)


PAPER_METHODS: tuple[Method, ...] = (
    _single("hsv-histogram", "HSV histogram", LEE_YIN),
    _single("diamond", "Diamond histograms", LEE_YIN),
    _single("hu", "Hu moments", LEE_YIN),
    Method("diamond-hu", "Diamond + Hu moments", LEE_YIN, {"diamond": 0.6, "hu": 0.4}),
    _fused(
        "cumulative-eoac",
        "Cumulative colour + edges",
        LEE_YIN,
        {"cumulative-histogram": 0.6, "eoac": 0.4},
    ),
    _fused(
        "wavelet-color-shape", "Wavelet colour + shape", LEE_YIN, {"wavelet-color": 0.8, "wavelet-shape": 0.2}
    ),
    _single("global-histogram", "Global histogram (F1)", SAKTHIVEL),
    _single("block-histogram", "Block histogram (F2)", SAKTHIVEL),
    _single("glcm", "Co-occurrence texture (F3)", SAKTHIVEL),
    _single("haar", "Haar texture (F4)", SAKTHIVEL),
    _single("fcm-shape", "Fuzzy region shape (F5)", SAKTHIVEL),
    _fused("block-glcm", "Blocks + co-occurrence (F6)", SAKTHIVEL, {"block-histogram": 0.5, "glcm": 0.5}),
    _fused(
        "block-haar-fcm",
        "Blocks + Haar + fuzzy shape (F7)",
        SAKTHIVEL,
        {"block-histogram": 0.6, "haar": 0.25, "fcm-shape": 0.15},
    ),
)
