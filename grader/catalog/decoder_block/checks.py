from typing import Any

import torch

from grader.authoring import Case, Lab
from grader.catalog.encoder_block.checks import (
    OTHER_SIZES,
    SIZES,
    BlockCall,
    construct,
    dropout_checks,
    later_masks,
    off_the_kink,
    small_sums,
)


class DecoderCall(BlockCall):
    attentions = ("self_attn", "cross_attn")


def _inputs(lab: Lab, c: Case) -> dict[str, Any]:
    def mask(form: str, keys: int) -> torch.Tensor | None:
        shapes = {"full": (c.B, 1, c.T, keys), "shared": (c.T, keys), "padding": (c.B, 1, 1, keys)}
        return lab.mask(*shapes[form]).to(c.mask_dtype) if form else None

    inputs: dict[str, Any] = {"x": lab.randn(c.B, c.T, c.H * c.d_k), "memory": lab.randn(c.B, c.S, c.H * c.d_k)}
    if c.tgt_mask or c.memory_mask:
        inputs["tgt_mask"] = mask(c.tgt_mask, c.T)
    if c.memory_mask:
        inputs["memory_mask"] = mask(c.memory_mask, c.S)
    return inputs


# T equals S at first, so that swapped inputs and masks give values that can be recognised.
call = DecoderCall(
    "TransformerDecoderBlock",
    SIZES | {"T": 5, "tgt_mask": "", "memory_mask": "", "mask_dtype": torch.bool},
    _inputs,
    {"output": "batch token feature"},
    construct=construct,
    differentiable=["x", "memory"],
)
MASKED = {"tgt_mask": "full", "memory_mask": "full"}
FLOAT_MASKS = MASKED | {"mask_dtype": torch.float32}
CROSS = {"T": 4, "S": 6}

CHECKS = [
    call.shape(weight=2),
    call.values("values", "Matches nn.TransformerDecoderLayer", {}, OTHER_SIZES, weight=6),
    call.values("lengths", "Works when T differs from S", CROSS, {"T": 6, "S": 4}, weight=1.5),
    call.values("tgt-mask", "Obeys tgt_mask", {"tgt_mask": "full"}, weight=1.5),
    call.values("memory-mask", "Obeys memory_mask", {"memory_mask": "full"}, weight=1.5),
    call.values(
        "both-masks",
        "Obeys both masks at once, in each shape",
        CROSS | {"tgt_mask": "shared", "memory_mask": "padding"},
        CROSS | {"tgt_mask": "padding", "memory_mask": "shared"},
    ),
    call.values(
        "number-masks", "Obeys int and float masks", MASKED | {"mask_dtype": torch.int64}, FLOAT_MASKS, weight=0.5
    ),
    later_masks(call, MASKED),
    small_sums(call),
    *dropout_checks(call),
    off_the_kink(call.gradients(MASKED, weight=2)),
    call.dtype(),
    call.size_one(*({name: 1} for name in ("B", "T", "S")), {"H": 1, "d_ff": 1}),
    call.second_call({"B": 4, "T": 9, "S": 9}, weight=0.5),
    call.repeatable(weight=0.5),
    call.unmodified(FLOAT_MASKS, weight=0.5),
    call.device({}, MASKED, weight=2),
]
