from collections.abc import Callable
from typing import Any

from torch import Tensor

from grader.authoring import Mistake, raises, subject
from grader.catalog.attention.mistakes import FAULTS, Faulty, overflows
from grader.catalog.permutation import oracle


def _attending(faulty: Faulty) -> Any:
    return subject(oracle, self_attention_no_pos=lambda x: faulty(x, x, x)[0])


def _measuring(
    change: Callable[[Tensor, Tensor, Tensor], Tensor] = lambda after, before, perm: after - before[:, perm],
    summary: Callable[[Tensor], Tensor] = lambda change: change.abs().max(),
) -> Any:
    def order_sensitivity(layer: Callable[[Tensor], Tensor], x: Tensor, perm: Tensor) -> Tensor:
        return summary(change(layer(x[:, perm]), layer(x), perm))

    return subject(oracle, order_sensitivity=order_sensitivity)


NAMED = ["missing-scale", "softmax-wrong-dim"]
EXPLAINED = ["scale-by-dk", "scale-multiplied"]

MISTAKES = [
    *(Mistake(id, *map(_attending, FAULTS[id]), named=id in NAMED) for id in NAMED + EXPLAINED),
    Mistake("returns-tuple", subject(oracle, self_attention_no_pos=lambda x: Faulty()(x, x, x))),
    Mistake("outputs-not-realigned", _measuring(lambda after, before, perm: after - before)),
    Mistake("realigned-backwards", _measuring(lambda after, before, perm: after[:, perm] - before)),
    Mistake("missing-abs", _measuring(summary=Tensor.max), _measuring(summary=lambda change: -change.min())),
    Mistake(
        "not-the-largest",
        _measuring(summary=lambda change: change.abs().mean()),
        _measuring(summary=lambda change: change.abs().sum()),
        _measuring(summary=lambda change: change.norm()),
        _measuring(summary=lambda change: change.norm(dim=-1).max()),
    ),
    Mistake("shuffles-batch", when=raises(r"out of bounds for dimension 0 with size 3\b", "no-positions")),
    Mistake("numpy-needs-detach", when=raises(r"numpy\(\) on Tensor that requires grad", "learned")),
    Mistake("unstable-softmax", when=overflows, named=False),
    *map(Mistake, ["cpu-tensor", "detached", "forbidden-builtin", "modifies-input", "squeezes-size-one"]),
]
