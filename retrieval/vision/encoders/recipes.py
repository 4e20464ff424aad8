"""Turns the makers' files into the files that the encoders load."""

import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from ..picture import WORKING_SIDE, Pixels
from . import towers
from .graph import Graph
from .inputs import Dinov2Inputs, TextInputs, siglip_image_feed
from .quantisation import Channels
from .runtime import Feed, Session

logger = logging.getLogger(__name__)

Tower = Callable[[Graph], str]

LEAST_COSINE = 0.99
# Of each list, the last CHECKS are kept out of calibration and used to check its result.
CHECKS = 2
# Public-domain and CC0 pictures that scikit-image installs.
PICTURES = ("astronaut.png", "coffee.png", "chelsea.png", "brick.png", "horse.png", "rocket.jpg", "coins.png")
PHRASES = (
    "dog",
    "a photo of a red car parked in the street",
    "two children playing football on the beach at sunset, with boats and a lighthouse behind them",
    "ein altes haus im schnee",
    "black and white drawing, 1920",
    "green apples",
    "a mountain lake in the morning",
)


def build_dinov2(sources: Mapping[str, Path], folder: Path) -> None:
    weights = towers.Weights(sources["model.safetensors"])
    positions = towers.dinov2_positions(weights)
    np.save(folder / "positions.npy", positions)
    feeds = list(map(Dinov2Inputs(positions), _pictures()))
    (folder / "image.onnx").write_bytes(quantise(partial(towers.dinov2, weights=weights), feeds))


def build_siglip2(sources: Mapping[str, Path], folder: Path) -> None:
    weights = towers.Weights(sources["model.safetensors"])
    feeds = list(map(siglip_image_feed, _pictures()))
    (folder / "image.onnx").write_bytes(quantise(partial(towers.siglip_image, weights=weights), feeds))
    shutil.copyfile(sources["tokenizer.json"], folder / "tokenizer.json")
    _save_token_table(weights, folder / "tokens.npy")
    feeds = list(map(TextInputs(folder / "tokenizer.json", folder / "tokens.npy"), PHRASES))
    (folder / "text.onnx").write_bytes(quantise(partial(towers.siglip_text, weights=weights), feeds))


def plain_dinov2(weights_file: Path) -> bytes:
    weights = towers.Weights(weights_file)
    positions = Dinov2Inputs(towers.dinov2_positions(weights)).positions(16, 16)
    return _write(partial(towers.dinov2, weights=weights, positions=positions, shortcut=False))


def quantise(tower: Tower, feeds: Sequence[Feed]) -> bytes:
    """The tower in int8, or in fp32 if this processor's int8 does not agree with that."""
    samples, checks = feeds[:-CHECKS], feeds[-CHECKS:]
    expected = list(map(Session(_write(tower)).embed, checks))
    quantised = _write(tower, _calibrate(tower, samples))
    cosine = np.vecdot(expected, list(map(Session(quantised).embed, checks))).min()
    if cosine >= LEAST_COSINE:
        return quantised
    logger.warning("int8 is inexact on this processor (cosine %.3f), so the slower fp32 is used.", cosine)
    return _write(tower)


def _write(tower: Tower, channels: Sequence[Channels] | None = None) -> bytes:
    graph = Graph(channels)
    return graph.finish(tower(graph))


def _calibrate(tower: Tower, feeds: Sequence[Feed]) -> list[Channels]:
    graph = Graph()
    tower(graph)
    activations = map(Session(graph.calibration()).run, feeds)
    return [Channels.from_samples(samples) for samples in zip(*activations, strict=True)]


def _save_token_table(weights: towers.Weights, path: Path) -> None:
    """In half precision, a piece at a time: the whole table is 786 MB."""
    rows, piece = 256_000, 8000
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f2", "fortran_order": False, "shape": (rows, 768)}
        )
        for start in range(0, rows, piece):
            values = weights.rows("text_model.embeddings.token_embedding.weight", start, start + piece)
            file.write(values.astype("<f2").tobytes())


def _pictures() -> list[Pixels]:
    pictures = []
    for name in PICTURES:
        with (files("skimage") / "data" / name).open("rb") as file:
            image = Image.open(file).convert("RGB")
        image.thumbnail((WORKING_SIDE, WORKING_SIDE))
        pictures.append(np.asarray(image))
    return pictures
