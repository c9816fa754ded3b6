"""What the functions on stacks of frames share: their types, their band, and the frames that they write."""

import operator
from collections.abc import Callable
from typing import Any

from shoal import _core
from shoal._arguments import Argument
from shoal._call import Call
from shoal._frameworks import Array
from shoal._types import computing_type

_PIXEL_TYPES = {"bool": "uint8", "uint8": "uint8", "int8": "int16", "int16": "int16", "uint16": "uint16"}


def pixel_type(type_name: str) -> str:
    """The type in which such pixels are read. It holds them exactly, as far as float64 can."""
    return _PIXEL_TYPES.get(type_name) or computing_type("frames", type_name)


def projection_type(type_name: str) -> str:
    """The type of the frames that come out."""
    return type_name if type_name.startswith(("float", "complex")) else "float32"


def moment_type(type_name: str) -> str:
    """The type of the Gram matrix, its eigenvectors and the means."""
    return "complex128" if type_name.startswith("complex") else "float64"


def checked_band(begin: int, end: int, depth: int) -> tuple[int, int]:
    """The range of components to keep."""
    try:
        begin, end = operator.index(begin), operator.index(end)
    except TypeError:
        raise TypeError(f"the band is ({begin!r}, {end!r}), expected two integers") from None
    if not 0 <= begin < end <= depth:
        raise ValueError(f"the band is ({begin}, {end}), expected 0 <= begin < end <= {depth}")
    return begin, end


class FrameCall(Call):
    """A call whose first input is `[..., F, H, W]`."""

    nouns = ("stack", "stacks")

    def __init__(self, frames: Array, device: object) -> None:
        self.frames = Argument("frames", frames, 3)
        if len(self.frames.item_shape) < 3:
            raise ValueError(f"frames has shape {self.frames.shape}, expected (..., frames, height, width)")
        self.depth = self.frames.item_shape[0]
        (self._given_type,) = self.frames.type_names()
        super().__init__(device, None, self.frames, type_name=pixel_type(self._given_type))
        (self.pixel_type,) = self.frames.type_names()
        self.moment_type = moment_type(self.pixel_type)

    def write_frames(self, name: str, count: int, given: Any, write: Callable[[_core.View], None]) -> Array:
        """Has `write` fill `count` frames for each stack, in the caller's array or a new one."""
        shape = (count, *self.frames.item_shape[1:])
        output = self.output(name, shape, given, projection_type(self._given_type))
        if projection_type(self.pixel_type) == projection_type(self._given_type):
            write(self.view(output))
            return output.value
        # Integers that are too wide for float32 are projected in float64, and rounded afterwards.
        precise = self.output(name, shape, None)
        write(self.view(precise))
        self.wait_if_needed()
        if given is None:
            return self.frames.framework.converted(precise.value, "float32")
        given[...] = precise.value
        return given
