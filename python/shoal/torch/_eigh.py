"""The Hermitian eigenproblem.

From A V = V diag(w), with M = V^H dA V: dw = diag(M), and (V^H dV)_ij = M_ij / (w_j - w_i) off the diagonal.
"""

from typing import Any

import torch
from torch import Tensor

import shoal
from shoal.torch._common import (
    by_triangle,
    finished,
    keep_inputs,
    new_reals,
    new_status,
    product,
    promoted,
    twin_operators,
)


def _eigenpairs(a: Tensor, uplo: str) -> tuple[Tensor, Tensor, Tensor]:
    (values, vectors), status = shoal.eigh(a, uplo, return_status=True)
    return values, vectors, status


_eigh, _eigh_in_backward = twin_operators("eigh", _eigenpairs)


@torch.library.custom_op("shoal::eigvalsh", mutates_args=())
def _eigvalsh(a: Tensor, uplo: str) -> tuple[Tensor, Tensor]:
    return shoal.eigvalsh(a, uplo, return_status=True)


def _with_phases_held(vectors: Tensor, gradient: Tensor) -> Tensor:
    """Each vector v turns so that its largest component v_k stays real: by the angle -Im(dv_k) / v_k."""
    largest, place = vectors.real.max(-2, keepdim=True)
    turn = (vectors.conj() * gradient).sum(-2, keepdim=True).imag / largest
    return gradient - 1j * torch.zeros_like(vectors.real).scatter(-2, place, turn)


def _rotations(values: Tensor, vectors: Tensor, gradient: Tensor) -> Tensor:
    """The part of the gradient by M that comes from the vectors.

    A loss that depends only on the subspace of a cluster has a Hermitian block of V^H G there. What is left of that
    block's skew part is rounding error, which a small gap must not magnify.
    """
    overlaps = product(vectors.mH, _with_phases_held(vectors, gradient) if vectors.is_complex() else gradient)
    skew = (overlaps - overlaps.mH) / 2
    gaps = values.unsqueeze(-2) - values.unsqueeze(-1)
    epsilon = torch.finfo(values.dtype).eps
    rounding = 4 * max(values.shape[-1], 4) * epsilon
    norm = values.abs().amax(-1)[..., None, None]
    sizes = overlaps.abs().amax(-2, keepdim=True)
    equal = gaps.abs() <= rounding * norm
    only_noise = (gaps.abs() <= epsilon**0.5 * norm) & (skew.abs() <= rounding * torch.maximum(sizes, sizes.mT))
    return torch.where(equal | only_noise, 0, skew) / torch.where(equal, 1, gaps)


def _keep_eigenpairs(ctx: Any, inputs: tuple[Tensor, str], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*output[:2])
    ctx.upper = inputs[1] in "Uu"


def _eigh_gradient(ctx: Any, by_values: Tensor, by_vectors: Tensor, _: Tensor) -> tuple[Tensor, None]:
    values, vectors = ctx.saved_tensors
    if vectors.numel() == 0:
        return torch.zeros_like(vectors), None
    middle = _rotations(values, vectors, by_vectors) + torch.diag_embed(by_values)
    return by_triangle(product(vectors, middle, vectors.mH), ctx.upper), None


def _eigvalsh_gradient(ctx: Any, by_values: Tensor, _: Tensor) -> tuple[Tensor, None]:
    (a,), (uplo,) = ctx.saved_tensors, ctx.options
    vectors = _eigh_in_backward(a, uplo)[1]
    return by_triangle(product(vectors * by_values.unsqueeze(-2), vectors.mH), uplo in "Uu"), None


for _operator in (_eigh, _eigh_in_backward):
    _operator.register_fake(lambda a, uplo: (new_reals(a, a.shape[:-1]), a.new_empty(a.shape), new_status(a)))
    _operator.register_autograd(_eigh_gradient, setup_context=_keep_eigenpairs)
_eigvalsh.register_fake(lambda a, uplo: (new_reals(a, a.shape[:-1]), new_status(a)))
_eigvalsh.register_autograd(_eigvalsh_gradient, setup_context=keep_inputs)


def eigh(a: Tensor, UPLO: str = "L", *, return_status: bool = False) -> Any:
    """`shoal.eigh`. Only the triangle that is read gets a gradient.

    Where eigenvalues repeat, the gradient is finite, and leaves out turns of their vectors among themselves.
    """
    values, vectors, status = _eigh(*promoted(a), UPLO)
    return finished(shoal.EighResult(values, vectors), status, return_status)


def eigvalsh(a: Tensor, UPLO: str = "L", *, return_status: bool = False) -> Any:
    """`shoal.eigvalsh`. The backward pass finds the vectors that it needs."""
    values, status = _eigvalsh(*promoted(a), UPLO)
    return finished(values, status, return_status)
