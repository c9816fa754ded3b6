"""Shoal's functions as PyTorch operators, with gradients, for `torch.compile` and CUDA graphs too.

No call waits for the GPU, so none raises for a matrix that fails: its results are NaN, and `return_status=True` tells
why. The operators themselves are `torch.ops.shoal.*`.
"""

from shoal.torch._eigh import eigh, eigvalsh
from shoal.torch._jones import jones_multiply
from shoal.torch._linear import cholesky, inv, slogdet, solve

__all__ = ["cholesky", "eigh", "eigvalsh", "inv", "jones_multiply", "slogdet", "solve"]
