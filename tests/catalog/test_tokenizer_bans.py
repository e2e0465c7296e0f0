import pytest
from support import solution

START = "    pieces = []\n"
USES = {
    "python": """
    from transformers.models.bert.tokenization_bert_legacy import WordpieceTokenizer as Ready
    return Ready(vocab, "[UNK]").tokenize(word)
""",
    "rust": """
    from transformers import BertTokenizer
    return BertTokenizer(vocab=vocab).backend_tokenizer.encode(word, add_special_tokens=False).tokens
""",
}


@pytest.mark.parametrize("use", USES)
def test_a_tokenizer_of_transformers_is_not_allowed(grade, use):
    result = grade("wordpiece", solution("wordpiece", (START, USES[use])))
    assert (result.score, result.mistakes) == (0, ["forbidden-builtin"])


def test_a_self_test_and_a_function_of_the_same_name_are_fine(grade):
    extra = f"""
def tokenize(word):
    return word

def ready(word, vocab):{USES["python"]}
assert ready("a", {{"a": 0}}) == wordpiece_split("a", {{"a": 0}})
"""
    assert grade("wordpiece", solution("wordpiece", (START, f"{START}    tokenize(word)\n")) + extra).status == "passed"
