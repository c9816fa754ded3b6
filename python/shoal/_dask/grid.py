"""Arrays that are cut alike along the axes that they share, and tasks on their chunks."""

# mypy: allow-untyped-calls

import functools
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes
from numpy.typing import DTypeLike

from shoal._dask.arguments import Function
from shoal._frameworks import Array

Axes: TypeAlias = Sequence[str | None]
"""A name for each axis that may be cut, and None for each that a task needs whole."""

Sizes: TypeAlias = tuple[int, ...]
Layer: TypeAlias = dict[Any, Any]


def edges(sizes: Iterable[int]) -> list[int]:
    """Where each chunk starts, and where the last ends."""
    return [0, *itertools.accumulate(sizes)]


def sizes_between(cuts: Iterable[int]) -> Sizes:
    """The inverse of `edges`, in any order. No chunk is empty unless the axis is."""
    return tuple(end - begin for begin, end in itertools.pairwise(sorted({0, *cuts}))) or (0,)


def _affordable_chunks(array: da.Array, axes: Axes) -> Sequence[Sizes]:
    """The array's own, unless making some axes whole would swell them beyond what Dask aims for."""
    limit = max(parse_bytes(dask.config.get("array.chunk-size")), math.prod(array.chunksize) * array.itemsize)
    swollen = [size if axis else whole for axis, size, whole in zip(axes, array.chunksize, array.shape, strict=True)]
    if math.prod(swollen) * array.itemsize <= limit:
        return array.chunks  # type: ignore[no-any-return]
    wanted = tuple("auto" if axis else -1 for axis in axes)
    return normalize_chunks(wanted, array.shape, limit, array.dtype, tuple(swollen))  # type: ignore[no-any-return]


def _call_on_chunks(function: Function, names: Sequence[str], *chunks: Any) -> Any:
    def bare(chunk: Any) -> Any:
        return bare(chunk[0]) if isinstance(chunk, list) else chunk  # Dask wraps it in a list for each whole axis.

    return function(**dict(zip(names, map(bare, chunks), strict=True)))


class Grid:
    """Dask and NumPy arrays by name. `chunks` cuts each named axis wherever one of the Dask arrays is cut."""

    def __init__(self, operands: Mapping[str, tuple[Array, Axes]]) -> None:
        self.operands = dict(operands)
        cuts: dict[str, set[int]] = {}
        for array, axes in operands.values():
            chunks = _affordable_chunks(array, axes) if isinstance(array, da.Array) else [(n,) for n in array.shape]
            for axis, sizes in zip(axes, chunks, strict=True):
                if axis:
                    cuts.setdefault(axis, set()).update(edges(sizes))
        self.chunks = {axis: sizes_between(places) for axis, places in cuts.items()}

    def cut(self, name: str) -> da.Array:
        """That operand in the grid's chunks."""
        array, axes = self.operands[name]
        chunks = tuple(self.chunks[axis] if axis else (size,) for axis, size in zip(axes, array.shape, strict=True))
        if array.size == 0:  # Dask leaves such an array's chunks as they are.
            array = np.empty(array.shape, array.dtype)
        cut: da.Array = array.rechunk(chunks) if isinstance(array, da.Array) else da.from_array(array, chunks)
        return cut

    def map(self, label: str, function: Function, axes: Sequence[str], dtype: DTypeLike = object) -> da.Array:
        """A task for each cell along those axes, which calls the function with the operands' chunks by name.

        With the type `object`, each chunk of the result is whatever the function returns.
        """
        pairs: list[Any] = []
        for name, (_, own) in self.operands.items():
            pairs += [self.cut(name), tuple(axis or f"({name} {number})" for number, axis in enumerate(own))]
        task = functools.partial(_call_on_chunks, function, tuple(self.operands))
        new_axes = {axis: self.chunks[axis] for axis in axes if not any(axis in own for own in pairs[1::2])}
        meta = np.empty((0,) * len(axes), dtype)
        cells: da.Array = da.blockwise(
            task, tuple(axes), *pairs, token=f"shoal-{label}", new_axes=new_axes, align_arrays=False, meta=meta
        )
        return cells


def _pick(number: int, dtype: DTypeLike, results: Sequence[Any]) -> Any:
    return np.asarray(results[number], dtype)


def part(cells: da.Array, number: int, item_shape: Sizes, dtype: DTypeLike) -> da.Array:
    """Of cells that each hold a tuple, one member, which has those further axes."""
    axes = tuple(range(cells.ndim + len(item_shape)))
    array: da.Array = da.blockwise(
        functools.partial(_pick, number, dtype),
        axes,
        cells,
        axes[: cells.ndim],
        token="shoal-result",
        new_axes=dict(zip(axes[cells.ndim :], item_shape, strict=True)),
        meta=np.empty((0,) * len(axes), dtype),
    )
    return array


def merge_in_pairs(layer: Layer, prefix: tuple[Hashable, ...], keys: Sequence[Any], merge: Function) -> Any:
    """Adds a tree of tasks, and gives its root. The order is fixed, so the scheduler has no say in the rounding."""
    for level in itertools.count():
        if len(keys) == 1:
            break
        merged = [(*prefix, level, number) for number in range(len(keys) // 2)]
        layer.update({key: (merge, keys[2 * number], keys[2 * number + 1]) for number, key in enumerate(merged)})
        keys = [*merged, *keys[2 * len(merged) :]]
    return keys[0]


def cells_of(name: str, layer: Layer, inputs: Sequence[Array], chunks: Sequence[Sizes]) -> da.Array:
    """As `Grid.map` gives them, from tasks that are written out."""
    graph = HighLevelGraph.from_collections(name, layer, inputs)
    return da.Array(graph, name, tuple(chunks), meta=np.empty((0,) * len(chunks), object))
