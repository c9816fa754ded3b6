"""The functions on batches of matrices: each chunk of the batch is a call of its own."""

import functools
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np

from shoal._arguments import Argument, Shape, lu_and_pivots
from shoal._call import Call
from shoal._dask.arguments import Function, Placement, checked_array, checked_options, rehearse, stand_in
from shoal._dask.grid import part
from shoal._dask.stacks import Stacks, like, members, screened, status_of
from shoal._frameworks import Array
from shoal._routes import route_for
from shoal._types import common_type

# The arguments that may be arrays, with the number of axes that a member of each has.
ITEM_RANKS: dict[str, dict[str, int]] = {
    "eigh": {"a": 2, "b": 2, "b_factor": 2},
    "eigvalsh": {"a": 2, "b": 2, "b_factor": 2},
    "eig": {"a": 2},
    "eigvals": {"a": 2},
    "eigvals_split": {"a": 2},
    "spectral_abscissa": {"a": 2},
    "solve": {"a": 2, "b": 2, "scale": 0, "shift": 0},
    "lu_factor": {"a": 2},
    "lu_solve": {"lu": 2, "b": 2, "pivots": 1},
    "inv": {"a": 2},
    "det": {"a": 2},
    "slogdet": {"a": 2},
    "solve_triangular": {"a": 2, "b": 2, "diagonal": 1},
    "cholesky": {"a": 2},
    "cho_solve": {"factor": 2, "b": 2},
    "cho_inverse": {"factor": 2},
    "lauum": {"a": 2},
    "matmul": {"a": 2, "b": 2},
}


def _is_array(value: Any, rank: int) -> bool:
    """A coefficient that is one number stays an option."""
    return value is not None and (rank > 0 or isinstance(value, (da.Array, list, tuple)) or np.ndim(value) > 0)


def _with_factors(function: Function, /, lu: Array, pivots: Array, **others: Any) -> Any:
    return function((lu, pivots), **others)


def _route_query(name: str, arrays: Mapping[str, Array], batch_shape: Shape, result: Array) -> Function:
    """`route_for` the whole batch, but for the device, which only a worker can ask about."""
    first, *others = arrays.values()
    shape, dtype, columns = first.shape[-2:], result.dtype.name, 1
    if name == "matmul":  # Only the longest side counts, so transposes do not matter.
        shape, columns = (1, *shape)[-2:], max(arrays["b"].shape[-2:])
    elif "solve" in name:
        columns = arrays["b"].shape[-1] if arrays["b"].ndim > 1 else 1
    else:
        dtype = common_type([Argument(key, stand_in((), array.dtype), 0) for key, array in arrays.items()])
        name = "eigvals" if name == "eigvals_split" else f"generalized_{name}" if others else name
    return functools.partial(route_for, name, (*batch_shape, *shape), dtype, columns=columns)


def _solve(function: Function, placement: Placement, route: str | Function, /, **chunks: Array) -> tuple[Array, ...]:
    """The arrays of the result, and then the status if there is one."""
    result = placement.run(function, **chunks, route=route if isinstance(route, str) else placement.run(route))
    return (*members(result[0]), result[1]) if isinstance(result, tuple) else (result,)


def on_matrices(function: Function, arguments: dict[str, Any]) -> Any:
    """Any of the functions in `ITEM_RANKS`."""
    name = function.__name__
    ranks = ITEM_RANKS[name]
    if "factors" in arguments:
        arguments["lu"], arguments["pivots"] = lu_and_pivots(arguments.pop("factors"))
        function = functools.partial(_with_factors, function)
    placement, route = Placement(arguments.pop("device")), arguments.pop("route")
    has_status, return_status = "return_status" in arguments, arguments.pop("return_status", False)
    given = [key for key, rank in ranks.items() if _is_array(arguments[key], rank)]
    arrays = {key: checked_array(key, arguments.pop(key)) for key in given}
    function = functools.partial(function, **checked_options(arguments))

    model = rehearse(functools.partial(function, route=None if placement.on_gpu else route), arrays, ranks)
    if name == "spectral_abscissa" and arrays["a"].shape[-1] == 0:  # It is refused only if the batch has members.
        function(np.empty(arrays["a"].shape))
    stacks = Stacks(arrays, {key: [None] * ranks[key] for key in arrays})
    route = route or _route_query(name, arrays, stacks.batch_shape, members(model)[0])
    if has_status:
        function = functools.partial(function, return_status=True)
    cells = stacks.map(name, functools.partial(_solve, function, placement, route), stacks.batch_axes)
    if has_status and not return_status:
        cells = screened(cells, Call.nouns)
    result = like(model, [part(cells, i, array.shape[1:], array.dtype) for i, array in enumerate(members(model))])
    return (result, status_of(cells)) if return_status else result
