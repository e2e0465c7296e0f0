from collections.abc import Iterator
from typing import Any

import torch

from grader.authoring import Call, Case, Lab, Named, Tolerance, check


def _inputs(lab: Lab, c: Case) -> dict[str, Any]:
    query, key, value = (lab.randn(c.B, length, c.H * c.d_k) for length in (c.Lq, c.Lk, c.Lk))
    inputs = {"query": query * c.size, "key": key * c.size, "value": value}
    if c.same:
        inputs = dict.fromkeys(inputs, query)
    return inputs | ({"mask": lab.mask(*c.mask(c)).to(c.mask_dtype)} if c.mask else {})


call = Call(
    "MultiHeadAttention",
    {
        "B": 2,
        "H": 3,
        "d_k": 6,
        "Lq": 5,
        "Lk": 5,
        "size": 1,
        "same": False,
        "mask": None,
        "mask_dtype": torch.bool,
    },
    _inputs,
    {"output": "batch query d_model"},
    construct=lambda lab, c: (c.H * c.d_k, c.H),
    weights=("W_q", "W_k", "W_v", "W_o"),
    differentiable=("query", "key", "value"),
)
MASKED = {"mask": lambda c: (c.B, 1, c.Lq, c.Lk)}
SHARED_MASK = {"mask": lambda c: (c.Lq, c.Lk)}
PADDING = {"mask": lambda c: (c.B, 1, 1, c.Lk)}
FLOAT_MASK = MASKED | {"mask_dtype": torch.float32}
CROSS = {"Lq": 4, "Lk": 7}
ALIKE = {"B": 4, "H": 4, "Lq": 4, "Lk": 4}  # a mask on the wrong axis still broadcasts


@check("behavior", weight=0.75)
def divisibility(answer: Any, lab: Lab) -> Iterator[tuple[str, Named]]:
    """Refuses a num_heads that doesn't divide d_model."""
    for sizes in ((10, 3), (14, 4), (4, 8)):
        lab.call, refused = f"MultiHeadAttention{sizes}", False
        try:
            answer.MultiHeadAttention(*sizes)
        except (ValueError, AssertionError):
            refused = True
        yield f"{lab.call} raises ValueError or AssertionError", Named(refused, call=lab.call)


CHECKS = [
    call.shape(weight=2),
    call.values("unmasked", "Matches nn.MultiheadAttention", {}, {"same": True}, {"H": 2, "d_k": 7}, weight=5),
    call.values("lengths", "Works when Lq differs from Lk", CROSS, {"Lq": 7, "Lk": 4}, weight=1.5),
    call.values("bool-mask", "Obeys a (B, 1, Lq, Lk) mask", MASKED, MASKED | ALIKE),
    call.values("shared-mask", "Obeys an (Lq, Lk) mask", SHARED_MASK, SHARED_MASK | ALIKE),
    call.values("padding-mask", "Obeys a (B, 1, 1, Lk) mask", PADDING, PADDING | ALIKE),
    call.values("number-masks", "Obeys int and float masks", MASKED | {"mask_dtype": torch.int64}, FLOAT_MASK),
    call.values(
        "masked-lengths",
        "Obeys masks when Lq differs from Lk",
        *(m | CROSS for m in (MASKED, SHARED_MASK, PADDING)),
        weight=0.5,
    ),
    divisibility,
    call.values(
        "large",
        "Stays right with large scores",
        {"size": 12},
        MASKED | {"size": 12, "B": 12},
        tolerance=Tolerance.LARGE_SCORES,
    ),
    call.gradients({}, MASKED | CROSS, weight=2),
    call.dtype({}, MASKED),
    call.size_one(*({name: 1} for name in ("Lq", "Lk", "B", "H", "d_k")), MASKED | {"B": 1}, MASKED | {"Lq": 1}),
    call.values(
        "long",
        "Works on long sequences",
        {"B": 1, "H": 2, "d_k": 2, "Lq": 3, "Lk": 1100},
        {"Lq": 70, "Lk": 2},
        weight=0.5,
    ),
    call.second_call({"B": 4, "Lq": 9, "Lk": 9}, MASKED, {"after a call with a mask": {"mask": None}}, weight=0.5),
    call.repeatable(weight=0.5),
    call.unmodified({}, MASKED, FLOAT_MASK, weight=0.5),
    call.device({}, MASKED, FLOAT_MASK, weight=2),
    call.values("float16", "Works in float16", MASKED | {"dtype": torch.float16}, tolerance=Tolerance.HALF, weight=0),
]
