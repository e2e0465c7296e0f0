from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from grader.authoring import Evidence, Mistake, fails, subject
from grader.catalog.attention import oracle


@dataclass
class Faulty:
    """Attention with any of its steps done wrongly. Exercises that contain attention share it."""

    divisor: Callable[[int, int], float] = lambda d_k, d_v: d_k**0.5
    pairing: str = "...qd,...kd->...qk"
    axis: Callable[[int], int] = lambda rank: -1
    allows: Callable[[Tensor], Tensor] = lambda mask: mask != 0
    fill: float | None = -torch.inf  # None: block the weights instead
    returns: Callable[[Tensor, Tensor, Tensor], Any] = lambda output, weights, scores: (output, weights)

    def __call__(self, Q: Tensor, K: Tensor, V: Tensor, mask: Tensor | None = None) -> Any:
        scores = torch.einsum(self.pairing, Q, K) / self.divisor(Q.size(-1), V.size(-1))
        allowed = torch.tensor(True) if mask is None else self.allows(mask)
        scores = scores if self.fill is None else torch.where(allowed, scores, self.fill)
        weights = scores.softmax(self.axis(scores.dim()))
        weights = weights * allowed if self.fill is None else weights
        return self.returns(weights @ V, weights, scores)


FAULTS = {
    "missing-scale": [Faulty(divisor=lambda d_k, d_v: 1)],
    "scale-by-dk": [Faulty(divisor=lambda d_k, d_v: d_k)],
    "scale-by-dv": [Faulty(divisor=lambda d_k, d_v: d_v**0.5)],
    "scale-multiplied": [Faulty(divisor=lambda d_k, d_v: d_k**-0.5)],
    "softmax-wrong-dim": [
        Faulty(axis=lambda rank: -2),
        Faulty(axis=lambda rank: 1),
        Faulty(axis=lambda rank: 2),
        Faulty(axis=lambda rank: rank - 3),  # what softmax picks when it is given no axis
    ],
    "mask-inverted": [Faulty(allows=lambda mask: mask == 0)],
    "mask-ignored": [Faulty(allows=lambda mask: torch.tensor(True))],
    "mask-fill-zero": [Faulty(fill=0.0)],
    "mask-after-softmax": [Faulty(fill=None)],
}
OWN_FAULTS: dict[str, list[Any]] = {
    "softmax-wrong-dim": [*FAULTS["softmax-wrong-dim"], Faulty(axis=lambda rank: 1 if rank == 4 else -1)],
    "keys-not-transposed": [Faulty(pairing="...qd,...dk->...qk")],
    "weights-not-returned": [Faulty(returns=lambda output, weights, scores: output)],
    "weights-pre-softmax": [
        Faulty(returns=lambda output, weights, scores: (output, scores)),
        lambda Q, K, V, mask=None: (Faulty()(Q, K, V, mask)[0], Q @ K.mT),
    ],
}


def overflows(evidence: Evidence) -> str | None:
    shown = (v.check.id for v in evidence.open if v.check.id.startswith("large") and v.problem == "finite")
    ordinary = [v for v in evidence.verdicts.values() if not v.check.id.startswith("large")]
    return None if any(v.problem == "finite" and not v.check.role for v in ordinary) else next(shown, None)


def unequal_lengths(evidence: Evidence) -> str | None:
    return fails("lengths", although=["unmasked"])(evidence) or fails(
        "masked-lengths", although=["bool-mask", "lengths"]
    )(evidence)


def _leaks(evidence: Evidence) -> str | None:
    """A fill such as -10 leaks a trace with ordinary scores too."""
    ordinary, large = evidence.verdicts["bool-mask"], evidence.verdicts["large-masked"]
    nearly_right = ordinary.problem in ("", "value") and (ordinary.error_ratio or 0) < 100
    leaks = large in evidence.open and large.problem == "value" and evidence.passed("large", "unmasked")
    return "large-masked" if nearly_right and leaks and evidence.passed("broadcast") == (not ordinary.problem) else None


MISTAKES = [
    *(
        Mistake(id, *(subject(oracle, scaled_dot_product_attention=faulty) for faulty in ways))
        for id, ways in (FAULTS | OWN_FAULTS).items()
    ),
    Mistake("bool-mask-only", when=fails("number-masks", although=["bool-mask"])),
    Mistake("bool-mask-fails", when=fails("bool-mask", although=["number-masks"])),
    Mistake("assumes-equal-lengths", when=unequal_lengths),
    Mistake("assumes-3d", when=fails("heads", although=["unmasked"])),
    Mistake("unstable-softmax", when=overflows),
    Mistake("mask-fill-too-small", when=_leaks),
    *map(
        Mistake,
        [
            "cpu-tensor",
            "detached",
            "dtype-not-kept",
            "forbidden-builtin",
            "modifies-input",
            "squeezes-size-one",
        ],
    ),
]
