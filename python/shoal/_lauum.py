"""Products of a triangular matrix with itself. `eigh` describes the options that all functions share."""

from shoal import _core
from shoal._arguments import square
from shoal._call import Call, overwritten_or
from shoal._dispatch import dispatched
from shoal._frameworks import Array


@dispatched
def lauum(
    a: Array,
    *,
    upper: bool = False,
    overwrite: bool = False,
    write_opposite: bool = False,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """The lower triangle of `L^H L` from that of `a`, or with `upper` the upper triangle of `U U^H`.

    With `write_opposite` the product goes to the other triangle. The diagonal is the product's either way, and the
    remaining strict triangle is that of `a`, bit for bit. With `overwrite` the result is `a` itself.
    """
    name, given = overwritten_or(a, overwrite, out)
    matrix = square("a", a)
    call = Call(device, route, matrix)
    product = call.output(name, matrix.item_shape, given)
    views = call.view(matrix), call.view(product), call.status_view()
    _core.lauum(call.launch, *views, bool(upper), bool(write_opposite), product.value is not a)
    return call.finish(product.value, return_status)


@dispatched
def cho_inverse(
    factor: Array,
    *,
    upper: bool = False,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
    route: str | None = None,
) -> Array:
    """Like `inv`, from the factor that `cholesky` gives with the same `upper`. The other triangle is not read."""
    matrix = square("factor", factor)
    call = Call(device, route, matrix)
    inverse = call.output("out", matrix.item_shape, out)
    _core.cho_inverse(call.launch, call.view(matrix), call.view(inverse), call.status_view(), bool(upper))
    return call.finish(inverse.value, return_status)
