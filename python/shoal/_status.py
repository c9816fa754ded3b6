"""What became of each matrix, and the error for those that failed."""

import enum
import operator

import numpy as np
from numpy.typing import NDArray


class Status(enum.IntEnum):
    """The outcome for one matrix. Unless it is OK, that matrix's outputs hold NaN."""

    OK = 0
    NONFINITE = 1
    SINGULAR = 2
    NOT_POSITIVE_DEFINITE = 3
    NO_CONVERGENCE = 4
    COMPLEX_EIGENVALUE = 5


CAUSES = {
    Status.NONFINITE: "nonfinite (it holds a NaN or an infinity)",
    Status.SINGULAR: "singular",
    Status.NOT_POSITIVE_DEFINITE: "not positive definite",
    Status.NO_CONVERGENCE: "no convergence",
    Status.COMPLEX_EIGENVALUE: "complex eigenvalue",
}


class LinAlgError(np.linalg.LinAlgError):
    """Some matrices could not be solved, or the input is not a stack of square matrices.

    In the first case `count` of them failed, and the first, at `index` in the batch, failed with `status`.
    With Dask arrays those are the failures of one chunk, and `index` counts from the start of the whole batch.
    """

    count: int = 0
    index: tuple[int, ...] | None = None
    status: Status | None = None


def format_index(flat: int, batch_shape: tuple[int, ...]) -> str:
    """A matrix's place in the batch, as one would index it."""
    return _format(_unravel(flat, batch_shape))


def _format(index: tuple[int, ...]) -> str:
    return str(index[0] if len(index) == 1 else index)


def _unravel(flat: int, batch_shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(flat, batch_shape))


def failure(
    status: NDArray[np.int32], singular: str, plural: str, corner: tuple[int, ...] | None = None
) -> LinAlgError:
    """The error for a batch in which some status is not OK, or for a chunk that starts at `corner` of a batch."""
    first = int(np.argmax(status != Status.OK))
    count = int(np.count_nonzero(status))
    cause = Status(int(status.flat[first]))
    index, members, within = _unravel(first, status.shape), plural, ""
    if corner is not None:
        index, members, within = tuple(map(operator.add, corner, index)), f"{plural} in a chunk", " of the whole batch"
    if status.ndim == 0:
        error = LinAlgError(f"the {singular} failed: {CAUSES[cause]}")
    else:
        error = LinAlgError(
            f"{count} of {status.size} {members} failed, the first at index {_format(index)}{within}: "
            f"{CAUSES[cause]}; return_status=True gives the others' results"
        )
    error.count, error.index, error.status = count, index, cause
    return error
