from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers


def wordpiece_split(word: str, vocab: dict[str, int]) -> list[str]:
    return [token.value for token in models.WordPiece(vocab, unk_token="[UNK]").tokenize(word)]


def wordpiece_tokenize(text: str, vocab: dict[str, int]) -> list[str]:
    tokenizer = Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer.encode(text).tokens


def wordpiece_decode(tokens: list[str]) -> str:
    return decoders.WordPiece(cleanup=False).decode(tokens)
