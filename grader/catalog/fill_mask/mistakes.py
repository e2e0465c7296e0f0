from collections.abc import Callable
from typing import Any

from torch import Tensor

from grader.authoring import Evidence, Mistake, fails, raises, subject
from grader.authoring.mistakes import Rule
from grader.catalog.fill_mask import oracle


def _faulty(
    scores: Callable[[Tensor, int], Tensor] = lambda logits, at: logits[at].softmax(-1),
    finish: Callable[[Tensor], Tensor] = lambda best: best,
    order: int = 1,
    framed: bool = True,
) -> Any:
    def fill_mask(model: Any, tokenizer: Any, text: str, k: int = 5) -> list[tuple[str, float]]:
        if text.count(tokenizer.mask_token) != 1:
            raise ValueError
        ids = tokenizer(text, return_tensors="pt", add_special_tokens=framed)["input_ids"]
        best = scores(model(ids).logits[0], ids[0].tolist().index(tokenizer.mask_token_id)).topk(k)
        return list(zip(tokenizer.convert_ids_to_tokens(best.indices.tolist()), finish(best.values).tolist()))[::order]

    return subject(oracle, fill_mask=fill_mask)


def _reading(position: Callable[[int], int]) -> Any:
    return _faulty(lambda logits, at: logits[position(at)].softmax(-1))


def _clue(name: str) -> Rule:
    return lambda evidence: "form" if evidence.clue("form", name) else None


def _k_ignored(evidence: Evidence) -> str | None:
    counts = {evidence.got("k", f"the number of pairs #{number}") for number in (1, 2)}
    return "k" if counts == {5} else None


def _unchecked(evidence: Evidence) -> str | None:
    """Not where only the blank that touches a full stop is miscounted."""
    verdict = evidence.verdicts["one-mask"]
    return "one-mask" if verdict.problem == "fact" and "[MASK]." not in verdict.observation else None


def _split_on_spaces(evidence: Evidence) -> str | None:
    return raises("^ValueError", "punctuation")(evidence) if evidence.passed("probabilities") else None


MISTAKES = [
    Mistake("logits-not-probabilities", _faulty(lambda logits, at: logits[at])),
    Mistake("softmax-after-top-k", _faulty(finish=lambda best: best / best.sum())),
    Mistake("softmax-over-positions", _faulty(lambda logits, at: logits.softmax(0)[at])),
    Mistake("wrong-position", *map(_reading, [lambda at: 0, lambda at: -1, lambda at: at - 1, lambda at: at + 1])),
    Mistake("no-cls-and-sep", _faulty(framed=False)),
    Mistake("likeliest-last", _faulty(order=-1)),
    Mistake("ids-not-words", when=_clue("ids")),
    Mistake("tensor-probabilities", when=_clue("tensors")),
    Mistake("position-from-words", when=fails("pieces", although=["probabilities", "positions"])),
    Mistake("blank-touches-punctuation", when=_split_on_spaces),
    Mistake("k-ignored", when=_k_ignored),
    Mistake("hard-coded-mask-token", when=fails("other-tokenizer", although=["probabilities", "positions"])),
    Mistake("mask-count-unchecked", when=_unchecked),
    *map(Mistake, ["numpy-on-gpu", "cpu-tensor", "forbidden-builtin"]),
]
