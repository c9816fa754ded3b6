"""Products and copies. They have no status, and let NaN through."""

from shoal import _core, _options
from shoal._arguments import Argument, field_rank, matrices
from shoal._call import Call
from shoal._core import Transform
from shoal._dispatch import dispatched
from shoal._frameworks import Array

_THEN_TRANSPOSED = {
    Transform.none: Transform.transpose,
    Transform.transpose: Transform.none,
    Transform.adjoint: Transform.conjugate,
    Transform.conjugate: Transform.adjoint,
}


def _factor(
    name: str, value: Array, trans: str | int, beside_field: bool
) -> tuple[Argument, Transform, tuple[int, ...]]:
    """The argument, what to do to it with a vector taken as a column, and the shape that a member then has."""
    argument = matrices(name, value, beside_field=beside_field)
    transform, shape = _options.transform(f"trans_{name}", trans), argument.item_shape
    if not shape:
        raise ValueError(f"{name} is a single number, expected a vector or matrices")
    if len(shape) == 1:
        return argument, Transform.conjugate if transform == Transform.adjoint else Transform.none, shape
    return argument, transform, shape if transform == Transform.none else shape[::-1]


@dispatched
def matmul(
    a: Array,
    b: Array,
    *,
    trans_a: str | int = "N",
    trans_b: str | int = "N",
    alpha: complex = 1,
    beta: complex = 0,
    device: str | None = None,
    out: Array | None = None,
    route: str | None = None,
) -> Array:
    """`alpha * a @ b + beta * out`, with the shapes of `numpy.matmul`: an argument with a single axis is a vector.

    `trans_a` and `trans_b` are "T" for the transpose of each matrix, and "C" for its conjugate transpose.
    `out` may not overlap `a` or `b`. `eigh` describes `device` and `route`.
    """
    any_field = 2 in (field_rank(a), field_rank(b))
    left, left_transform, left_shape = _factor("a", a, trans_a, any_field)
    right, right_transform, right_shape = _factor("b", b, trans_b, any_field)
    if left_shape[-1] != right_shape[0]:
        raise ValueError(
            f"a has shape {left.shape} and b has shape {right.shape}, "
            f"so that {left_shape[-1]} columns meet {right_shape[0]} rows; expected as many of each"
        )
    numbers = [_options.constant("alpha", alpha), _options.constant("beta", beta)]
    if numbers[1] != 0 and out is None:
        raise ValueError(f"beta is {beta}, but there is no out to add to")
    call = Call(device, route, left, right, weak=numbers)
    product = call.output("out", left_shape[:-1] + right_shape[1:], out, as_field=any_field)
    if len(left_shape) == 1:  # The row x^T B is the column B^T x.
        left, right = right, left
        left_transform, right_transform = _THEN_TRANSPOSED[right_transform], left_transform
    _core.matmul(
        call.launch, call.view(left), call.view(right), call.view(product), left_transform, right_transform, *numbers
    )
    call.wait_if_needed()
    return call.result(product)


@dispatched
def copy(source: Array, *, device: str | None = None, out: Array | None = None, route: str | None = None) -> Array:
    """Copies between arrays and fields, of matrices or of vectors, in one pass.

    Without `out`, a field becomes one array `[..., rows, cols]` or `[..., n]`, and matrices in an array become a field.
    """
    rank = field_rank(source)
    given = Argument("source", source, rank or field_rank(out) or 2, is_field=rank > 0)
    call = Call(device, route, given)
    target = call.output("out", given.item_shape, out, as_field=not given.is_field)
    _core.copy(call.launch, call.view(given), call.view(target))
    call.wait_if_needed()
    return target.value
