"""The hand-made descriptors that rank best together, with one set of weights for every collection."""

CLASSIC_WEIGHTS: dict[str, float] = {
    "palette": 0.08,
    "subject-color": 0.18,
    "surface": 0.29,
    "micro-patterns": 0.17,
    "edge-layout": 0.13,
    "form": 0.15,
}
