import torch
import torch.nn.functional as F
from torch import Tensor


def create_causal_mask(seq_len: int) -> Tensor:
    return torch.nn.Transformer.generate_square_subsequent_mask(seq_len) == 0


def causal_attention(Q: Tensor, K: Tensor, V: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(Q.double(), K.double(), V.double(), is_causal=True).to(Q.dtype)
