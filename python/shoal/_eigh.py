"""The Hermitian eigenproblem, standard and generalized."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

from shoal import _core
from shoal._arguments import Argument, square
from shoal._call import Call, output_parts
from shoal._dispatch import dispatched, dispatched_as
from shoal._frameworks import Array


class EighResult(NamedTuple):
    """Eigenvalues `[..., k]` in ascending order, and their eigenvectors as the columns of `[..., n, k]`."""

    eigenvalues: Array
    eigenvectors: Array


def _is_upper(uplo: str) -> bool:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f'UPLO is {uplo!r}, expected "L" or "U"')
    return uplo in "Uu"


def checked_subset(subset: Sequence[int] | None, n: int) -> tuple[int, int]:
    """The range of eigenvalues to return."""
    if subset is None:
        return 0, n
    try:
        begin, end = map(operator.index, subset)
    except (TypeError, ValueError):
        raise TypeError(f"subset is {subset!r}, expected two integers (begin, end)") from None
    if not 0 <= begin <= end <= n:
        raise ValueError(f"subset is ({begin}, {end}), expected 0 <= begin <= end <= {n}")
    return begin, end


def _matrices(a: Array, b: Array | None, b_factor: Array | None) -> list[Argument]:
    """A, and then B or its factor if there is one."""
    if b is not None and b_factor is not None:
        raise ValueError("both b and b_factor are given, expected at most one")
    given = (("a", a), ("b", b), ("b_factor", b_factor))
    matrices = [square(name, value) for name, value in given if name == "a" or value is not None]
    if matrices[-1].item_shape != matrices[0].item_shape:
        n = matrices[0].item_shape[0]
        raise ValueError(f"{matrices[-1].name} has shape {matrices[-1].shape}, expected (..., {n}, {n}) to go with a")
    return matrices


@overload
def eigh(
    a: Array,
    UPLO: str = ...,
    *,
    b: Array | None = ...,
    b_factor: Array | None = ...,
    subset: Sequence[int] | None = ...,
    device: str | None = ...,
    out: Sequence[Array | None] | None = ...,
    return_status: Literal[False] = ...,
    route: str | None = ...,
) -> EighResult: ...
@overload
def eigh(
    a: Array,
    UPLO: str = ...,
    *,
    b: Array | None = ...,
    b_factor: Array | None = ...,
    subset: Sequence[int] | None = ...,
    device: str | None = ...,
    out: Sequence[Array | None] | None = ...,
    return_status: Literal[True],
    route: str | None = ...,
) -> tuple[EighResult, Array]: ...
@dispatched_as(EighResult)
def eigh(
    a: Array,
    UPLO: str = "L",
    *,
    b: Array | None = None,
    b_factor: Array | None = None,
    subset: Sequence[int] | None = None,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Any:
    """Eigenvalues and eigenvectors of Hermitian or real symmetric matrices, as `numpy.linalg.eigh` gives them.

    Each eigenvector's largest component is real and positive.

    Args:
        a: `[..., n, n]`, with any strides, or a field. The results are of the same framework, on the same device.
        UPLO: The triangle that is read, "L" or "U". Imaginary parts of the diagonal are ignored.
        b: Positive definite matrices, read like `a`, for the generalized problem `a x = w b x` with `x^H b x = 1`.
        b_factor: In place of `b`, its `cholesky` factor in the triangle `UPLO`: to use one `b` many times.
        subset: `(begin, end)` keeps that half-open range of the eigenvalues, counted in ascending order.
        device: None computes where `a` is. "cuda" or "cuda:1" streams host data through that GPU.
        out: `(eigenvalues, eigenvectors)` to write into; either may be None.
        return_status: Return `(result, status)`, with a `Status` for each matrix, and neither raise for matrices
            that fail nor wait for the GPU.
        route: Overrules the choice of kernel; see `route_for`.

    Raises:
        LinAlgError: A matrix failed, or `a` is not square.
    """
    given_values, given_vectors = output_parts(out, "eigenvalues", "eigenvectors")
    matrices = _matrices(a, b, b_factor)
    call = Call(device, route, *matrices)
    n = matrices[0].item_shape[0]
    begin, end = checked_subset(subset, n)
    values = call.output("out[0]", (end - begin,), given_values, call.real_type)
    vectors = call.output("out[1]", (n, end - begin), given_vectors)
    rest = (call.view(values), call.view(vectors), call.status_view(), _is_upper(UPLO), begin, end)
    if len(matrices) == 1:
        _core.eigh(call.launch, call.view(matrices[0]), *rest)
    else:
        _core.generalized_eigh(call.launch, call.view(matrices[0]), call.view(matrices[1]), *rest, b is None)
    return call.finish(EighResult(values.value, vectors.value), return_status)


@dispatched
def eigvalsh(
    a: Array,
    UPLO: str = "L",
    *,
    b: Array | None = None,
    b_factor: Array | None = None,
    subset: Sequence[int] | None = None,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The eigenvalues of `eigh` alone, which takes less time. `out` is one array."""
    matrices = _matrices(a, b, b_factor)
    call = Call(device, route, *matrices)
    begin, end = checked_subset(subset, matrices[0].item_shape[0])
    values = call.output("out", (end - begin,), out, call.real_type)
    rest = (call.view(values), call.status_view(), _is_upper(UPLO), begin, end)
    if len(matrices) == 1:
        _core.eigvalsh(call.launch, call.view(matrices[0]), *rest)
    else:
        _core.generalized_eigvalsh(call.launch, call.view(matrices[0]), call.view(matrices[1]), *rest, b is None)
    return call.finish(values.value, return_status)
