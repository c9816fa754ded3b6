"""The indices of a prediction's rows: their checks, and the times that a chunk of rows needs."""

import bisect
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shoal._dask.grid import Sizes, edges, sizes_between
from shoal._frameworks import Array

INDICES = ("time_index", "antenna1", "antenna2")


class Extents(NamedTuple):
    """The numbers of times and antennas, and the first term that has them."""

    owner: str
    times: int
    antennas: int


class Rows(NamedTuple):
    """A chunk's indices, and its times within its chunk of the terms."""

    indices: tuple[NDArray[np.int64], ...]
    times: slice


def check_indices(extents: Extents, indices: Mapping[str, Array], origin: int, first_row: int = 0) -> None:
    """As the library does, which would count rows and times from the start of a chunk."""
    for name, values in indices.items():
        axis, size, start = ("time", extents.times, origin) if name == "time_index" else ("ant", extents.antennas, 0)
        outside = (values < start) | (values >= start + size)
        if outside.any():
            row = int(outside.argmax())
            raise ValueError(
                f"{name}[{first_row + row}] is {values[row]}, "
                f'but {extents.owner} has size {size} along "{axis}", from index {start} on'
            )


def prepare_rows(extents: Extents | None, first_row: int, first_time: int, origin: int, *given: Array) -> Rows:
    """`origin` is the least time index of all rows, and `first_time` is where the chunk of the terms starts."""
    indices = tuple(np.asarray(values, np.int64) for values in given)
    if extents is None or len(indices[0]) == 0:
        return Rows(indices, slice(None))
    check_indices(extents, dict(zip(INDICES, indices, strict=True)), int(origin), first_row)
    # A call counts times from the least of its own rows, so its terms must start there.
    offset = int(origin) + first_time
    return Rows(indices, slice(int(indices[0].min()) - offset, int(indices[0].max()) - offset + 1))


def match_times(times: NDArray[np.int64], row_sizes: Sizes, time_sizes: Sizes) -> tuple[Sizes, Sequence[int]]:
    """Chunks of times, joined until no chunk of rows needs two, and the one that each needs. `times` count from 0."""
    spans = [(times[begin:end].min(), times[begin:end].max()) for begin, end in itertools.pairwise(edges(row_sizes))]
    cuts = np.array(edges(time_sizes))
    for least, greatest in spans:
        cuts = cuts[(cuts <= least) | (cuts > greatest)]
    kept = cuts.tolist()
    return sizes_between(kept), [bisect.bisect_right(kept, least) - 1 for least, _ in spans]
