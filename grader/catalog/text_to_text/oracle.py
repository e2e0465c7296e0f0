from typing import Any

from torch import Tensor


def greedy_decode(model: Any, input_ids: Tensor, attention_mask: Tensor, max_new_tokens: int) -> Tensor:
    return model.generate(
        input_ids, attention_mask=attention_mask, max_new_tokens=max_new_tokens, do_sample=False, num_beams=1
    )


def run_task(model: Any, tokenizer: Any, task: str, texts: list[str], max_new_tokens: int) -> list[str]:
    inputs = tokenizer([f"{task}: {text}" for text in texts], padding=True, return_tensors="pt").to(model.device)
    rows = greedy_decode(model, inputs.input_ids, inputs.attention_mask, max_new_tokens)
    return [tokenizer.decode(row, skip_special_tokens=True) for row in rows]
