import numpy as np
import torch
from torch import Tensor, nn


def table(length: int, d_model: int, base: float = 10000.0) -> np.ndarray:
    """The formula in float64. A cosine is a sine that is a quarter turn ahead."""
    position, feature = np.indices((length, d_model))
    return np.sin(position * base ** (-(feature - feature % 2) / d_model) + feature % 2 * np.pi / 2)


class PositionalEncoding(nn.Module):
    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        self.max_len = max_len

    def forward(self, x: Tensor) -> Tensor:
        if x.size(1) > self.max_len:
            raise ValueError(f"The input has {x.size(1)} positions, and max_len is {self.max_len}.")
        return x + torch.from_numpy(table(x.size(1), x.size(2))).to(x)
