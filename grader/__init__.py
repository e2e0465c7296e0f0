"""Grade Transformer code in PyTorch and name the mistake."""
