from typing import Any

from grader.authoring import Evidence, Mistake
from grader.authoring.mistakes import Rule
from grader.catalog.bert_pretraining import checks as facts


def _untrue(check: str, fact: str, although: tuple[str, ...] = ()) -> Rule:
    """The fact is the first that fails in its check, and the checks in `although` pass."""

    def rule(evidence: Evidence) -> str | None:
        shown = any(verdict.check.id == check and verdict.observation == fact for verdict in evidence.open)
        return check if shown and evidence.passed(*although) else None

    return rule


def _splits(evidence: Evidence, *shares: float) -> bool:
    """Whether the masked, random and kept shares are near these percentages."""
    seen: list[Any] = [evidence.got("split", fact) for fact in (facts.MASKED, facts.RANDOM, facts.KEPT)]
    return all(text and abs(float(text.strip("about %")) - share) < 2.5 for text, share in zip(seen, shares))


def _only_masks_labelled(evidence: Evidence) -> str | None:
    return _untrue("labels", facts.LABELLED)(evidence) if _splits(evidence, 100, 0, 0) else None


def _split_is(*shares: float) -> Rule:
    return lambda evidence: "split" if evidence.passed("labels") and _splits(evidence, *shares) else None


def _across_documents(evidence: Evidence) -> str | None:
    return "firsts" if evidence.got("firsts", facts.WITHIN) is False else None


MISTAKES = [
    Mistake("labels-not-ignored", when=_untrue("labels", facts.SOME_IGNORED)),
    Mistake("labels-from-corrupted", when=_untrue("labels", facts.NO_MASK_LABEL)),
    Mistake("only-masks-labelled", when=_only_masks_labelled),
    Mistake("special-tokens-masked", when=_untrue("special", facts.SPARED, ("labels",))),
    Mistake("same-choice-every-row", when=_untrue("fresh", facts.ROWS_DIFFER)),
    Mistake("same-choice-every-call", when=_untrue("fresh", facts.CALLS_DIFFER)),
    Mistake("always-masked", when=_split_is(100, 0, 0)),
    Mistake("share-of-the-remainder", when=_split_is(80, 2, 18)),
    Mistake("random-id-out-of-range", when=_untrue("random-ids", facts.IN_RANGE, ("labels",))),
    Mistake("one-random-id", when=_untrue("random-ids", facts.VARIED, ("labels", "fresh"))),
    Mistake("pair-across-documents", when=_across_documents),
    Mistake("pair-labels-swapped", when=_untrue("positives", facts.NOT_SWAPPED)),
    Mistake("negative-from-same-document", when=_untrue("negatives", facts.NOT_NEXT, ("positives",))),
    Mistake("cpu-tensor", when=_untrue("device", facts.ON_DEVICE)),
    Mistake("modifies-input"),
]
