import numpy as np
import torch
from torch import Tensor


def timestep_embedding(t: Tensor, dim: int, max_period: float = 10000) -> Tensor:
    """The formula in float64. A cosine is a sine that is a quarter turn ahead."""
    frequencies = np.tile(np.geomspace(1, 1 / max_period, dim // 2, endpoint=False), 2)
    phases = np.repeat([0, np.pi / 2], dim // 2)
    angles = torch.addr(torch.from_numpy(phases), t.double(), torch.from_numpy(frequencies))
    return angles.sin().to(torch.promote_types(t.dtype, torch.float32))
