"""Fitting models. The only PyTorch imports are under `networks`."""
