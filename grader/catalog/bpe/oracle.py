from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers

Ranks = dict[tuple[str, str], int]


def _model(alphabet: Iterable[str], ranks: Ranks) -> models.BPE:
    tokens = {*alphabet, *(token for left, right in ranks for token in (left, right, left + right))}
    return models.BPE({token: id for id, token in enumerate(tokens)}, sorted(ranks, key=ranks.__getitem__))


def bpe_merge(word: str, ranks: Ranks) -> list[str]:
    return [token.value for token in _model(word, ranks).tokenize(word)]


def bpe_tokenize(text: str, ranks: Ranks) -> list[str]:
    tokenizer = Tokenizer(_model(pre_tokenizers.ByteLevel.alphabet(), ranks))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer.encode(text).tokens
