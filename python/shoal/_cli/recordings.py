"""Recordings of frames in .holo, .npy and TIFF files, read some frames at a time."""

import contextlib
import dataclasses
import functools
import logging
import math
import os
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal._cli.errors import CommandError, about
from shoal._cli.tiff import described_stack, frame_pages

_PIECE_BYTES = 2 << 20
_MAPPED_BYTES = 16 << 20
_HOLO_HEADER = struct.Struct("<4sHHIIIQBB34x")
_HOLO_VERSIONS = (*range(8), 66)
_HOLO_MOMENTS = (7, 2)  # A version and a kind of data.


@dataclasses.dataclass
class Recording:
    """`read(first, frames)` fills a contiguous `[count, H, W]` array of `dtype` with the frames from `first` on."""

    shape: tuple[int, ...]
    """`[..., frames, H, W]`. Frames are counted through the leading axes."""
    dtype: np.dtype[Any]
    read: Callable[[int, NDArray[Any]], None]


@contextlib.contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    """Checks that the file holds all that it promises. The kind of file is told by its name."""
    openers = {".holo": _open_holo, ".npy": _open_npy, ".tif": _open_tiff, ".tiff": _open_tiff}
    with contextlib.ExitStack() as resources:
        with about(path):
            path.stat()
            if path.suffix.lower() not in openers:
                raise ValueError(f"expected a file name ending in {', '.join(openers)}")
            recording = openers[path.suffix.lower()](path, resources)
            if len(recording.shape) < 3 or 0 in recording.shape[-2:]:
                raise ValueError(f"the array has shape {recording.shape}, expected (frames, height, width) with pixels")
        yield recording


def _open_raw(
    path: Path, resources: contextlib.ExitStack, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Recording:
    """Frames with no gaps. One thread cannot copy them out of the file cache as fast as a camera writes them."""
    file = resources.enter_context(path.open("rb", buffering=0))
    readers = resources.enter_context(ThreadPoolExecutor(min(os.cpu_count() or 1, 16)))
    frame_bytes = math.prod(shape[-2:]) * dtype.itemsize
    promised, held = math.prod(shape) * dtype.itemsize, path.stat().st_size - offset
    if held < promised:
        raise ValueError(
            f"truncated: the header promises {math.prod(shape[:-2])} frames in {promised} bytes, but there are {held}"
        )

    def read_piece(position: int, pixels: NDArray[Any], start: int) -> None:
        piece = pixels[start : start + _PIECE_BYTES // dtype.itemsize]
        if os.preadv(file.fileno(), [piece.view(np.uint8).data], position + start * dtype.itemsize) < piece.nbytes:
            raise ValueError("truncated while it was being read")
        if not dtype.isnative:
            piece.byteswap(inplace=True)

    def read(first: int, frames: NDArray[Any]) -> None:
        task = functools.partial(read_piece, offset + first * frame_bytes, frames.reshape(-1))
        list(readers.map(task, range(0, frames.size, _PIECE_BYTES // dtype.itemsize)))

    return Recording(shape, dtype.newbyteorder("="), read)


def _open_holo(path: Path, resources: contextlib.ExitStack) -> Recording:
    """The footer has the settings of other programs, and is not read."""
    with path.open("rb") as file:
        header = file.read(_HOLO_HEADER.size)
    if not header.startswith(b"HOLO"):
        raise ValueError("not a .holo file: it does not begin with HOLO")
    if len(header) < _HOLO_HEADER.size:
        raise ValueError(f"truncated: the header has {len(header)} of its {_HOLO_HEADER.size} bytes")
    _, version, bits, width, height, count, total, order, kind = _HOLO_HEADER.unpack(header)
    if version not in _HOLO_VERSIONS:
        raise ValueError(f"the version is {version}, expected 0 to 7, or 66")
    if (version, kind) == _HOLO_MOMENTS:
        raise ValueError("it holds moments, with three planes to an image; expected frames")
    if bits not in (8, 16):
        raise ValueError(f"it has {bits} bits per pixel, expected 8 or 16")
    if order not in (0, 1):
        raise ValueError(f"the byte order is {order}, expected 0 or 1")
    dtype = np.dtype(f"{'<>'[order]}u{bits // 8}")
    recording = _open_raw(path, resources, _HOLO_HEADER.size, (count, height, width), dtype)
    if total != (needed := count * height * width * dtype.itemsize):
        raise ValueError(
            f"the header promises {total} bytes of frames, but {count} of {width} x {height} take {needed}"
        )
    return recording


def _open_npy(path: Path, resources: contextlib.ExitStack) -> Recording:
    load = functools.partial(np.lib.format.open_memmap, path, mode="r")
    with about(path, "not a whole .npy array of numbers: "):
        array = load()
    shape = array.shape
    if array.flags.c_contiguous:
        return _open_raw(path, resources, array.offset, shape, array.dtype)
    step = max(1, _MAPPED_BYTES * shape[-1] // array.nbytes)

    def read(first: int, frames: NDArray[Any]) -> None:
        # In Fortran order a frame is spread over the whole file. Mapping it anew keeps pages from piling up.
        places = np.unravel_index(np.arange(first, first + len(frames)), shape[:-2])
        for column in range(0, shape[-1], step):
            frames[..., column : column + step] = load()[..., column : column + step][places]

    return Recording(shape, array.dtype.newbyteorder("="), read)


def _open_tiff(path: Path, resources: contextlib.ExitStack) -> Recording:
    import tifffile  # Slow to import, and needed only here.

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # What matters is found and reported below.
    try:
        tiff = resources.enter_context(tifffile.TiffFile(path))
        numbers = frame_pages(tiff)
    except struct.error as error:
        raise CommandError(f"{path}: truncated within the header of a page") from error
    first = tiff.pages[numbers[0]].aspage()
    dtype, frame_shape = np.dtype(first.dtype), (first.shape[0], first.shape[1])
    stack = described_stack(tiff, frame_shape)
    # ImageJ beyond 4 GB, and tifffile on request, describe only the first page. The others follow it without a gap.
    if len(numbers) == 1 and first.is_final:
        shape = (*(stack or (1,)), *frame_shape)
        return _open_raw(path, resources, first.dataoffsets[0], shape, dtype.newbyteorder(tiff.byteorder))

    def read(start: int, frames: NDArray[Any]) -> None:
        for place, frame in enumerate(frames, start):
            frame[...] = tiff.pages[numbers[place]].asarray()

    is_whole = stack and math.prod(stack) == len(numbers)  # Each call of a writer may have added a description.
    return Recording((*(stack if is_whole else (len(numbers),)), *frame_shape), dtype, read)
