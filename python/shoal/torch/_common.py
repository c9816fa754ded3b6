"""What the operators and their gradients share. As in PyTorch, the gradient G of a loss by X has dL = Re tr(G^H dX)."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import shoal

_LARGEST_OWN_PRODUCT = 32  # Above it Shoal would call cuBLAS, as PyTorch does.


def promoted(*tensors: Tensor) -> list[Tensor]:
    """In the type that Shoal would solve them in. PyTorch then takes the gradients through the conversions."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"an argument is a {type(tensor).__name__}, expected a PyTorch tensor")
    types = [x.dtype if x.is_floating_point() or x.is_complex() else torch.float64 for x in tensors]
    common = functools.reduce(torch.promote_types, types)
    return [tensor.to(common) for tensor in tensors]


def finished(result: Any, status: Tensor, return_status: bool) -> Any:
    """What a public function returns."""
    return (result, status) if return_status else result


def new_status(like: Tensor) -> Tensor:
    """One for each of those matrices."""
    return like.new_empty(like.shape[:-2], dtype=torch.int32)


def new_reals(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Of that tensor's precision."""
    return like.new_empty(shape, dtype=like.real.dtype)


def new_product(a: Tensor, b: Tensor) -> Tensor:
    """Of the shape of `a @ b`."""
    return a.new_empty((*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]))


def keep_inputs(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    """A `setup_context` that saves the input tensors, and the other arguments as `options`."""
    ctx.save_for_backward(*(x for x in inputs if isinstance(x, Tensor)))
    ctx.options = [x for x in inputs if not isinstance(x, Tensor)]


def twin_operators(name: str, function: Callable[..., Any]) -> tuple[Any, Any]:
    """One operator for users, and an equal one for backward passes that apply it to nothing but saved tensors.

    torch.compile merges equal calls of the two passes, but still takes a view of the later one's result for memory of
    the backward pass's own, and overwrites it. The second name keeps it from merging such a call with the user's.
    """
    return (
        torch.library.custom_op(f"shoal::{name}", function, mutates_args=()),
        torch.library.custom_op(f"shoal::_{name}_in_backward", function, mutates_args=()),
    )


def half_of(a: Tensor, upper: bool) -> Tensor:
    """That triangle, with half of the diagonal."""
    return (a.triu(1) if upper else a.tril(-1)) + torch.diag_embed(a.diagonal(0, -2, -1) / 2)


def by_triangle(gradient: Tensor, upper: bool) -> Tensor:
    """From the gradient by a whole matrix, that by the one triangle from which a Hermitian matrix is read."""
    return half_of(gradient + gradient.mH, upper)


@torch.library.custom_op("shoal::matmul", mutates_args=())
def _matmul(a: Tensor, b: Tensor) -> Tensor:
    return shoal.matmul(a, b)


def product(first: Tensor, *others: Tensor) -> Tensor:
    """Of matrices, from left to right."""
    for other in others:
        small = max(*first.shape[-2:], other.shape[-1]) <= _LARGEST_OWN_PRODUCT
        first = _matmul(first, other) if small else first @ other
    return first


def _matmul_gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
    a, b = ctx.saved_tensors
    return product(gradient, b.mH), product(a.mH, gradient)


_matmul.register_fake(new_product)
_matmul.register_autograd(_matmul_gradients, setup_context=keep_inputs)
