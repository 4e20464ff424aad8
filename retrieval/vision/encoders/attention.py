"""Which patches DINOv2's class token, the stored vector, reads in the last layer."""

from pathlib import Path

import numpy as np

from ..picture import Floats

HEADS = 6


def expose_attention(graph: Path) -> bytes:
    """The prepared graph, with its last attention's query and keys as the outputs."""
    import onnx

    model = onnx.load(graph)
    *_, last = (node for node in model.graph.node if node.op_type == "MultiHeadAttention")
    del model.graph.output[:]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, last.input[:2]))
    return model.SerializeToString()


def compute_attention(query: Floats, keys: Floats) -> Floats:
    """Each patch's share of the attention, averaged over the heads. The first key is the class token's."""
    query, keys = query.reshape(HEADS, -1), keys.reshape(-1, HEADS, query.size // HEADS)
    logits = np.vecdot(keys[1:], query) / query.shape[1] ** 0.5
    weights = np.exp(logits - logits.max(axis=0))
    return (weights / weights.sum(axis=0)).mean(axis=1)
