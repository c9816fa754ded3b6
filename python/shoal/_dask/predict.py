"""Visibilities in blocks of rows and channels, each a sum over chunks of sources."""

# mypy: allow-untyped-calls

import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize

from shoal import _core
from shoal._arguments import Shape
from shoal._dask.arguments import Function, Placement, checked_array, stand_in
from shoal._dask.grid import Grid, Layer, cells_of, edges, merge_in_pairs, part
from shoal._dask.rows import INDICES, Extents, Rows, check_indices, match_times, prepare_rows
from shoal._frameworks import Array
from shoal._predict import TERMS, checked_indices, extra_types, given_terms, predict_vis
from shoal._tensors import TensorCall

# Up to the correlations. Any row may name any antenna, so that axis is whole.
_AXES: dict[str, Sequence[str | None]] = {
    **dict.fromkeys(INDICES, ("row",)),
    **dict.fromkeys(("dde1_jones", "dde2_jones"), ("source", "time", None, "chan")),
    "source_coh": ("source", "row", "chan"),
    **dict.fromkeys(("die1_jones", "die2_jones"), ("time", None, "chan")),
    **dict.fromkeys(("base_vis", "flags", "observed", "weights"), ("row", "chan")),
}

# Blocks of rows that are kept in step may still run about this many tasks at once, for each chunk of channels.
_TASKS_IN_STEP = 16


def _checked_indices(name: str, given: Any) -> Array:
    if not isinstance(given, da.Array):
        return checked_indices(name, given)
    array = checked_array(name, given)
    checked_indices(name, stand_in((1,) if array.ndim == 1 and array.size else array.shape, array.dtype))
    return array.astype(np.int64)


def _vis_layout(rows: int, arrays: Mapping[str, Array]) -> tuple[Shape, str]:
    """The shape and type of V, after the library's own checks."""
    call = TensorCall(None, {name: stand_in((), arrays[name].dtype) for name in TERMS if name in arrays})
    types = dict.fromkeys(TERMS, call.complex_type) | extra_types(call)
    views: list[_core.TensorView | None] = []
    for name, dtype in types.items():
        if name in arrays:
            call.extra(name, stand_in((), arrays[name].dtype), dtype)
        views.append(_core.TensorView(name, stand_in(arrays[name].shape, dtype)) if name in arrays else None)
    return tuple(_core.predict_shape(rows, views)), call.complex_type


def _predict_block(
    placement: Placement, dtype: str, names: Sequence[str], rows: Rows, chunks: Sequence[Array], *_: None
) -> Any:
    arrays = {}
    for name, chunk in zip(names, chunks, strict=True):
        if "time" in _AXES[name]:
            chunk = chunk[:, rows.times] if "source" in _AXES[name] else chunk[rows.times]
        # The most precise of all terms settles the type, and it may not be among these.
        arrays[name] = chunk.astype(dtype, copy=False) if name in TERMS else chunk
    return placement.run(predict_vis, *rows.indices, **arrays)


def _add(first: Array, second: Array) -> Array:
    unused = np.zeros(len(first), np.int64)
    return predict_vis(unused, unused, unused, base_vis=first, source_coh=second[None])


def _as_one_source(total: Array) -> Array:
    return total[None]


def _as_cell(result: Any) -> tuple[Array, ...]:
    """V, and chi squared with an axis each for rows and channels."""
    return (result[0], np.reshape(result[1], (1, 1))) if isinstance(result, tuple) else (result,)


def _nothing(*_: Any) -> None:
    """A task that only tells that others are done."""


