"""Counts the matrices that failed, chunk by chunk, for the summary."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from shoal._status import CAUSES, Status, format_index

_LISTED = 10


class Failures:
    """How many matrices failed for each cause, and which were the first."""

    def __init__(self, batch_shape: tuple[int, ...]) -> None:
        self._batch_shape = batch_shape
        self._counts = Counter[Status]()
        self._first = defaultdict[Status, list[int]](list)

    @property
    def total(self) -> int:
        """For all causes."""
        return self._counts.total()

    def add(self, begin: int, status: NDArray[np.int32]) -> None:
        """Takes the statuses of the matrices from `begin` on."""
        for cause in map(Status, np.unique(status[status != Status.OK])):
            places = np.flatnonzero(status == cause)
            self._counts[cause] += len(places)
            self._first[cause] += (begin + places[: _LISTED - len(self._first[cause])]).tolist()

    def lines(self) -> list[str]:
        """One for each cause."""
        lines = []
        for cause, count in sorted(self._counts.items()):
            places = ", ".join(format_index(flat, self._batch_shape) for flat in self._first[cause])
            where = f" at index {places}{', ...' if count > _LISTED else ''}" if self._batch_shape else ""
            lines.append(f"{count} failed{where}: {CAUSES[cause]}")
        return lines
