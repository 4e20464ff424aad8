"""The models, pinned. Their recipes import onnx, which is slow, so they load only when called."""

from collections.abc import Mapping
from pathlib import Path

from .model import Model
from .sources import Source


def _build_dinov2(sources: Mapping[str, Path], folder: Path) -> None:
    from .recipes import build_dinov2

    build_dinov2(sources, folder)


def _build_siglip2(sources: Mapping[str, Path], folder: Path) -> None:
    from .recipes import build_siglip2

    build_siglip2(sources, folder)


DINOV2_MODEL = Model(
    name="dinov2",
    title="DINOv2",
    version=1,
    repo="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    optional=False,
    sources=(
        Source(
            "model.safetensors",
            88_249_960,
            "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
    ),
    build=_build_dinov2,
    prepared=("image.onnx", "positions.npy"),
)
SIGLIP2_MODEL = Model(
    name="siglip2",
    title="SigLIP 2",
    version=1,
    repo="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    optional=True,
    sources=(
        Source(
            "tokenizer.json", 34_363_039, "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322"
        ),
        Source(
            "model.safetensors",
            1_500_800_904,
            "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        ),
    ),
    build=_build_siglip2,
    prepared=("image.onnx", "text.onnx", "tokenizer.json", "tokens.npy"),
)
MODELS = {model.name: model for model in (DINOV2_MODEL, SIGLIP2_MODEL)}
