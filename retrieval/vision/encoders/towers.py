"""The three networks, written into a `Graph` from the makers' weights. Each returns its last token."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from ..picture import Floats
from .graph import Affine, Block, Graph, Mlp

LAYERS = 12
HEAD_WIDTH = 64


class Weights:
    """A safetensors file, read one tensor at a time."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "np")

    def __getitem__(self, name: str) -> Floats:
        return self._file.get_tensor(name)

    def rows(self, name: str, start: int, stop: int) -> Floats:
        return self._file.get_slice(name)[start:stop]

    def affine(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"].T, self[f"{name}.bias"])


def dinov2(graph: Graph, weights: Weights, positions: Floats | None = None, shortcut: bool = True) -> str:
    """DINOv2's class token. `positions` fixes the grid; otherwise they are an input, and any grid will do.

    `shortcut` leaves out the last layer's work on the other tokens, which nothing reads.
    """
    pixels = graph.input("pixels", ["batch", 3, "height", "width"])
    x = _patches(graph, pixels, weights, "embeddings.patch_embeddings.projection")
    x = graph.op("Add", x, graph.input("positions", ["patches", 384]) if positions is None else positions)
    first = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
    shape = graph.op("Concat", graph.op("Shape", x, end=1), [1, 1], axis=0)
    x = graph.op("Concat", graph.op("Expand", first, shape), x, axis=1)
    blocks = [_dinov2_block(weights, layer) for layer in range(LAYERS)]
    x = graph.layers(x, blocks, only=0 if shortcut else None)
    return graph.norm(graph.token(x, 0), weights.affine("layernorm"))


def dinov2_positions(weights: Weights) -> Floats:
    """The patches' position embeddings on the grid that they were trained on: (37, 37, 384)."""
    return weights["embeddings.position_embeddings"][0, 1:].reshape(37, 37, -1)


def siglip_image(graph: Graph, weights: Weights) -> str:
    """SigLIP's image tower, which pools its tokens by attending to them from one learned probe."""
    pixels = graph.input("pixels", [1, 3, 224, 224])
    x = _patches(graph, pixels, weights, "vision_model.embeddings.patch_embedding")
    x = _siglip_layers(graph, x, weights, "vision_model")
    head = "vision_model.head"
    matrices, biases = (
        np.split(weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias")
    )
    query, key, value = (Affine(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True))
    probe = graph.op("Identity", weights[f"{head}.probe"] @ query.weight + query.bias)
    keys, values = graph.linear(x, key, value, norm=weights.affine("vision_model.post_layernorm"))
    attended = graph.attend(probe, keys, values, len(query.bias) // HEAD_WIDTH)
    [pooled] = graph.linear(attended, weights.affine(f"{head}.attention.out_proj"), exact=True)
    return graph.mlp(pooled, _siglip_mlp(weights, head, "layernorm"), exact=True)


def siglip_text(graph: Graph, weights: Weights) -> str:
    """SigLIP's text tower, from the tokens' rows of the token table on."""
    x = _siglip_layers(graph, graph.input("tokens", [1, 64, 768]), weights, "text_model", only=-1)
    x = graph.norm(x, weights.affine("text_model.final_layer_norm"))
    return graph.linear(x, weights.affine("text_model.head"), exact=True)[0]


def _patches(graph: Graph, pixels: str, weights: Weights, name: str) -> str:
    kernel = weights[f"{name}.weight"]
    x = graph.op("Conv", pixels, kernel, weights[f"{name}.bias"], strides=kernel.shape[2:])
    return graph.op("Transpose", graph.op("Reshape", x, [0, 0, -1]), perm=[0, 2, 1])


def _dinov2_block(weights: Weights, index: int) -> Block:
    name = f"encoder.layer.{index}"

    def scaled(layer: str, layer_scale: str) -> Affine:
        scale = weights[f"{name}.{layer_scale}.lambda1"]
        return Affine(*(part * scale for part in weights.affine(f"{name}.{layer}")))

    query, key, value = (
        weights.affine(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")
    )
    up, down = weights.affine(f"{name}.mlp.fc1"), scaled("mlp.fc2", "layer_scale2")
    # Early on, a silhouette's edges dwarf its flat parts.
    mlp = Mlp(weights.affine(f"{name}.norm2"), up, down, tanh_gelu=False, spiky=index < 3)
    out = scaled("attention.output.dense", "layer_scale1")
    return Block(weights.affine(f"{name}.norm1"), query, key, value, out, len(query.bias) // HEAD_WIDTH, mlp)


def _siglip_layers(graph: Graph, x: str, weights: Weights, tower: str, only: int | None = None) -> str:
    x = graph.op("Add", x, weights[f"{tower}.embeddings.position_embedding.weight"])
    blocks = [_siglip_block(weights, f"{tower}.encoder.layers.{layer}") for layer in range(LAYERS)]
    return graph.layers(x, blocks, only)


def _siglip_block(weights: Weights, name: str) -> Block:
    query, key, value, out = (
        weights.affine(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
    )
    norm, mlp = weights.affine(f"{name}.layer_norm1"), _siglip_mlp(weights, name, "layer_norm2")
    return Block(norm, query, key, value, out, len(query.bias) // HEAD_WIDTH, mlp)


def _siglip_mlp(weights: Weights, name: str, norm: str) -> Mlp:
    up, down = weights.affine(f"{name}.mlp.fc1"), weights.affine(f"{name}.mlp.fc2")
    return Mlp(weights.affine(f"{name}.{norm}"), up, down, tanh_gelu=True, spiky=True)
