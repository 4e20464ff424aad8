"""Writes a pre-norm transformer as an ONNX graph, in fp32 or with int8 matrices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ..picture import Floats
from .quantisation import Channels, balance, to_int8

RUNTIME_OPS = "com.microsoft"
GELU_DEPTH = 0.17  # how far below zero GELU goes


class Affine(NamedTuple):
    """x @ weight + bias for a matrix of shape (inputs, outputs); x * weight + bias for a layer norm."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Mlp:
    norm: Affine
    up: Affine
    down: Affine
    tanh_gelu: bool
    # A few tokens grow far larger than the rest inside it, so each token needs its own int8 step.
    spiky: bool


@dataclass(frozen=True)
class Block:
    norm: Affine
    query: Affine
    key: Affine
    value: Affine
    out: Affine
    heads: int
    mlp: Mlp


class Graph:
    """A graph being written. Each method adds nodes and returns the name of their result.

    Without `channels` it is all fp32. To get int8, run an fp32 graph's `calibration()` on samples,
    then write the same graph again with the `Channels` of each of its outputs.
    """

    def __init__(self, channels: Iterable[Channels] | None = None) -> None:
        self._channels = None if channels is None else iter(channels)
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._matrix_inputs: list[str] = []

    def input(self, name: str, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """One node. An input is the name of an earlier result, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def norm(self, x: str, norm: Affine) -> str:
        return self.op("LayerNormalization", x, *norm, epsilon=1e-6)

    def linear(self, x: str, *layers: Affine, norm: Affine | None = None, exact: bool = False) -> list[str]:
        """Each of `layers` applied to x, after `norm` if there is one."""
        if exact or self._channels is None:
            x = self.norm(x, norm) if norm else x
            if not exact:
                self._matrix_inputs.append(x)
            return [self.op("Add", self.op("MatMul", x, weight), bias) for weight, bias in layers]
        seen = next(self._channels)
        # A layer norm centres and scales each channel at no cost.
        centre = seen.mean if norm else np.zeros_like(seen.mean)
        scale = balance(
            np.maximum(seen.high - centre, centre - seen.low), [each.weight for each in layers], 0.5
        )
        if norm:
            x = self.norm(x, Affine(norm.weight / scale, (norm.bias - centre) / scale))
        else:
            x = self.op("Mul", x, 1 / scale)
        return [self._int8(x, weight * scale[:, None], bias + centre @ weight) for weight, bias in layers]

    def attend(self, query: str, key: str, value: str, heads: int) -> str:
        return self.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=RUNTIME_OPS)

    def mlp(self, x: str, mlp: Mlp, exact: bool = False) -> str:
        """x plus what the MLP makes of it."""
        [hidden] = self.linear(x, mlp.up, norm=mlp.norm, exact=exact)
        hidden = self.op("FastGelu" if mlp.tanh_gelu else "Gelu", hidden, domain=RUNTIME_OPS)
        if exact or self._channels is None:
            return self.op("Add", x, *self.linear(hidden, mlp.down, exact=exact))
        return self.op("Add", x, self._int8_after_gelu(hidden, mlp, next(self._channels)))

    def token(self, x: str, index: int) -> str:
        """(batch, tokens, width) to (batch, 1, width)."""
        return self.op("Gather", x, [index], axis=1)

    def layers(self, x: str, blocks: Sequence[Block], only: int | None = None) -> str:
        """The blocks in turn. With `only`, the last works out just that token.

        The first stays in fp32: there the patches of a plain background differ by less than an int8 step.
        """
        for block in blocks:
            x = self._block(x, block, exact=block is blocks[0], only=only if block is blocks[-1] else None)
        return x

    def finish(self, token: str) -> bytes:
        """The model whose output is `token`, as (batch, width)."""
        self._nodes.append(helper.make_node("Flatten", [token], ["vector"]))
        return self._serialise(["vector"])

    def calibration(self) -> bytes:
        """The model whose outputs are the inputs of the matrices that can be int8."""
        return self._serialise(self._matrix_inputs)

    def _block(self, x: str, block: Block, exact: bool, only: int | None) -> str:
        if only is None:
            query, key, value = self.linear(
                x, block.query, block.key, block.value, norm=block.norm, exact=exact
            )
        else:
            key, value = self.linear(x, block.key, block.value, norm=block.norm)
            x = self.token(x, only)
            [query] = self.linear(x, block.query, norm=block.norm)
        [attended] = self.linear(self.attend(query, key, value, block.heads), block.out, exact=exact)
        return self.mlp(self.op("Add", x, attended), block.mlp, exact)

    def _int8(self, x: str, weight: Floats, bias: Floats | str = "") -> str:
        return self.op("DynamicQuantizeMatMul", x, *to_int8(weight), "", bias, domain=RUNTIME_OPS)

    def _int8_after_gelu(self, x: str, mlp: Mlp, seen: Channels) -> str:
        # Which channels fire depends on the picture, so the samples' peaks count for less here.
        scale = balance(np.maximum(seen.high, -seen.low), [mlp.down.weight], 0.25)
        x, weight = self.op("Mul", x, 1 / scale), mlp.down.weight * scale[:, None]
        if not mlp.spiky:
            return self._int8(x, weight, mlp.down.bias)
        sizes = self.op("Max", self.op("ReduceMax", x, axes=[2]), GELU_DEPTH / scale.min(keepdims=True))
        return self.op(
            "Add", self.op("Mul", self._int8(self.op("Div", x, sizes), weight), sizes), mlp.down.bias
        )

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        array = np.array(value, np.int64) if isinstance(value, list) else value
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _serialise(self, results: Sequence[str]) -> bytes:
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
