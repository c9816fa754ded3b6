"""The Cholesky factorization. `eigh` describes the options that all functions share."""

from shoal import _core
from shoal._arguments import right_hand_sides, square
from shoal._call import Call, overwritten_or
from shoal._dispatch import dispatched
from shoal._frameworks import Array


@dispatched
def cholesky(
    a: Array,
    *,
    upper: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """L with `a = L L^H`, or with `upper` U with `a = U^H U`, like `numpy.linalg.cholesky`.

    Only that triangle is read, and of the diagonal the real part. The other triangle of the result is zero.
    With `overwrite` the factor replaces its triangle of `a`, which is returned, and the other is left as it is.
    """
    name, given = overwritten_or(a, overwrite, out)
    matrix = square("a", a)
    call = Call(device, route, matrix)
    factor = call.output(name, matrix.item_shape, given)
    _core.cholesky(call.launch, call.view(matrix), call.view(factor), call.status_view(), bool(upper), not overwrite)
    return call.finish(factor.value, return_status)


@dispatched
def cho_solve(
    factor: Array,
    b: Array,
    *,
    upper: bool = False,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """Like `solve`, from the factor that `cholesky` gives with the same `upper`. The other triangle is not read."""
    matrix = square("factor", factor)
    sides = right_hand_sides(b, matrix)
    call = Call(device, route, matrix, sides)
    x = call.output("out", sides.item_shape, out, as_field=sides.is_field)
    _core.cho_solve(call.launch, call.view(matrix), call.view(sides), call.view(x), call.status_view(), bool(upper))
    return call.finish(x.value, return_status)
