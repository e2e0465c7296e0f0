import torch
import torch.nn.functional as F
from torch import Tensor


def scaled_dot_product_attention(Q: Tensor, K: Tensor, V: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The built-in returns no weights, but attending to an identity matrix shows them."""
    keys = K.size(-2)
    identity = torch.eye(keys, device=K.device).expand(*K.shape[:-1], keys)
    allowed = None if mask is None else (mask != 0).expand(*Q.shape[:-1], keys)
    output, weights = (
        F.scaled_dot_product_attention(Q.double(), K.double(), x.double(), allowed) for x in (V, identity)
    )
    return output.to(Q.dtype), weights.to(Q.dtype)