class _Graph:
    """The tasks of one prediction. Blocks of rows and channels are numbered r and c, and chunks of sources s."""

    def __init__(self, grid: Grid, time_chunk_of: Sequence[int], block_task: Function, token: str) -> None:
        self._grid, self._time_chunk_of, self._block_task, self._token = grid, time_chunk_of, block_task, token
        self.inputs = {name: grid.cut(name) for name in grid.operands}
        self.name = self._key("predict_vis")[0]
        self.layer: Layer = {}

    def _key(self, step: str, *numbers: int) -> tuple[Any, ...]:
        return f"shoal-{step}-{self._token}", *numbers

    def _chunk(self, name: str, r: int, c: int = 0, s: int = 0) -> tuple[Any, ...]:
        place = {"row": r, "time": self._time_chunk_of[r], "chan": c, "source": s, None: 0}
        return self.inputs[name].name, *(place[axis] for axis in self._grid.operands[name][1])

    def _predict(self, r: int, chunks: Mapping[str, Any], *after: Any) -> tuple[Any, ...]:
        return functools.partial(self._block_task, tuple(chunks)), self._key("rows", r), list(chunks.values()), *after

    def add_rows(self, extents: Extents | None, origin: int | da.Array) -> None:
        """Checks the indices once for all sources and channels."""
        if isinstance(origin, da.Array):
            self.inputs["origin"] = origin
        first_rows, first_times = edges(self._grid.chunks["row"]), edges(self._grid.chunks.get("time", ()))
        for r, t in enumerate(self._time_chunk_of):
            self.layer[self._key("rows", r)] = (
                functools.partial(prepare_rows, extents, first_rows[r], first_times[t]),
                (origin.name,) if isinstance(origin, da.Array) else origin,
                *(self._chunk(name, r) for name in INDICES),
            )

    def _add_sums(self, names: Sequence[str], group: Sequence[int], c: int) -> list[Any]:
        """The sum over sources for each block of rows in the group. Chunks of sources are summed in pairs.

        Dask would finish one block before it starts the next, and meanwhile keep every chunk of E that they share.
        So such blocks go in step: they have a few running sums each, and a chunk waits until all are done with the
        one before it in its sum.
        """
        count = len(self._grid.chunks["source"])
        sums = count if len(group) == 1 else max(2, math.ceil(_TASKS_IN_STEP / len(group)))
        for s in range(count):
            for r in group:
                chunks, after = {name: self._chunk(name, r, c, s) for name in names}, []
                if s >= sums:
                    chunks["base_vis"] = self._key("sources", r, c, s - sums)
                    after.append(self._key("step", group[0], c, s - sums))
                self.layer[self._key("sources", r, c, s)] = self._predict(r, chunks, *after)
            if s + sums < count:
                # Waiting for the sums themselves would send them all to one worker.
                done = {self._key("done", r, c, s): (_nothing, self._key("sources", r, c, s)) for r in group}
                self.layer.update(done)
                self.layer[self._key("step", group[0], c, s)] = (_nothing, list(done))
        last = range(max(count - sums, 0), count)
        return [
            merge_in_pairs(self.layer, self._key("add", r, c), [self._key("sources", r, c, s) for s in last], _add)
            for r in group
        ]

    def add_blocks(self, group: Sequence[int], c: int) -> None:
        """Blocks of rows that share chunks of E, or one that shares none."""
        names = [name for name in self._grid.operands if name not in INDICES]
        sums = {}
        if len(self._grid.chunks.get("source", ())) > 1:
            of_sources = [name for name in names if "source" in _AXES[name]]
            names = [name for name in names if name not in of_sources]
            sums = dict(zip(group, self._add_sums(of_sources, group, c), strict=True))
        for r in group:
            chunks = {name: self._chunk(name, r, c) for name in names}
            if sums:
                chunks["source_coh"] = (_as_one_source, sums[r])
            self.layer[self.name, r, c] = (_as_cell, self._predict(r, chunks))


def _extents(arrays: Mapping[str, Array]) -> Extents | None:
    for name, first in (("dde1_jones", 1), ("die1_jones", 0)):
        if name in arrays:
            return Extents(name, *arrays[name].shape[first : first + 2])
    return None


def _grid(arrays: Mapping[str, Array], cut_times: bool) -> Grid:
    operands = {}
    for name, array in arrays.items():
        axes = [None if axis == "time" and not cut_times else axis for axis in _AXES[name]]
        operands[name] = array, axes + [None] * (array.ndim - len(axes))
    return Grid(operands)


def _groups(arrays: Mapping[str, Array], time_chunk_of: Sequence[int]) -> list[list[int]]:
    """Of the blocks of rows that wait for the same chunks of E."""
    is_lazy = any(isinstance(arrays.get(name), da.Array) for name in ("dde1_jones", "dde2_jones"))
    groups = defaultdict(list)
    for r, t in enumerate(time_chunk_of):
        groups[t if is_lazy else r].append(r)
    return list(groups.values())


def predict(_: Function, arguments: dict[str, Any]) -> Any:
    """`predict_vis`."""
    placement = Placement(arguments.pop("device"))
    given_terms([arguments[name] for name in TERMS])
    indices = {name: _checked_indices(name, arguments.pop(name)) for name in INDICES}
    arrays = {name: checked_array(name, value) for name, value in arguments.items() if value is not None}
    rows, first, second = map(len, indices.values())
    shape, dtype = _vis_layout(rows, arrays)
    if not rows == first == second:
        raise ValueError(
            f'time_index, antenna1 and antenna2 have sizes {rows}, {first} and {second} along "row", expected one size'
        )

    times, extents = indices["time_index"], _extents(arrays)
    knows_times = False
    origin: Any = 0
    if extents is not None and rows > 0:
        knows_times = isinstance(times, np.ndarray)
        known = {name: values for name, values in indices.items() if isinstance(values, np.ndarray)}
        origin = int(times.min()) if knows_times else 0
        check_indices(extents, known, origin)
    # Which times a chunk of rows needs is in the data. Unless that is at hand, it must be given all of them.
    grid = _grid(indices | arrays, knows_times)
    time_chunk_of: Sequence[int] = [0] * len(grid.chunks["row"])
    if knows_times:
        grid.chunks["time"], time_chunk_of = match_times(times - origin, grid.chunks["row"], grid.chunks["time"])
    elif extents is not None and rows > 0:
        origin = grid.cut("time_index").min()

    block_task = functools.partial(_predict_block, placement, dtype)
    graph = _Graph(grid, time_chunk_of, block_task, tokenize(placement, indices, arrays, grid.chunks))
    graph.add_rows(extents, origin)
    for group in _groups(arrays, time_chunk_of):
        for c in range(len(grid.chunks["chan"])):
            graph.add_blocks(group, c)
    inputs, blocks = list(graph.inputs.values()), (grid.chunks["row"], grid.chunks["chan"])
    vis = part(cells_of(graph.name, graph.layer, inputs, blocks), 0, shape[2:], dtype)
    if "observed" not in arrays:
        return vis
    cells = cells_of(graph.name, graph.layer, inputs, [(1,) * len(sizes) for sizes in blocks])
    return vis, part(cells, 1, (), np.float64).sum()
