from collections.abc import Callable, Iterator
from typing import Any

from tokenizers import models, normalizers, pre_tokenizers

from grader.authoring import Mistake, subject
from grader.catalog.wordpiece import oracle

Vocab = dict[str, int]
Split = Callable[[str, Vocab], list[str]]
UNK = "[UNK]"


def _words(text: str) -> list[str]:
    cleaned = normalizers.BertNormalizer().normalize_str(text)
    return [word for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(cleaned)]


def _with(split: Split = oracle.wordpiece_split, words: Callable[[str], list[str]] = _words) -> Any:
    def tokenize(text: str, vocab: Vocab) -> list[str]:
        return [token for word in words(text) for token in split(word, vocab)]

    return subject(oracle, wordpiece_split=split, wordpiece_tokenize=tokenize)


def _configured(**options: Any) -> Any:
    return _with(lambda word, vocab: [t.value for t in models.WordPiece(vocab, **options).tokenize(word)])


def _limited(split: Split) -> Any:
    return _with(lambda word, vocab: split(word, vocab) if len(word) <= 100 else [UNK])


def _matches(word: str, start: int, vocab: Vocab) -> list[tuple[int, str]]:
    """Each piece that fits at `start` with its end, the shortest first."""
    pieces = ((end, "##" * (start > 0) + word[start:end]) for end in range(start + 1, len(word) + 1))
    return [(end, piece) for end, piece in pieces if piece in vocab]


def _bites(word: str, vocab: Vocab, choice: int = -1) -> list[str]:
    """Gives [UNK] for each character at which nothing fits, and goes on."""
    tokens, start = [], 0
    while start < len(word):
        start, piece = (_matches(word, start, vocab) or [(start + 1, UNK)])[choice]
        tokens.append(piece)
    return tokens


def _shortest(word: str, vocab: Vocab) -> list[str]:
    return [UNK] if UNK in (tokens := _bites(word, vocab, choice=0)) else tokens


def _up_to_unknown(word: str, vocab: Vocab) -> list[str]:
    tokens = _bites(word, vocab)
    return tokens[: [*tokens, UNK].index(UNK) + 1]


def _without_unknown(split: Split) -> Any:
    return _limited(lambda word, vocab: [token for token in split(word, vocab) if token != UNK])


def _searching(word: str, vocab: Vocab) -> list[str]:
    def ways(start: int) -> Iterator[list[str]]:
        if start == len(word):
            yield []
        for end, piece in reversed(_matches(word, start, vocab)):
            yield from ([piece, *rest] for rest in ways(end))

    return next(ways(0), [UNK])


def _marked_afterwards(word: str, vocab: Vocab) -> list[str]:
    first, *later = models.WordPiece(vocab, continuing_subword_prefix="").tokenize(word)
    return [first.value, *(f"##{token.value}" for token in later)]


def _with_or_without_mark(word: str, vocab: Vocab) -> list[str]:
    return oracle.wordpiece_split(word, {t: id for id, t in enumerate({*vocab, *(f"##{token}" for token in vocab)})})


def _decoding(decode: Callable[[list[str]], str]) -> Any:
    return subject(oracle, wordpiece_decode=decode)


def _stripping(tokens: list[str]) -> str:
    return "".join(" " * (not token.startswith("##")) + token.lstrip("#") for token in tokens)


MISTAKES = [
    Mistake("shortest-match-first", _limited(_shortest)),
    Mistake("partial-unk", _limited(_up_to_unknown), _limited(_bites)),
    Mistake("unknown-dropped", *map(_without_unknown, [_up_to_unknown, _bites, oracle.wordpiece_split])),
    Mistake(
        "looked-up-without-mark",
        _configured(continuing_subword_prefix=""),
        _with(_marked_afterwards),
        _with(_with_or_without_mark),
    ),
    Mistake("returned-without-mark", _with(lambda *given: [t.lstrip("#") for t in oracle.wordpiece_split(*given)])),
    Mistake("backtracks", _limited(_searching)),
    Mistake(
        "length-limit",
        *(_configured(max_input_chars_per_word=limit) for limit in (99, 1000)),
        _with(lambda word, vocab: [word] if word in vocab else oracle.wordpiece_split(word, vocab)),
    ),
    Mistake(
        "id-zero-skipped",
        _with(lambda word, v: oracle.wordpiece_split(word, {t: id for t, id in v.items() if id or t == UNK})),
    ),
    Mistake("split-on-spaces", _with(words=str.split), _with(words=lambda text: text.lower().split())),
    Mistake(
        "nested-lists",
        subject(oracle, wordpiece_tokenize=lambda text, v: [oracle.wordpiece_split(w, v) for w in _words(text)]),
    ),
    Mistake("decode-splits-words", _decoding(" ".join), _decoding(lambda tokens: " ".join(tokens).replace("##", ""))),
    Mistake("decode-drops-spaces", _decoding(lambda tokens: "".join(tokens).replace("##", ""))),
    Mistake(
        "decode-outer-space",
        _decoding(lambda tokens: " " * bool(tokens) + oracle.wordpiece_decode(tokens)),
        _decoding(lambda tokens: oracle.wordpiece_decode(tokens) + " " * bool(tokens)),
    ),
    Mistake(
        "decode-strips-hashes",
        _decoding(lambda tokens: _stripping(tokens).strip()),
        _decoding(lambda tokens: _stripping(tokens)[1:]),
        _decoding(lambda tokens: oracle.wordpiece_decode(tokens).replace(" #", "")),
    ),
    *map(Mistake, ["stale-cache", "modifies-input", "forbidden-builtin"]),
]
