"""The learned descriptors. Importing them loads no model and none of the libraries that run one."""

import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Cosine
from ..picture import Floats, Pixels
from .attention import compute_attention, expose_attention
from .catalogue import DINOV2_MODEL, MODELS, SIGLIP2_MODEL
from .encoder import Encoder
from .inputs import Dinov2Inputs, TextInputs, choose_grid, dinov2_pixels, siglip_image_feed
from .model import Model

__all__ = [
    "DINOV2",
    "MODELS",
    "SIGLIP2",
    "Model",
    "dinov2_pixels",
    "encode_text",
    "map_attention",
    "plain_dinov2",
]


def _load_dinov2_inputs(model: Model) -> Dinov2Inputs:
    return Dinov2Inputs(np.load(model.checked("positions.npy")))


_dinov2: Encoder[Pixels] = Encoder(DINOV2_MODEL, "image.onnx", _load_dinov2_inputs)
_attention: Encoder[Pixels] = Encoder(DINOV2_MODEL, "image.onnx", _load_dinov2_inputs, expose_attention)
_siglip2: Encoder[Pixels] = Encoder(SIGLIP2_MODEL, "image.onnx", lambda _: siglip_image_feed)
_text: Encoder[str] = Encoder(
    SIGLIP2_MODEL,
    "text.onnx",
    lambda model: TextInputs(model.checked("tokenizer.json"), model.checked("tokens.npy")),
)

DINOV2 = Descriptor(
    name=DINOV2_MODEL.name,
    version=DINOV2_MODEL.version,
    aspect=Aspect.CONTENT,
    summary="What the picture shows, as DINOv2-small sees it.",
    size=384,
    extract=lambda picture: _dinov2(picture.rgb),
    distance=Cosine(),
    model=DINOV2_MODEL.name,
)
SIGLIP2 = Descriptor(
    name=SIGLIP2_MODEL.name,
    version=SIGLIP2_MODEL.version,
    aspect=Aspect.CONTENT,
    summary="What the picture shows, as SigLIP 2 sees it. Words can be compared with it too.",
    size=768,
    extract=lambda picture: _siglip2(picture.rgb),
    distance=Cosine(),
    model=SIGLIP2_MODEL.name,
)
register(DINOV2, SIGLIP2)


def encode_text(text: str) -> Floats:
    """A unit vector to compare with SIGLIP2's. Only the first 63 tokens count."""
    return _text(text)


def map_attention(rgb: Pixels) -> Floats:
    """Where DINOv2 looks: (rows, columns) shares that sum to 1, over the middle that it is shown."""
    return compute_attention(*_attention.run(rgb)).reshape(choose_grid(*rgb.shape[:2]))


def plain_dinov2() -> bytes:
    """The benchmarks' baseline: DINOv2 in fp32 with no short cuts, as an ONNX model.

    Its input "pixels" is (batch, 3, 224, 224), as from `dinov2_pixels`. Its output is the class tokens.
    """
    from . import recipes

    return recipes.plain_dinov2(DINOV2_MODEL.fetch()["model.safetensors"])
