import torch.nn.functional as F
from torch import Tensor, nn


class LayerNorm(nn.LayerNorm):
    """In float64, because a small `eps` magnifies the rounding of a token whose features are all equal."""

    def __init__(self, d_model: int, eps: float = 1e-5) -> None:
        super().__init__(d_model, eps)

    def forward(self, x: Tensor) -> Tensor:
        exact = F.layer_norm(x.double(), self.normalized_shape, self.weight.double(), self.bias.double(), self.eps)
        return exact.to(x.dtype)
