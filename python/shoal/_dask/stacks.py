"""Stacks of matrices or of frames, whose leading axes broadcast and whose members fail one by one."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np

from shoal._arguments import Shape
from shoal._call import common_batch
from shoal._dask.grid import Axes, Grid, edges, part
from shoal._frameworks import Array
from shoal._status import failure


class Stacks(Grid):
    """A grid over the batch, and over those axes of the members that `item_axes` names."""

    def __init__(self, arrays: Mapping[str, Array], item_axes: Mapping[str, Axes]) -> None:
        batches = {name: array.shape[: max(array.ndim - len(item_axes[name]), 0)] for name, array in arrays.items()}
        self.batch_shape = common_batch(batches)
        self.batch_axes = [f"batch {number}" for number in range(len(self.batch_shape))]
        operands = {}
        for name, array in arrays.items():
            own = enumerate(batches[name], len(self.batch_shape) - len(batches[name]))
            axes = [self.batch_axes[number] if size == self.batch_shape[number] else None for number, size in own]
            operands[name] = array, [*axes, *item_axes[name]][: array.ndim]
        super().__init__(operands)


def members(result: Any) -> tuple[Any, ...]:
    """The arrays of a function's result, be it one or a named tuple."""
    return tuple(result) if isinstance(result, tuple) else (result,)


def like(model: Any, arrays: Sequence[da.Array]) -> Any:
    """The inverse of `members`."""
    return type(model)(*arrays) if isinstance(model, tuple) else arrays[0]


def _raise_failures(
    starts: Sequence[Sequence[int]], nouns: tuple[str, str], results: Sequence[Any], block_id: Shape = ()
) -> Sequence[Any]:
    if results[-1].any():
        is_whole = all(len(places) == 2 for places in starts)
        corner = None if is_whole else tuple(places[number] for places, number in zip(starts, block_id, strict=True))
        raise failure(results[-1], *nouns, corner)
    return results


def screened(cells: da.Array, nouns: tuple[str, str]) -> da.Array:
    """Cells whose tuples end in a status, each of which raises for its own failures.

    To count those of the whole batch, every chunk would have to wait in memory for all the others.
    """
    task = functools.partial(_raise_failures, tuple(map(edges, cells.chunks)), nouns)
    checked: da.Array = cells.map_blocks(task, token="shoal-check", meta=cells._meta)
    return checked


def status_of(cells: da.Array) -> da.Array:
    """Of cells whose tuples end in one."""
    return part(cells, -1, (), np.int32)
