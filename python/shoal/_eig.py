"""The eigenproblem of general square matrices. `eigh` describes the options that all functions share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shoal import _core
from shoal._arguments import square
from shoal._call import Call, output_parts
from shoal._dispatch import dispatched, dispatched_as
from shoal._frameworks import Array


class EigResult(NamedTuple):
    """Complex eigenvalues `[..., n]`, and their right eigenvectors as the columns of `[..., n, n]`."""

    eigenvalues: Array
    eigenvectors: Array


class SplitEigenvalues(NamedTuple):
    """The two parts of the eigenvalues, each real and `[..., n]`."""

    real: Array
    imag: Array


@dispatched_as(EigResult)
def eig(
    a: Array,
    *,
    balance: bool = True,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Any:
    """The `EigResult` of each matrix, like `numpy.linalg.eig`, but complex even where all eigenvalues are real.

    The eigenvalues have no order, but the conjugate pairs of a real matrix stand side by side, the one above the real
    axis first. Each eigenvector has length one, and its largest component is real and positive.

    Args:
        a: `[..., n, n]`, or a field.
        balance: Permute the matrix and scale its rows and columns first, which gains digits if their sizes differ.
        device: See `eigh`.
        out: `(eigenvalues, eigenvectors)` to write into; either may be None.
        return_status: See `eigh`.
        route: See `eigh`.

    Raises:
        LinAlgError: A matrix failed, or `a` is not square.
    """
    given_values, given_vectors = output_parts(out, "eigenvalues", "eigenvectors")
    matrix = square("a", a)
    call = Call(device, route, matrix)
    values = call.output("out[0]", matrix.item_shape[:1], given_values, call.complex_type)
    vectors = call.output("out[1]", matrix.item_shape, given_vectors, call.complex_type)
    _core.eig(call.launch, call.view(matrix), call.view(values), call.view(vectors), call.status_view(), bool(balance))
    return call.finish(EigResult(values.value, vectors.value), return_status)


@dispatched
def eigvals(
    a: Array,
    *,
    balance: bool = True,
    imaginary: str = "keep",
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The eigenvalues of `eig` alone, which takes less time. `out` is one array.

    `imaginary` is "keep" for complex results, or "discard" for their real parts. "error" gives the real parts too, but
    a matrix fails with `Status.COMPLEX_EIGENVALUE` if an imaginary part is more than rounding error.
    """
    if not isinstance(imaginary, str) or imaginary not in _core.Imaginary.__members__:
        raise ValueError(f'imaginary is {imaginary!r}, expected "keep", "discard" or "error"')
    matrix = square("a", a)
    call = Call(device, route, matrix)
    type_name = call.complex_type if imaginary == "keep" else call.real_type
    values = call.output("out", matrix.item_shape[:1], out, type_name)
    mode = _core.Imaginary[imaginary]
    _core.eigvals(call.launch, call.view(matrix), call.view(values), call.status_view(), bool(balance), mode)
    return call.finish(values.value, return_status)


@dispatched
def eigvals_split(
    a: Array,
    *,
    balance: bool = True,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Any:
    """`eigvals` as `SplitEigenvalues`, for fields that hold only real numbers. `out` is a pair."""
    given_real, given_imag = output_parts(out, "real", "imag")
    matrix = square("a", a)
    call = Call(device, route, matrix)
    real = call.output("out[0]", matrix.item_shape[:1], given_real, call.real_type)
    imag = call.output("out[1]", matrix.item_shape[:1], given_imag, call.real_type)
    _core.eigvals_split(
        call.launch, call.view(matrix), call.view(real), call.view(imag), call.status_view(), bool(balance)
    )
    return call.finish(SplitEigenvalues(real.value, imag.value), return_status)


@dispatched
def spectral_abscissa(
    a: Array,
    *,
    balance: bool = True,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The largest real part among each matrix's eigenvalues, which are never stored."""
    matrix = square("a", a)
    call = Call(device, route, matrix)
    abscissa = call.output("out", (), out, call.real_type)
    _core.spectral_abscissa(call.launch, call.view(matrix), call.view(abscissa), call.status_view(), bool(balance))
    return call.finish(call.result(abscissa), return_status)
