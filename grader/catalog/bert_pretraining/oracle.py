import torch
from torch import Tensor
from torch.distributions import Categorical

FATES = Categorical(torch.tensor([0.85, 0.12, 0.015, 0.015]))  # not chosen, masked, random, kept


def mask_tokens(input_ids: Tensor, special_ids: list[int], mask_id: int, vocab_size: int) -> tuple[Tensor, Tensor]:
    fate = FATES.sample(input_ids.shape).to(input_ids.device)
    for id in special_ids:
        fate[input_ids == id] = 0
    outcomes = [input_ids, torch.full_like(input_ids, mask_id), torch.randint_like(input_ids, vocab_size), input_ids]
    return torch.stack(outcomes).gather(0, fate[None])[0], input_ids.where(fate > 0, -100)


def make_sentence_pairs(documents: list[list[str]]) -> list[tuple[str, str, int]]:
    corpus = [(number, sentence) for number, document in enumerate(documents) for sentence in document]
    pairs = []
    draws = torch.randint(2**30, (len(corpus), 2)).tolist()
    for (home, first), (next_home, following), (coin, pick) in zip(corpus, corpus[1:], draws):
        if home == next_home:
            seconds = [sentence for number, sentence in corpus if number != home] if coin % 2 else [following]
            pairs.append((first, seconds[pick % len(seconds)], coin % 2))
    return pairs
