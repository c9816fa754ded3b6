"""The steps of `pca` on their own, for a stack that comes in tiles of pixels."""

import operator
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from shoal import _core
from shoal._arguments import Argument
from shoal._dispatch import dispatched
from shoal._eigh import EighResult, eigh
from shoal._frames import FrameCall, checked_band, moment_type, pixel_type
from shoal._frameworks import Array

Sums = tuple[int, NDArray[Any], NDArray[Any]]


def _views(matrix: ArrayLike, means: ArrayLike) -> tuple[_core.View, _core.View]:
    return Argument("matrix", matrix, 2).view(()), Argument("means", means, 1).view(())


class GramAccumulator:
    """`X X^H` of one stack that is too large for memory, or lies on several machines. It can be pickled.

    Of `dtype` it matters only whether it is complex. With `center`, each frame's mean over all tiles is subtracted.
    """

    def __init__(self, depth: int, dtype: DTypeLike = float, *, center: bool = False) -> None:
        self._depth = operator.index(depth)
        self._type_name = moment_type(pixel_type(np.dtype(dtype).name))
        self._center = bool(center)
        self._sums = _core.GramAccumulator(_core.ElementType[self._type_name], self._depth, self._center)
        self._lock = threading.Lock()

    @dispatched
    def add(self, tiles: Array, *, device: str | None = None) -> None:
        """Takes `[..., F, h, w]`: some pixels of every frame, in one tile or several. It waits for the GPU.

        A Dask array is computed at once, chunk by chunk.
        """
        call = FrameCall(tiles, device)
        with self._lock:
            self._sums.add(call.context, call.view(call.frames))

    def merge(self, other: "GramAccumulator") -> None:
        """Takes in the pixels that another has seen."""
        if other._center != self._center:
            raise ValueError("one accumulator centres its frames and the other does not")
        self._merge_sums(*other._copy_sums())

    @property
    def pixels(self) -> int:
        """Of one frame, so far."""
        return self._sums.pixels

    @property
    def matrix(self) -> NDArray[Any]:
        """A copy of the Gram matrix."""
        return self._copy_sums()[1]

    @property
    def means(self) -> NDArray[Any]:
        """A copy of the frames' means, which are zero without `center`."""
        return self._copy_sums()[2]

    def components(self, begin: int, end: int) -> EighResult:
        """The eigenvalues and eigenvectors that `pca` would find, for `project_frames` and `filter_frames`."""
        return eigh(self.matrix, subset=checked_band(begin, end, self._depth))

    def _copy_sums(self) -> Sums:
        matrix, means = np.empty((self._depth, self._depth), self._type_name), np.empty(self._depth, self._type_name)
        with self._lock:
            self._sums.copy_to(*_views(matrix, means))
            return self.pixels, matrix, means

    def _merge_sums(self, pixels: int, matrix: NDArray[Any], means: NDArray[Any]) -> None:
        with self._lock:
            self._sums.merge(pixels, *_views(matrix, means))

    def __sizeof__(self) -> int:
        # Dask decides by this what to move between workers, and what to spill.
        return super().__sizeof__() + self._depth * (self._depth + 1) * np.dtype(self._type_name).itemsize

    def __getstate__(self) -> tuple[bool, Sums]:
        return self._center, self._copy_sums()

    def __setstate__(self, state: tuple[bool, Sums]) -> None:
        center, (pixels, matrix, means) = state
        GramAccumulator.__init__(self, len(matrix), matrix.dtype, center=center)
        self._merge_sums(pixels, matrix, means)


def _apply(
    frames: Array, vectors: Array, means: Array | None, device: str | None, out: Array | None, rebuild: bool
) -> Array:
    call = FrameCall(frames, device)
    columns = Argument("vectors", vectors, 2)
    if len(columns.item_shape) < 2:
        raise ValueError(f"vectors has shape {columns.shape}, expected (..., {call.depth}, components)")

    def view(argument: Argument) -> _core.View:
        if moment_type(*argument.type_names()) == "complex128" != call.moment_type:
            raise TypeError(f"{argument.name} is complex, expected real numbers for real frames")
        call.take(argument, call.moment_type)
        return call.view(argument)

    inputs = (call.view(call.frames), view(columns), None if means is None else view(Argument("means", means, 1)))
    result = call.write_frames(
        "out",
        call.depth if rebuild else columns.item_shape[1],
        out,
        lambda output: _core.project_frames(_core.PcaLaunch(call.context), *inputs, output, rebuild),
    )
    call.wait_if_needed()
    return result


@dispatched
def project_frames(
    frames: Array, vectors: Array, means: Array | None = None, *, device: str | None = None, out: Array | None = None
) -> Array:
    """`V^H X` for `vectors` `[..., F, k]`, after subtracting `means` `[..., F]` if it is given. NaN is let through."""
    return _apply(frames, vectors, means, device, out, False)


@dispatched
def filter_frames(
    frames: Array, vectors: Array, means: Array | None = None, *, device: str | None = None, out: Array | None = None
) -> Array:
    """Likewise `V V^H X`."""
    return _apply(frames, vectors, means, device, out, True)
