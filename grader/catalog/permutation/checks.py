from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.authoring import Call, Case, Lab, Named, Tolerance, allowed

CHANGE = "the largest change"


class Measurement(Call):
    """A call whose result is one number, as a float or as a tensor with no axes."""

    def invoke(self, subject: Any, lab: Lab, arguments: Mapping[str, Any], /, **changes: Any) -> dict[str, Named]:
        with torch.enable_grad():  # as outside the grader
            seen = super().invoke(subject, lab, arguments, **changes)
        number = seen[CHANGE].value
        if isinstance(number, Tensor) and number.dim() == 0:
            seen[CHANGE].value = number.item()
        return seen


def _cycle(lab: Lab, length: int) -> Tensor:
    """Moves every token and, from three tokens up, isn't its own inverse."""
    order = torch.tensor(lab.random.sample(range(length), length))
    return order.roll(1)[order.argsort()]


def _experiment(lab: Lab, c: Case) -> dict[str, Any]:
    x, positions = lab.randn(c.B, c.S, c.d), lab.randn(c.S, c.d) * c.positions
    if c.spike:
        x[c.spike] = 1000

    @allowed()
    def attending(x: Tensor) -> Tensor:
        x = x + positions.to(x)
        return F.scaled_dot_product_attention(x, x, x)

    def weighing(x: Tensor) -> Tensor:
        return x * torch.linspace(1, 2, c.S)[:, None].to(x) * c.sign

    def learned(x: Tensor) -> Tensor:
        return attending(x) * x.new_ones(c.d, requires_grad=True)

    def identity(x: Tensor) -> Tensor:
        return x

    layer = {"attending": attending, "weighing": weighing, "learned": learned, "identity": identity}[c.layer]
    perm = _cycle(lab, c.S) if c.shuffled else torch.arange(c.S)
    return {"layer": layer, "x": x, "perm": perm}


attend = Call(
    "self_attention_no_pos",
    {"B": 3, "S": 5, "d": 6, "size": 0.8},
    lambda lab, c: {"x": lab.randn(c.B, c.S, c.d) * c.size},
    {"output": "batch token feature"},
    differentiable=["x"],
    prefix="attention",
)
measure = Measurement(
    "order_sensitivity",
    {"B": 3, "S": 5, "d": 6, "layer": "attending", "positions": 1, "shuffled": True, "spike": None, "sign": 1},
    _experiment,
    {CHANGE: ""},
    prefix="sensitivity",
)
SIZE_ONE = [{"B": 1}, {"S": 1}, {"d": 1}]
DRAWS = [{}, {"B": 4, "S": 8, "d": 7}] * 5  # each gives one number, and two mistakes can share a few by chance
SPIKES = [{"layer": "weighing", "spike": (at, at, at), "sign": sign} for at in (0, 2, -1) for sign in (1, -1)]

CHECKS = [
    attend.shape(),
    attend.values("attention", "Matches F.scaled_dot_product_attention(x, x, x)", {}, {"S": 9, "d": 3}, weight=4),
    attend.values("large", "Stays right with large scores", {"size": 10}, tolerance=Tolerance.LARGE_SCORES, weight=0.5),
    attend.gradients(),
    attend.dtype(weight=0.5),
    attend.size_one(*SIZE_ONE, weight=0.5),
    attend.second_call({"B": 4, "S": 9, "d": 7}, weight=0.5),
    attend.unmodified(weight=0.25),
    attend.device(),
    measure.values("no-positions", "Finds no change in attention without positions", {"positions": 0}),
    measure.values("positions", "Finds the change in attention with positions", *DRAWS, weight=4),
    measure.values("anywhere", "Finds the largest change wherever it is, up or down", *SPIKES, weight=2),
    measure.values("unshuffled", "Finds no change when no token moves", {"shuffled": False}, weight=0.25),
    measure.values("learned", "Works on a layer that has parameters", {"layer": "learned"}, weight=0.25),
    measure.dtype(weight=0.5),
    measure.size_one(*SIZE_ONE, weight=0.5),
    measure.unmodified({}, {"layer": "identity"}, weight=0.25),
    measure.device(),
]
