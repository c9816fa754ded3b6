"""Solves, inverses, determinants and Cholesky factors. PyTorch sums each gradient over the axes that were broadcast."""

from typing import Any

import torch
from torch import Tensor

import shoal
from shoal.torch._common import (
    by_triangle,
    finished,
    half_of,
    new_product,
    new_reals,
    new_status,
    product,
    promoted,
    twin_operators,
)


@torch.library.custom_op("shoal::solve", mutates_args=())
def _solve(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return shoal.solve(a, b, return_status=True)


def _inverse(a: Tensor) -> tuple[Tensor, Tensor]:
    return shoal.inv(a, return_status=True)


_inv, _inv_in_backward = twin_operators("inv", _inverse)


@torch.library.custom_op("shoal::slogdet", mutates_args=())
def _slogdet(a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    (sign, logarithm), status = shoal.slogdet(a, return_status=True)
    return sign, logarithm, status


@torch.library.custom_op("shoal::cholesky", mutates_args=())
def _cholesky(a: Tensor, upper: bool) -> tuple[Tensor, Tensor]:
    return shoal.cholesky(a, upper=upper, return_status=True)


def _keep_matrix_and_result(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(inputs[0], output[0])


def _keep_result(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(output[0])
    ctx.options = inputs[1:]


def _solve_gradients(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, Tensor]:
    """dX = A^-1 (dB - dA X)."""
    a, x = ctx.saved_tensors
    by_b = _solve(a.mH, gradient)[0]
    return product(-by_b, x.mH) if ctx.needs_input_grad[0] else None, by_b


def _inv_gradient(ctx: Any, gradient: Tensor, _: Tensor) -> Tensor:
    """dY = -Y dA Y."""
    (inverse,) = ctx.saved_tensors
    return -product(inverse.mH, gradient, inverse.mH)


def _slogdet_gradient(ctx: Any, by_sign: Tensor, by_logarithm: Tensor, _: Tensor) -> Tensor:
    """The real part of tr(A^-1 dA) is the change of the logarithm, and the imaginary part turns the sign."""
    a, sign = ctx.saved_tensors
    weight = by_logarithm + 1j * (sign.conj() * by_sign).imag if a.is_complex() else by_logarithm
    return weight[..., None, None] * _inv_in_backward(a.mH)[0]


def _cholesky_gradient(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor, None]:
    """L^-1 dL is the lower triangle of L^-1 dA L^-H, with half its diagonal."""
    (factor,), (upper,) = ctx.saved_tensors, ctx.options
    adjoint, gradient = (factor, gradient.mH) if upper else (factor.mH, gradient)
    middle = half_of(product(adjoint, gradient.tril()), upper=False)
    # Elimination finds nothing to exchange or subtract in an upper triangle, so these are substitutions.
    return by_triangle(_solve(adjoint, _solve(adjoint, middle)[0].mH)[0], upper), None


_solve.register_fake(lambda a, b: (new_product(a, b), new_status(new_product(a, b))))
_solve.register_autograd(_solve_gradients, setup_context=_keep_matrix_and_result)
for _operator in (_inv, _inv_in_backward):
    _operator.register_fake(lambda a: (a.new_empty(a.shape), new_status(a)))
    _operator.register_autograd(_inv_gradient, setup_context=_keep_result)
_slogdet.register_fake(lambda a: (a.new_empty(a.shape[:-2]), new_reals(a, a.shape[:-2]), new_status(a)))
_slogdet.register_autograd(_slogdet_gradient, setup_context=_keep_matrix_and_result)
_cholesky.register_fake(lambda a, upper: (a.new_empty(a.shape), new_status(a)))
_cholesky.register_autograd(_cholesky_gradient, setup_context=_keep_result)


def solve(a: Tensor, b: Tensor, *, return_status: bool = False) -> Any:
    """`shoal.solve`. As in NumPy, and unlike in PyTorch, `b` is a vector only if it has a single axis."""
    a, b = promoted(a, b)
    x, status = _solve(a, b.unsqueeze(-1) if b.ndim == 1 else b)
    return finished(x.squeeze(-1) if b.ndim == 1 else x, status, return_status)


def inv(a: Tensor, *, return_status: bool = False) -> Any:
    """`shoal.inv`."""
    inverse, status = _inv(*promoted(a))
    return finished(inverse, status, return_status)


def slogdet(a: Tensor, *, return_status: bool = False) -> Any:
    """`shoal.slogdet`. At a singular matrix the gradient is NaN."""
    sign, logarithm, status = _slogdet(*promoted(a))
    return finished(shoal.SlogdetResult(sign, logarithm), status, return_status)


def cholesky(a: Tensor, *, upper: bool = False, return_status: bool = False) -> Any:
    """`shoal.cholesky`. Only the triangle that is read gets a gradient."""
    factor, status = _cholesky(*promoted(a), bool(upper))
    return finished(factor, status, return_status)
