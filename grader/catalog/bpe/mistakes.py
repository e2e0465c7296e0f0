from collections.abc import Callable
from typing import Any

from tokenizers.pre_tokenizers import ByteLevel

from grader.authoring import Mistake, fails, raises, subject
from grader.catalog.bpe import oracle
from grader.catalog.bpe.oracle import Ranks

Merge = Callable[[str, Ranks], list[str]]


def _words(text: str, cut: bool = True) -> list[str]:
    """The words of `text`, spelled in bytes."""
    return [word for word, _ in ByteLevel(add_prefix_space=False, use_regex=cut).pre_tokenize_str(text)]


def _unspelled(text: str) -> list[str]:
    return [text[start:end] for _, (start, end) in ByteLevel(add_prefix_space=False).pre_tokenize_str(text)]


def _with(merge: Merge = oracle.bpe_merge, words: Callable[[str], list[str]] = _words) -> Any:
    def tokenize(text: str, ranks: Ranks) -> list[str]:
        return [token for word in words(text) for token in merge(word, ranks)]

    return subject(oracle, bpe_merge=merge, bpe_tokenize=tokenize)


def _joining(tokens: list[str], i: int) -> list[str]:
    return [*tokens[:i], tokens[i] + tokens[i + 1], *tokens[i + 2 :]]


def _preferring(priority: Callable[[int, int], float], reuse: bool = True) -> Any:
    """Joins the pair for which `priority(rank, position)` is highest."""

    def merge(word: str, ranks: Ranks) -> list[str]:
        tokens, left = list(word), dict(ranks)
        while found := [(priority(left[p], i), -i, p) for i, p in enumerate(zip(tokens, tokens[1:])) if p in left]:
            _, position, pair = max(found)
            tokens = _joining(tokens, -position)
            if not reuse:
                del left[pair]
        return tokens

    return _with(merge)


def _sweep(word: str, ranks: Ranks) -> list[str]:
    tokens: list[str] = []
    for char in word:
        tokens += [tokens.pop() + char] if tokens and (tokens[-1], char) in ranks else [char]
    return tokens


def _one_round(word: str, ranks: Ranks) -> list[str]:
    return oracle.bpe_merge(word, dict([(pair, 0) for pair in ranks if pair in zip(word, word[1:])][:1]))


def _characters_only(word: str, ranks: Ranks) -> list[str]:
    return oracle.bpe_merge(word, {pair: rank for pair, rank in ranks.items() if len("".join(pair)) == 2})


def _replacing(word: str, ranks: Ranks) -> list[str]:
    """Searches the spaced-out word for each merge, which also finds the ends of longer tokens."""
    spaced = " ".join(word)
    for left, right in ranks:
        spaced = spaced.replace(f"{left} {right}", left + right)
    return spaced.split(" ")


def _replacing_the_best(word: str, ranks: Ranks) -> list[str]:
    """Chooses each pair rightly, and then replaces it in the spaced-out word."""
    tokens = list(word)
    while found := [pair for pair in zip(tokens, tokens[1:]) if pair in ranks]:
        best = min(found, key=ranks.__getitem__)
        tokens = " ".join(tokens).replace(" ".join(best), "".join(best)).split(" ")
    return tokens


def _never_whole(word: str, ranks: Ranks) -> list[str]:
    return oracle.bpe_merge(word, {pair: rank for pair, rank in ranks.items() if "".join(pair) != word})


def _by_spelling(word: str, ranks: Ranks) -> list[str]:
    joined = {"".join(pair): rank for pair, rank in ranks.items()}
    cuts = {(token[:i], token[i:]): rank for token, rank in joined.items() for i in range(1, len(token))}
    return oracle.bpe_merge(word, cuts)


def _nested(text: str, ranks: Ranks) -> list[list[str]]:
    return [oracle.bpe_merge(word, ranks) for word in _words(text)]


MISTAKES = [
    Mistake("merges-left-to-right", _preferring(lambda rank, i: -i), _with(_sweep)),
    Mistake("highest-rank-first", _preferring(lambda rank, i: rank)),
    Mistake("stops-merging-early", _with(_one_round), _with(_characters_only), _with(_never_whole)),
    Mistake("merge-used-once", _preferring(lambda rank, i: -rank, reuse=False)),
    Mistake("rightmost-pair-first", _preferring(lambda rank, i: i - 1000 * rank)),
    Mistake(
        "rank-zero-skipped",
        _with(lambda word, ranks: oracle.bpe_merge(word, dict([*ranks.items()][1:]))),
        when=fails("rank-zero", although=["one-merge"]),
    ),
    Mistake("pair-matched-as-text", _with(_replacing), _with(_replacing_the_best), _with(_by_spelling)),
    Mistake("merges-across-words", _with(words=lambda text: _words(text, cut=False))),
    Mistake("spaces-dropped", _with(words=lambda text: [w for word in text.split() for w in _words(word, cut=False)])),
    Mistake(
        "characters-not-bytes",
        _with(words=_unspelled),
        _with(words=lambda text: [word.replace(" ", "Ġ") for word in _unspelled(text)]),
    ),
    Mistake("code-points-not-bytes", when=raises(r"^KeyError: \d{3,}", "bytes")),
    Mistake("no-pairs-left", when=raises(r"^ValueError: min\(\).*empty")),
    Mistake("nested-lists", subject(oracle, bpe_tokenize=_nested)),
    *map(Mistake, ["stale-cache", "modifies-input", "forbidden-builtin"]),
]
