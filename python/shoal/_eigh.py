"""The Hermitian eigenproblem."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

from shoal import _core
from shoal._arguments import square
from shoal._call import Call, output_pair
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


@overload
def eigh(
    a: Array,
    UPLO: str = ...,
    *,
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
    subset: Sequence[int] | None = ...,
    device: str | None = ...,
    out: Sequence[Array | None] | None = ...,
    return_status: Literal[True],
    route: str | None = ...,
) -> tuple[EighResult, Array]: ...
def eigh(
    a: Array,
    UPLO: str = "L",
    *,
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
        subset: `(begin, end)` keeps that half-open range of the eigenvalues, counted in ascending order.
        device: None computes where `a` is. "cuda" or "cuda:1" streams host data through that GPU.
        out: `(eigenvalues, eigenvectors)` to write into; either may be None.
        return_status: Return `(result, status)`, with a `Status` for each matrix, and neither raise for matrices
            that fail nor wait for the GPU.
        route: Overrules the choice of kernel; see `route_for`.

    Raises:
        LinAlgError: A matrix failed, or `a` is not square.
    """
    given_values, given_vectors = output_pair(out, "eigenvalues, eigenvectors")
    matrix = square("a", a)
    call = Call(device, route, matrix)
    n = matrix.item_shape[0]
    begin, end = checked_subset(subset, n)
    values = call.output("out[0]", (end - begin,), given_values, call.real_type)
    vectors = call.output("out[1]", (n, end - begin), given_vectors)
    _core.eigh(
        call.launch,
        call.view(matrix),
        call.view(values),
        call.view(vectors),
        call.status_view(),
        _is_upper(UPLO),
        begin,
        end,
    )
    return call.finish(EighResult(values.value, vectors.value), return_status)


def eigvalsh(
    a: Array,
    UPLO: str = "L",
    *,
    subset: Sequence[int] | None = None,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The eigenvalues of `eigh` alone, which takes less time. `out` is one array."""
    matrix = square("a", a)
    call = Call(device, route, matrix)
    begin, end = checked_subset(subset, matrix.item_shape[0])
    values = call.output("out", (end - begin,), out, call.real_type)
    _core.eigvalsh(call.launch, call.view(matrix), call.view(values), call.status_view(), _is_upper(UPLO), begin, end)
    return call.finish(values.value, return_status)
