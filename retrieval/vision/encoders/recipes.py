"""Turns the makers' files into the files that the encoders load."""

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
    np.save(folder / "tokens.npy", weights["text_model.embeddings.token_embedding.weight"].astype(np.float16))
    feeds = list(map(TextInputs(folder / "tokenizer.json", folder / "tokens.npy"), PHRASES))
    (folder / "text.onnx").write_bytes(quantise(partial(towers.siglip_text, weights=weights), feeds))


def plain_dinov2(weights_file: Path) -> bytes:
    weights, graph = towers.Weights(weights_file), Graph()
    positions = Dinov2Inputs(towers.dinov2_positions(weights)).positions(16, 16)
    return graph.finish(towers.dinov2(graph, weights, positions, shortcut=False))


def quantise(tower: Callable[[Graph], str], feeds: Sequence[Feed]) -> bytes:
    """The tower in int8, or in fp32 if this processor's int8 does not agree with that."""
    graph = Graph()
    exact = graph.finish(tower(graph))
    quantised = Graph(_calibrate(graph, feeds[:-CHECKS]))
    fast = quantised.finish(tower(quantised))
    expected, found = (np.array(list(map(Session(each).embed, feeds[-CHECKS:]))) for each in (exact, fast))
    return fast if np.vecdot(expected, found).min() >= LEAST_COSINE else exact


def _calibrate(graph: Graph, feeds: Sequence[Feed]) -> list[Channels]:
    activations = map(Session(graph.calibration()).run, feeds)
    return [Channels.of(samples) for samples in zip(*activations, strict=True)]


def _pictures() -> list[Pixels]:
    pictures = []
    for name in PICTURES:
        with (files("skimage") / "data" / name).open("rb") as file:
            image = Image.open(file).convert("RGB")
        image.thumbnail((WORKING_SIDE, WORKING_SIDE))
        pictures.append(np.asarray(image))
    return pictures
