"""The Hermitian eigenproblem."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import DTypeLike

from shoal import _core
from shoal._call import REAL_TYPES, Call, computing_type, host_context, split_square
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


def _solve(
    call: Call, uplo: str, subset: tuple[int, int], values: Array, vectors: Array | None, route: str | None
) -> None:
    export = call.export
    _core.eigh(
        call.context,
        export(call.a),
        export(values),
        None if vectors is None else export(vectors),
        export(call.status),
        _is_upper(uplo),
        subset,
        route or "",
    )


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
        a: `[..., n, n]`, with any strides. The results are arrays of the same framework, on the same device.
        UPLO: The triangle that is read, "L" or "U". Imaginary parts of the diagonal are ignored.
        subset: `(begin, end)` keeps that half-open range of the eigenvalues, counted in ascending order.
        device: None computes where `a` is. "cuda" or "cuda:1" streams host data through that GPU.
        out: `(eigenvalues, eigenvectors)` to write into; either may be None.
        return_status: Return `(result, status)`, with a `Status` for each matrix, and neither raise for matrices
            that fail nor wait for the GPU.
        route: Overrules the choice of kernel; see `eigh_route`.

    Raises:
        LinAlgError: A matrix failed, or `a` is not square.
    """
    if out is not None and not (isinstance(out, (tuple, list)) and len(out) == 2):
        raise TypeError(f"out is a {type(out).__name__}, expected a pair (eigenvalues, eigenvectors)")
    given_values, given_vectors = out or (None, None)
    call = Call(a, device)
    begin, end = checked_subset(subset, call.n)
    values = call.output("out[0]", (end - begin,), REAL_TYPES[call.type_name], given_values)
    vectors = call.output("out[1]", (call.n, end - begin), call.type_name, given_vectors)
    _solve(call, UPLO, (begin, end), values, vectors, route)
    return call.finish(EighResult(values, vectors), return_status)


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
    call = Call(a, device)
    begin, end = checked_subset(subset, call.n)
    values = call.output("out", (end - begin,), REAL_TYPES[call.type_name], out)
    _solve(call, UPLO, (begin, end), values, None, route)
    return call.finish(values, return_status)


def eigh_route(shape: Sequence[int], dtype: DTypeLike, *, device: str = "cpu", vectors: bool = True) -> str:
    """The name of the kernel that `eigh` (or, without `vectors`, `eigvalsh`) chooses for such an array.

    Pass it as `route` to solve a batch in pieces and get the bits of the whole (on the GPU, up to n = 64).
    Names may change between releases.
    """
    batch_shape, n = split_square("a", tuple(shape))
    element_type = _core.ElementType[computing_type("a", np.dtype(dtype).name)]
    return _core.eigh_route(host_context(device), element_type, math.prod(batch_shape), n, vectors)
