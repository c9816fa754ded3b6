"""Linear systems, inverses and determinants. `eigh` describes the options that all functions share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shoal import _core, _options
from shoal._arguments import Argument, lu_and_pivots, right_hand_sides, square, vectors
from shoal._call import Call, output_parts
from shoal._dispatch import dispatched, dispatched_as
from shoal._frameworks import Array


class LUFactors(NamedTuple):
    """P A = L U as SciPy has it: U and L share `lu`, and step k exchanged rows k and `pivots[..., k]`."""

    lu: Array
    pivots: Array


class SlogdetResult(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


@dispatched
def solve(
    a: Array,
    b: Array,
    *,
    scale: Array = 1,
    shift: Array = 0,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """Solves `(scale * a + shift * I) x = b` by elimination with partial pivoting, like `numpy.linalg.solve`.

    Args:
        a: `[..., n, n]`, or a field.
        b: `[..., n, k]`, `[n]`, or a field of matrices or vectors. The solution has the same form.
        scale: A number, or an array with one for each matrix.
        shift: Likewise.
        device: See `eigh`.
        out: Where to write the solution. It may be `b` itself.
        return_status: See `eigh`.
        route: See `eigh`.

    Raises:
        LinAlgError: A matrix is singular or not finite, or `a` is not square.
    """
    matrix = square("a", a)
    sides = right_hand_sides(b, matrix)
    numbers = [_options.coefficient("scale", scale), _options.coefficient("shift", shift)]
    call = Call(device, route, matrix, sides, weak=numbers)
    x = call.output("out", sides.item_shape, out, as_field=sides.is_field)
    coefficients = [call.view(number) if isinstance(number, Argument) else number for number in numbers]
    _core.solve(call.launch, call.view(matrix), call.view(sides), call.view(x), call.status_view(), *coefficients)
    return call.finish(x.value, return_status)


@dispatched
def lu_factor(
    a: Array,
    *,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Any:
    """The `LUFactors` of each matrix, for `lu_solve`. `out` is a pair, whose first part may be `a` itself."""
    given_lu, given_pivots = output_parts(out, "lu", "pivots")
    matrix = square("a", a)
    call = Call(device, route, matrix)
    lu = call.output("out[0]", matrix.item_shape, given_lu)
    pivots = call.output("out[1]", matrix.item_shape[:1], given_pivots, "int32")
    _core.lu_factor(call.launch, call.view(matrix), call.view(lu), call.view(pivots), call.status_view())
    return call.finish(LUFactors(lu.value, pivots.value), return_status)


@dispatched
def lu_solve(
    factors: Sequence[Array],
    b: Array,
    *,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """Like `solve`, from the pair that `lu_factor` or `scipy.linalg.lu_factor` returns."""
    given_lu, given_pivots = lu_and_pivots(factors)
    lu = square("lu", given_lu)
    pivots = vectors("pivots", given_pivots, lu)
    for type_name in pivots.type_names():
        if not type_name.startswith(("int", "uint")):
            raise TypeError(f"pivots has type {type_name}, expected integers")
    sides = right_hand_sides(b, lu)
    call = Call(device, route, lu, sides, integers=[pivots])
    x = call.output("out", sides.item_shape, out, as_field=sides.is_field)
    _core.lu_solve(call.launch, call.view(lu), call.view(pivots), call.view(sides), call.view(x), call.status_view())
    return call.finish(x.value, return_status)


@dispatched
def inv(
    a: Array,
    *,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The inverse of each matrix, like `numpy.linalg.inv`. `out` may be `a` itself."""
    matrix = square("a", a)
    call = Call(device, route, matrix)
    inverse = call.output("out", matrix.item_shape, out)
    _core.inv(call.launch, call.view(matrix), call.view(inverse), call.status_view())
    return call.finish(inverse.value, return_status)


@dispatched
def det(
    a: Array,
    *,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The determinant of each matrix, with no overflow on the way to it. A singular matrix gives 0 and is OK."""
    matrix = square("a", a)
    call = Call(device, route, matrix)
    determinant = call.output("out", (), out)
    _core.det(call.launch, call.view(matrix), call.view(determinant), call.status_view())
    return call.finish(call.result(determinant), return_status)


@dispatched_as(SlogdetResult)
def slogdet(
    a: Array,
    *,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Any:
    """A `SlogdetResult`, like `numpy.linalg.slogdet`. A singular matrix gives 0 and minus infinity, and is OK."""
    given_sign, given_logarithm = output_parts(out, "sign", "logabsdet")
    matrix = square("a", a)
    call = Call(device, route, matrix)
    sign = call.output("out[0]", (), given_sign)
    logarithm = call.output("out[1]", (), given_logarithm, call.real_type)
    _core.slogdet(call.launch, call.view(matrix), call.view(sign), call.view(logarithm), call.status_view())
    return call.finish(SlogdetResult(call.result(sign), call.result(logarithm)), return_status)


@dispatched
def solve_triangular(
    a: Array,
    b: Array,
    *,
    upper: bool,
    trans: str | int = "N",
    unit_diagonal: bool = False,
    diagonal: Array | None = None,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """Like `solve`, with the upper or the lower triangle of `a`. The other is not read.

    `trans` is "T" to solve with the transpose, and "C" with the conjugate transpose. With `unit_diagonal`, or with a
    `diagonal` of shape `[..., n]` to take its place, the diagonal of `a` is not read either.
    """
    matrix = square("a", a)
    sides = right_hand_sides(b, matrix)
    given = [] if diagonal is None else [vectors("diagonal", diagonal, matrix)]
    transform = _options.transform("trans", trans)
    call = Call(device, route, matrix, sides, *given)
    x = call.output("out", sides.item_shape, out, as_field=sides.is_field)
    diagonal_view = call.view(given[0]) if given else None
    _core.solve_triangular(
        call.launch,
        call.view(matrix),
        call.view(sides),
        call.view(x),
        call.status_view(),
        bool(upper),
        transform,
        bool(unit_diagonal),
        diagonal_view,
    )
    return call.finish(x.value, return_status)
