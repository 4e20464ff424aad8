"""Plain DINOv2: the maker's implementation in fp32, its own preprocessing, the class token, cosine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.method import Method
from retrieval.vision.picture import Floats

REPOSITORY = "facebook/dinov2-small"
BATCH = 16
# Its leave-one-out mAP on the whole sets, as `python -m benchmarks.quality` measures it.
RECORDED = {"wang": 0.935, "caltech101": 0.849, "grocery": 0.608, "kth_tips": 0.848, "mpeg7": 0.742}

METHOD = Method("baseline", "Plain DINOv2", "", {"baseline": 1.0})
DESCRIPTOR = replace(DESCRIPTORS["dinov2"], name="baseline")


def embed(paths: Sequence[Path]) -> Iterator[Floats]:
    import torch
    from transformers import AutoModel, BitImageProcessorPil

    prepare = BitImageProcessorPil.from_pretrained(REPOSITORY)
    model = AutoModel.from_pretrained(REPOSITORY).eval()
    for start in range(0, len(paths), BATCH):
        pictures = [Image.open(path).convert("RGB") for path in paths[start : start + BATCH]]
        with torch.inference_mode():
            tokens = model(**prepare(pictures, return_tensors="pt")).pooler_output
        yield from torch.nn.functional.normalize(tokens).numpy()
