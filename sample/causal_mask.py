import torch


def create_causal_mask(seq_len):
    return torch.arange(seq_len) <= torch.arange(seq_len)[:, None]


def causal_attention(Q, K, V):
    scores = Q @ K.mT / Q.shape[-1] ** 0.5
    scores = scores.masked_fill(~create_causal_mask(Q.shape[1]), -1e9)
    return scores.softmax(-1) @ V
