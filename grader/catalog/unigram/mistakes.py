import math
import unicodedata
from collections.abc import Callable
from typing import Any

from grader.authoring import Mistake, fails, raises, subject
from grader.catalog.unigram import oracle
from grader.catalog.unigram.checks import TOO_SLOW

Scores = dict[str, float]
Split = Callable[[str, Scores], list[str]]
UNK = "<unk>"


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).split()


def _marked(text: str) -> list[str]:
    return [f"▁{word}" for word in _words(text)]


def _with(split: Split = oracle.unigram_split, words: Callable[[str], list[str]] = _marked) -> Any:
    def tokenize(text: str, scores: Scores) -> list[str]:
        return [token for word in words(text) for token in split(word, scores)]

    return subject(oracle, unigram_split=split, unigram_tokenize=tokenize)


def _rescored(change: Callable[[float], float]) -> Any:
    return _with(lambda word, scores: oracle.unigram_split(word, {p: change(s) for p, s in scores.items()}))


def _edited(edit: Callable[[list[str]], list[str]]) -> Any:
    return _with(lambda word, scores: edit(oracle.unigram_split(word, scores)))


def _greedy(merit: Callable[[str, float], float]) -> Any:
    def split(word: str, scores: Scores) -> list[str]:
        tokens: list[str] = []
        while word:
            piece = max(filter(word.startswith, scores), key=lambda p: merit(p, scores[p]), default="")
            if piece or tokens[-1:] != [UNK]:
                tokens.append(piece or UNK)
            word = word[len(piece) or 1 :]
        return tokens

    return _with(split)


def _spelled_out(word: str, scores: Scores) -> list[str]:
    return oracle.unigram_split(word, dict.fromkeys(word, -99.0) | dict(scores))


def _one_each(word: str, scores: Scores) -> list[str]:
    return [token if token in scores else UNK for token in _spelled_out(word, scores)]


MISTAKES = [
    Mistake("greedy-not-viterbi", _greedy(lambda piece, _: len(piece)), _greedy(lambda _, score: score)),
    Mistake("lowest-score-wins", _rescored(lambda score: -score)),
    Mistake("probabilities-added", _rescored(math.exp)),
    Mistake(
        "fewest-pieces",
        _rescored(lambda score: score / 1000 - 1),
        _with(lambda word, scores: [word] if word in scores else oracle.unigram_split(word, scores)),
    ),
    Mistake("pieces-reversed", _edited(lambda tokens: tokens[::-1])),
    Mistake(
        "whole-word-unk",
        _edited(lambda tokens: [UNK] if UNK in tokens else tokens),
        when=fails("unknown", although=["pieces"]),
    ),
    Mistake("unknown-not-marked", _edited(lambda tokens: [t for t in tokens if t != UNK]), _with(_spelled_out)),
    Mistake("unk-per-character", _with(_one_each)),
    Mistake(
        "word-start-missing",
        _with(words=_words),
        _with(words=lambda text: _words(text)[:1] + _marked(text)[1:]),
    ),
    Mistake("underscore-as-word-start", _with(words=lambda text: [f"_{word}" for word in _words(text)])),
    Mistake(
        "t5-words-unused",
        _with(words=lambda text: [f"▁{word}" for word in text.split()]),
        _with(words=lambda text: ["▁" + text.replace(" ", "▁")] if text else []),
        _with(words=lambda text: ["▁" + text.replace(" ", "▁")]),
    ),
    Mistake(
        "nested-lists",
        subject(oracle, unigram_tokenize=lambda text, s: [oracle.unigram_split(word, s) for word in _marked(text)]),
    ),
    Mistake("tries-every-split", when=raises(TOO_SLOW, "long", "low-total")),
    Mistake("low-total-lost", when=fails("low-total", although=["pieces", "best", "long", "random"])),
    *map(Mistake, ["stale-cache", "modifies-input", "forbidden-builtin"]),
]
