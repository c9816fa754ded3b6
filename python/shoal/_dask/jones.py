"""Jones chains: every axis but `corr` may be cut."""

import functools
from typing import Any

import dask.array as da

from shoal import _core
from shoal._dask.arguments import Function, Placement, checked_array, stand_in
from shoal._dask.grid import Grid
from shoal._frameworks import Array
from shoal._jones import jones_shape
from shoal._tensors import TensorCall


def _multiply(function: Function, placement: Placement, /, **terms: Array) -> Array:
    return placement.run(function, list(terms.values()))


def multiply(function: Function, arguments: dict[str, Any]) -> da.Array:
    """`jones_multiply`."""
    placement = Placement(arguments.pop("device"))
    terms = {f"term {i}": checked_array(f"term {i}", term) for i, term in enumerate(arguments.pop("arrays"))}
    sizes = jones_shape(list(terms.values()), arguments["schemas"], arguments["output_schema"], arguments["squeeze"])
    dtype = TensorCall(None, {name: stand_in((), term.dtype) for name, term in terms.items()}).complex_type
    operands = {}
    for (name, term), schema in zip(terms.items(), arguments["schemas"], strict=True):
        operands[name] = term, [None if axis == "corr" else axis for axis in _core.parse_schema(name, schema)]
    grid = Grid(operands)
    grid.chunks = {axis: (size,) for axis, size in sizes.items()} | grid.chunks
    task = functools.partial(_multiply, functools.partial(function, **arguments), placement)
    return grid.map("jones_multiply", task, list(sizes), dtype)
