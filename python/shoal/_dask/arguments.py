"""Checks of a call's arguments that read no chunk, so that mistakes are reported at the call."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike, NDArray

from shoal._arguments import Shape, field_rank
from shoal._devices import parse_device
from shoal._dispatch import holds
from shoal._frameworks import Array, framework_of
from shoal._offload import current_budget, offload

Function: TypeAlias = Callable[..., Any]


def checked_array(name: str, value: Any) -> Array:
    """A Dask array of NumPy chunks whose sizes are known, or else a NumPy array."""
    if isinstance(value, da.Array):
        if any(map(math.isnan, value.shape)):
            raise ValueError(f"{name} has shape {value.shape}, expected known sizes; call its compute_chunk_sizes()")
        if not isinstance(value._meta, (np.ndarray, np.generic)):
            kind = f"{type(value._meta).__module__}.{type(value._meta).__name__}"
            raise TypeError(f'{name} has chunks of {kind}, expected NumPy arrays; device="cuda" takes those to a GPU')
        return value
    if holds(da.Array, [value]) or field_rank(value) == 2:
        raise TypeError(f"{name} is a list of arrays, expected one array in a call with Dask arrays; stack them first")
    if framework_of(value).name != "NumPy":
        raise TypeError(f"{name} is a {framework_of(value).name} array, expected a Dask or NumPy array like the others")
    return np.asarray(value)


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Copies, as the caller may change a list before the tasks run."""
    for name, value in options.items():
        if holds(da.Array, [value]):
            raise TypeError(f"{name} is or holds a Dask array, expected a value that is known at the call")
    return {name: copy.copy(value) for name, value in options.items()}


def stand_in(shape: Shape, dtype: DTypeLike) -> NDArray[Any]:
    """An array of that shape and type, which takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def rehearse(function: Function, arrays: Mapping[str, Array], ranks: Mapping[str, int]) -> Any:
    """Calls the function on a batch of no members, for its own checks and for the types and shapes of its results."""
    stand_ins = {}
    for name, array in arrays.items():
        split = array.ndim - ranks[name]
        stand_ins[name] = stand_in(array.shape if split < 0 else (0, *array.shape[split:]), array.dtype)
    try:
        return function(**stand_ins)
    except ValueError as error:
        message = str(error)
        for name, array in arrays.items():  # The caller knows nothing of the stand-ins.
            message = message.replace(f"{name} has shape {stand_ins[name].shape}", f"{name} has shape {array.shape}")
        raise type(error)(message.replace("expected (0, ", "expected (..., ")) from None


class Placement:
    """Where the workers compute. The caller's machine needs no GPU, and its `offload` block ends before they start."""

    def __init__(self, device: object) -> None:
        self.on_gpu = device is not None and parse_device(device) is not None
        self.device = str(device) if self.on_gpu else "cpu"
        self._budget = current_budget() if self.on_gpu else None

    def run(self, function: Function, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function that takes `device`."""
        with offload(memory_budget=self._budget):
            return function(*args, **kwargs, device=self.device)
