from collections.abc import Callable
from typing import Any

from torch import Tensor

from grader.authoring import Mistake, fails, raises, subject
from grader.catalog.layer_norm import oracle
from grader.catalog.layer_norm.checks import NOT_A_PARAMETER, WRONG_SHAPE, call

FEATURES_MEET_TOKENS = (
    rf"tensor a \({call.case['d_model']}\) must match .* b \({call.case['leading'][-1]}\) .* dimension 2"
)


def _faulty(
    axes: int | tuple[int, ...] | None = -1,
    correction: int = 0,
    spread: Callable[[Tensor, float], Tensor] = lambda var, eps: (var + eps).sqrt(),
    finish: Callable[[Tensor, Tensor, Tensor], Tensor] = lambda z, weight, bias: z * weight + bias,
    constant_statistics: bool = False,
) -> Any:
    class LayerNorm(oracle.LayerNorm):
        def forward(self, x: Tensor) -> Tensor:
            source = x.detach() if constant_statistics else x
            mean, var = source.mean(axes, keepdim=True), source.var(axes, keepdim=True, correction=correction)
            return finish((x - mean) / spread(var, self.eps), self.weight, self.bias)

    return subject(oracle, LayerNorm=LayerNorm)


def _outside(var: Tensor, eps: float) -> Tensor:
    return var.sqrt() + eps


def _fixed(eps: float) -> Any:
    return _faulty(spread=lambda var, given: (var + eps).sqrt())


def _over(*choices: int | tuple[int, ...] | None) -> list[Any]:
    return [_faulty(axes, correction) for axes in choices for correction in (0, 1)]


MISTAKES = [
    Mistake("unbiased-variance", _faulty(correction=1), _faulty(correction=1, spread=_outside)),
    Mistake("statistics-over-batch", *_over(0, (0, 1), None)),
    Mistake("statistics-over-tokens", *_over(-2, (-2, -1))),
    Mistake("eps-outside-root", _faulty(spread=_outside)),
    Mistake("missing-eps", _faulty(spread=lambda var, eps: var.sqrt()), when=fails("constant")),
    Mistake("eps-ignored", _fixed(1e-5), _fixed(1e-6)),
    Mistake("missing-root", *(_faulty(correction=c, spread=lambda var, eps: var + eps) for c in (0, 1))),
    Mistake(
        "parameters-unused",
        _faulty(finish=lambda z, weight, bias: z),
        _faulty(finish=lambda z, weight, bias: z * weight),
        _faulty(finish=lambda z, weight, bias: z + bias),
    ),
    Mistake("shift-before-scale", _faulty(finish=lambda z, weight, bias: (z + bias) * weight)),
    Mistake("detached", _faulty(constant_statistics=True)),
    Mistake("missing-keepdim", when=raises(FEATURES_MEET_TOKENS, "shape")),
    Mistake("not-parameters", when=raises(NOT_A_PARAMETER)),
    Mistake("parameter-shape", when=raises(WRONG_SHAPE)),
    Mistake("wrong-initial-values", when=fails("fresh", although=["values"])),
    Mistake("assumes-three-axes", when=fails("axes", although=["values"])),
    *map(Mistake, ["cpu-tensor", "dtype-not-kept", "forbidden-builtin", "squeezes-size-one"]),
]
