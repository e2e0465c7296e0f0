from tokenizers import Tokenizer, models, normalizers, pre_tokenizers


def _tokens(tokenizer: Tokenizer, text: str) -> list[str]:
    """By way of the ids, because the library's own tokens keep an unknown character's spelling."""
    return [str(tokenizer.id_to_token(id)) for id in tokenizer.encode(text).ids]


def _tokenizer(scores: dict[str, float]) -> Tokenizer:
    return Tokenizer(models.Unigram([("<unk>", 0.0), *scores.items()], unk_id=0))


def unigram_split(word: str, scores: dict[str, float]) -> list[str]:
    return _tokens(_tokenizer(scores), word)


def unigram_tokenize(text: str, scores: dict[str, float]) -> list[str]:
    tokenizer = _tokenizer(scores)
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    return _tokens(tokenizer, text)
