from typing import Any

from transformers import FillMaskPipeline


def fill_mask(model: Any, tokenizer: Any, text: str, k: int = 5) -> list[tuple[str, float]]:
    if text.count(tokenizer.mask_token) != 1:
        raise ValueError("The text needs exactly one mask token.")
    guesses = FillMaskPipeline(model, tokenizer, device=model.device)(text, top_k=k)
    return [(guess["token_str"], guess["score"]) for guess in guesses]
