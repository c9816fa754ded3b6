"""Chains of 2 x 2 Jones matrices over named axes."""

import operator
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from shoal import _core
from shoal._dispatch import dispatched
from shoal._frameworks import Array
from shoal._tensors import TensorCall

OUTPUT_SCHEMA = "(source,time,ant,chan,corr)"


def _is_labelled(term: object) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(term, xarray.DataArray)


def checked_schemas(terms: Sequence[Array], given: Sequence[str | None] | None) -> list[str]:
    """One for each term, which a DataArray brings itself."""
    if isinstance(given, str) or (given is not None and len(given) != len(terms)):
        raise ValueError(f"schemas is {given!r}, expected one for each of the {len(terms)} terms")
    schemas = []
    for number, term in enumerate(terms):
        schema = None if given is None else given[number]
        if _is_labelled(term):
            if schema is not None:
                raise ValueError(f"term {number} names its own axes {term.dims}, expected None for its schema")
            schema = f"({','.join(map(str, term.dims))})"
        if not isinstance(schema, str):
            raise TypeError(f'term {number} has the schema {schema!r}, expected a string such as "(time,ant,corr)"')
        schemas.append(schema)
    return schemas


def chosen_terms(name: str, positions: Iterable[int], count: int) -> list[bool]:
    """Whether each term is among those positions."""
    chosen = [False] * count
    for position in positions:
        if isinstance(position, bool) or not -count <= operator.index(position) < count:
            raise ValueError(f"{name} has {position}, expected positions among the {count} terms")
        chosen[position] = True
    return chosen


def _coordinates(terms: Sequence[Array]) -> dict[Any, Any]:
    """Of the labelled terms, which must agree on them. A term's `corr` need not be the product's."""
    found: dict[Any, Any] = {}
    for number, term in enumerate(terms):
        for name, coordinate in term.coords.items() if _is_labelled(term) else ():
            wanted = coordinate.ndim > 0 and ("corr" not in coordinate.dims or term.sizes["corr"] == 4)
            if wanted and not found.setdefault(name, coordinate.variable).equals(coordinate.variable):
                raise ValueError(f'term {number} has other coordinates along "{name}" than an earlier term')
    return found


def _axes(terms: Sequence[Array], schemas: Sequence[str], output_schema: str, squeeze: bool) -> dict[str, int]:
    layouts = [(tuple(np.shape(term)), schema) for term, schema in zip(terms, schemas, strict=True)]
    return dict(_core.jones_shape(layouts, output_schema, bool(squeeze)))


def jones_shape(
    terms: Sequence[Array],
    schemas: Sequence[str | None] | None = None,
    output_schema: str = OUTPUT_SCHEMA,
    squeeze: bool = False,
) -> dict[str, int]:
    """The names and sizes of the axes that `jones_multiply` would give, in order. Only the terms' shapes are read."""
    return _axes(terms, checked_schemas(terms, schemas), output_schema, squeeze)


@dispatched
def multiply_arrays(
    arrays: Sequence[Array],
    schemas: Sequence[str],
    output_schema: str,
    squeeze: bool,
    adjoint: Sequence[bool],
    inverse: Sequence[bool],
    device: str | None,
    out: Array | None = None,
) -> Array:
    """`jones_multiply` once the labels are off, which may have hidden Dask arrays."""
    shape = tuple(_axes(arrays, schemas, output_schema, squeeze).values())
    call = TensorCall(device, {f"term {number}": array for number, array in enumerate(arrays)})
    described = list(zip(call.terms.values(), schemas, adjoint, inverse, strict=True))
    product, view = call.tensor("out", shape, out, call.complex_type)
    _core.jones_multiply(call.context, described, view, output_schema, squeeze)
    call.wait_if_needed()
    return product


def jones_multiply(
    terms: Sequence[Array],
    schemas: Sequence[str | None] | None = None,
    output_schema: str = OUTPUT_SCHEMA,
    squeeze: bool = False,
    *,
    adjoint: Iterable[int] = (),
    inverse: Iterable[int] = (),
    device: str | None = None,
    out: Array | None = None,
) -> Array:
    """The product of 2 x 2 complex matrices, from left to right. Each term is the same along the axes that it lacks.

    Args:
        terms: Arrays, or xarray DataArrays. With one of those the result is one too.
        schemas: The names of each term's axes, such as "(time,ant,corr)", or None for a DataArray. `corr` of size 4 is
            a row-major matrix, and of size 2 a diagonal. Of size 1, or absent, it makes the term a scalar.
        output_schema: All the names, in the result's order. The last is `corr`, which has size 4.
        squeeze: Whether to drop the axes that no term has, which otherwise have size 1.
        adjoint: The positions of the terms to take the conjugate transpose of.
        inverse: The positions of the terms to take the inverse of. That of a singular matrix is NaN.
        device: "cuda" streams host data through a GPU.
        out: An array to write into, which may be one of the first 32 terms.
    """
    names = checked_schemas(terms, schemas)
    flags = chosen_terms("adjoint", adjoint, len(terms)), chosen_terms("inverse", inverse, len(terms))
    if device is None:
        product = _core.jones_shortcut(list(terms), names, *flags, output_schema, bool(squeeze), out)
        if product is not None:
            return product
    options = (names, output_schema, bool(squeeze), *flags, device, out)
    if not any(map(_is_labelled, terms)):
        return multiply_arrays(list(terms), *options)
    axes, coordinates = _axes(terms, names, output_schema, squeeze), _coordinates(terms)
    product = multiply_arrays([term.data if _is_labelled(term) else term for term in terms], *options)
    labelled = sys.modules["xarray"].DataArray(product, coordinates, tuple(axes))
    labelled.name = None  # It would take that of a Dask array's tasks.
    return labelled
