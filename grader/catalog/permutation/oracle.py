from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor


def self_attention_no_pos(x: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(*[x.double()] * 3).to(x.dtype)


def order_sensitivity(layer: Callable[[Tensor], Tensor], x: Tensor, perm: Tensor) -> float:
    restored = layer(x.index_select(1, perm)).index_select(1, perm.argsort())
    return float(torch.dist(restored, layer(x), torch.inf))
