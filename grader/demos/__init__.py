"""The payoff: a student's own code on real pretrained weights. Each demo is a module with `run(stage) -> bool`."""

from typing import NamedTuple


class Demo(NamedTuple):
    exercises: list[str]
    about: str


DEMOS = {
    "gpt": Demo(["gpt"], "GPT-2's weights in your model continue a story"),
    "fill-mask": Demo(["fill_mask"], "BERT fills in a blank"),
    "tokenizers": Demo(["wordpiece", "bpe", "unigram"], "your tokenizers on the BERT, GPT-2 and T5 vocabularies"),
    "translate": Demo(["text_to_text"], "your loop drives T5 from English to French"),
    "attention": Demo(["attention"], 'what "it" attends to inside BERT'),
    "fine-tune": Demo(["bert_classifier", "fine_tuning"], "your classifier and your loop fine-tune BERT"),
}
