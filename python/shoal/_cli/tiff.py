"""Which pages of a TIFF file are its frames."""

import math
import struct
from typing import Any

_AXIS_NAMES = {"C": "channels", "Z": "slices"}


def frame_pages(tiff: Any) -> list[int]:
    """The numbers of the pages that are no thumbnails. Raises unless they are alike and lie within the file."""
    file, count = tiff.filehandle, len(tiff.pages)
    if count > 0:
        file.seek(tiff.pages.next_page_offset)
    if count == 0 or struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))[0] != 0:
        raise ValueError(f"truncated: the page after the first {count} is missing")
    numbers, first = [], None
    for number, page in enumerate(tiff.pages):
        if page.keyframe.is_reduced:
            continue
        first = page if first is None else first
        if len(first.shape) != 2 or first.dtype is None:
            raise ValueError(f"its pages have shape {first.shape}, expected one number for each pixel")
        if (page.shape, page.dtype) != (first.shape, first.dtype):
            raise ValueError(f"page {number} is {page.dtype} {page.shape}, expected {first.dtype} {first.shape}")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=math.inf) > file.size:
            raise ValueError(f"truncated: the pixels of page {number} are missing")
        numbers.append(number)
    if first is None:
        raise ValueError("it holds only thumbnails")
    return numbers


def described_stack(tiff: Any, frame_shape: tuple[int, int]) -> tuple[int, ...]:
    """The axes before the frame's own, as the file's description has them; none if it has no description."""
    if tiff.is_imagej:
        sizes = {
            axis: tiff.imagej_metadata.get(key)
            for axis, key in zip("TZC", ("frames", "slices", "channels"), strict=True)
        }
        _refuse_interleaving([(axis, size or 1) for axis, size in sizes.items()])
        return (tiff.imagej_metadata.get("images") or 1,)
    if not (tiff.is_shaped or tiff.is_ome or tiff.is_micromanager):
        return ()
    series = tiff.series[0]
    axes = list(zip(series.axes, series.shape, strict=True))
    pixels = 1
    while axes and pixels < math.prod(frame_shape):
        pixels *= axes.pop()[1]
    _refuse_interleaving(axes)
    return tuple(size for _, size in axes)


def _refuse_interleaving(axes: list[tuple[str, int]]) -> None:
    """One axis is a sequence of frames whatever its name, and writers do call it C unless they are told otherwise."""
    used = [(axis, size) for axis, size in axes if size > 1]
    if len(used) > 1 and used[-1][0] in _AXIS_NAMES:
        axis, size = used[-1]
        raise ValueError(f"its pages take turns among {size} {_AXIS_NAMES[axis]}, expected one")
