"""Principal components of stacks of frames."""

import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from shoal import _core
from shoal._call import output_parts
from shoal._dispatch import dispatched
from shoal._eigh import EighResult
from shoal._frames import FrameCall, checked_band
from shoal._frameworks import Array


class PcaResult(NamedTuple):
    """For k components: `[..., k, H, W]`, `[..., k]` in ascending order, and the columns of `[..., F, k]`."""

    projection: Array
    eigenvalues: Array
    eigenvectors: Array


class _Analysis:
    """One call with its settings."""

    def __init__(self, call: FrameCall, launch: _core.PcaLaunch, begin: int, end: int, center: bool) -> None:
        begin, end = checked_band(begin, end, call.depth)
        self._call = call
        self._count = end - begin
        self._leading = (launch, call.view(call.frames), begin, end, bool(center))

    def _eigenpairs(
        self, given: Sequence[Any], first: int
    ) -> tuple[EighResult, tuple[_core.View, _core.View, _core.View]]:
        call = self._call
        values = call.output(f"out[{first}]", (self._count,), given[first], "float64")
        vectors = call.output(f"out[{first + 1}]", (call.depth, self._count), given[first + 1], call.moment_type)
        return EighResult(values.value, vectors.value), (call.view(values), call.view(vectors), call.status_view())

    def pca(self, out: Sequence[Array | None] | None, return_status: bool) -> Any:
        given = output_parts(out, *PcaResult._fields)
        pairs, views = self._eigenpairs(given, 1)
        projection = self._call.write_frames(
            "out[0]", self._count, given[0], lambda view: _core.pca(*self._leading, view, *views)
        )
        return self._call.finish(PcaResult(projection, *pairs), return_status)

    def components(self, out: Sequence[Array | None] | None, return_status: bool) -> Any:
        pairs, views = self._eigenpairs(output_parts(out, *EighResult._fields), 0)
        _core.pca(*self._leading, None, *views)
        return self._call.finish(pairs, return_status)

    def filter(self, out: Array | None, return_status: bool) -> Any:
        call = self._call
        filtered = call.write_frames(
            "out", call.depth, out, lambda view: _core.pca_filter(*self._leading, view, call.status_view())
        )
        return call.finish(filtered, return_status)


@dispatched
def pca(
    frames: Array,
    begin: int,
    end: int,
    *,
    center: bool = False,
    device: str | None = None,
    out: Sequence[Array | None] | None = None,
    return_status: bool = False,
) -> Any:
    """The principal components of each stack: with its frames as the rows of X, `X X^H = V diag(w) V^H`.

    Returns a `PcaResult` of `V^H X`, w and V. The last two are in double precision. The projection has the type of the
    frames, or float32 for integers.

    Args:
        frames: `[..., F, H, W]`, with any strides. uint8, int16, uint16 and floating point are read as they lie.
        begin: The first component to keep, counted from the weakest. The strongest K begin at `F - K`.
        end: One beyond the last.
        center: First subtract each frame's own mean.
        device: As in `eigh`.
        out: `(projection, eigenvalues, eigenvectors)` to write into; each may be None.
        return_status: As in `eigh`, with a `Status` for each stack.
    """
    call = FrameCall(frames, device)
    return _Analysis(call, _core.PcaLaunch(call.context), begin, end, center).pca(out, return_status)


@dispatched
def pca_filter(
    frames: Array,
    begin: int,
    end: int,
    *,
    center: bool = False,
    device: str | None = None,
    out: Array | None = None,
    return_status: bool = False,
) -> Array:
    """`V V^H X`: the frames, rebuilt from that band of `pca` alone. Means are not put back."""
    call = FrameCall(frames, device)
    return _Analysis(call, _core.PcaLaunch(call.context), begin, end, center).filter(out, return_status)


class PcaPlan:
    """`pca` made ready for frames of the shape, type and device of `like`, or for fewer such stacks.

    A call runs on the framework's current stream. With `out` and `return_status=True` it makes nothing but its status
    array, and does not wait. `band` and `center` may be changed between calls. The plan has one workspace, so work on
    different streams must be ordered, or have a plan each.
    """

    @dispatched
    def __init__(self, like: Array, begin: int, end: int, *, center: bool = False, device: str | None = None) -> None:
        call = FrameCall(like, device)
        frames = call.frames
        self._shape = frames.shape
        self._device = device
        self.band = (begin, end)
        self.center = center
        shape = _core.FrameShape(_core.ElementType[call.pixel_type], math.prod(frames.batch_shape), *frames.item_shape)
        self._context = call.context  # It keeps alive the times that the plan adds to.
        self._plan = _core.PcaPlan(call.context, shape)
        self._workspace = frames.framework.empty((self._plan.workspace_bytes,), "uint8", frames.arrays[0])
        self._export = frames.framework.export
        self._lock = threading.Lock()

    @classmethod
    def from_json(cls, like: Array, settings: str, *, center: bool = False, device: str | None = None) -> "PcaPlan":
        """Takes the band from a text such as `{"begin": 0, "end": 30}`, which must have both keys and no other."""
        return cls(like, *_core.band_from_json(settings), center=center, device=device)

    @property
    def band(self) -> tuple[int, int]:
        """`(begin, end)`."""
        return self._band

    @band.setter
    def band(self, band: tuple[int, int]) -> None:
        self._band = checked_band(*band, self._shape[-3])

    @property
    def output_shape(self) -> tuple[int, ...]:
        """That of the projection."""
        return (*self._shape[:-3], self._band[1] - self._band[0], *self._shape[-2:])

    @property
    def capturable(self) -> bool:
        """Whether a call may be captured in a CUDA graph."""
        return self._plan.capturable

    @dispatched
    def _analysis(self, frames: Array) -> _Analysis:
        call = FrameCall(frames, self._device)
        launch = _core.PcaLaunch(call.context, self._plan, self._export(self._workspace))
        return _Analysis(call, launch, *self._band, self.center)

    def pca(self, frames: Array, *, out: Sequence[Array | None] | None = None, return_status: bool = False) -> Any:
        """As `shoal.pca`."""
        with self._lock:
            return self._analysis(frames).pca(out, return_status)

    def filter(self, frames: Array, *, out: Array | None = None, return_status: bool = False) -> Array:
        """As `shoal.pca_filter`."""
        with self._lock:
            return self._analysis(frames).filter(out, return_status)

    def components(
        self, frames: Array, *, out: Sequence[Array | None] | None = None, return_status: bool = False
    ) -> Any:
        """The eigenvalues and eigenvectors alone, as an `EighResult`. It reads the frames once."""
        with self._lock:
            return self._analysis(frames).components(out, return_status)
