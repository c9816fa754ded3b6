"""What differs between NumPy, PyTorch, CuPy and JAX arrays. A framework is touched only once its array has arrived."""

import contextlib
import functools
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
"""An array of any of the frameworks, or anything that `numpy.asarray` takes."""

_LEGACY_DEFAULT_STREAM = 1  # CUDA's and DLPack's handle for it; DLPack forbids the usual 0.
_DLPACK_CUDA = 2


@functools.lru_cache(maxsize=64)
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy spells it out anew each time, which takes microseconds.


class Framework:
    """NumPy's behaviour, which the other frameworks override."""

    name = "NumPy"
    mutable = True
    ordered_by_stream = True
    """Whether the framework's later work waits for what Shoal enqueues on `stream`."""

    def as_input(self, array: Array) -> Array:
        """The array itself, wherever DLPack can describe it."""
        array = np.asarray(array)
        return array if self._is_exportable(array) else array.astype(array.dtype.newbyteorder("="))

    def check_output(self, name: str, array: Array) -> None:
        """Raises unless Shoal can write into the array."""
        if not array.flags.writeable:
            raise ValueError(f"{name} is read-only, expected a writable array")
        if not self._is_exportable(array):
            raise ValueError(
                f"{name} is unaligned or byte-swapped, expected native numbers a whole number of items apart"
            )

    @staticmethod
    def _is_exportable(array: NDArray[Any]) -> bool:
        whole_items = array.dtype.kind != "c" or all(stride % array.itemsize == 0 for stride in array.strides)
        return array.dtype.isnative and array.flags.aligned and whole_items

    def type_name(self, array: Array) -> str:
        """NumPy's name for the array's type."""
        return _name_of(array.dtype)

    def converted(self, array: Array, type_name: str) -> Array:
        """A copy in another type."""
        return array.astype(type_name)

    def strides(self, array: Array) -> tuple[int, ...]:
        """In any unit."""
        return tuple(array.strides)

    def contiguous(self, array: Array) -> Array:
        """The array in C order."""
        return array.copy(order="C")

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        """A new array on the device of `beside`."""
        return np.empty(shape, type_name)

    def gpu(self, array: Array) -> int | None:
        """The number of the GPU that holds the array, or None for host memory."""
        return None

    def stream(self, gpu: int) -> int:
        """The framework's current stream on that GPU."""
        return _LEGACY_DEFAULT_STREAM

    def export(self, array: Array) -> object:
        """What the extension takes: a DLPack capsule that is ready on `stream`, or a NumPy array."""
        return array

    def mark_written(self, array: Array) -> None:
        """Notes that one of the caller's arrays has been overwritten."""

    def to_numpy(self, array: Array) -> NDArray[Any]:
        """The array on the host; waits for the GPU."""
        return np.asarray(array)


class _Torch(Framework):
    name = "PyTorch"

    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def as_input(self, array: Array) -> Array:
        self._refuse_gradients("the input", array)
        return array.resolve_conj().resolve_neg()

    def check_output(self, name: str, array: Array) -> None:
        self._refuse_gradients(name, array)
        if array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is a lazily conjugated or negated view, expected a plain tensor")

    def _refuse_gradients(self, name: str, array: Array) -> None:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires gradients, which this function does not record; use shoal.torch, or detach() it first"
            )

    def type_name(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def converted(self, array: Array, type_name: str) -> Array:
        return array.to(getattr(self._torch, type_name))

    def strides(self, array: Array) -> tuple[int, ...]:
        return tuple(array.stride())

    def contiguous(self, array: Array) -> Array:
        return array.contiguous()

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        return self._torch.empty(shape, dtype=getattr(self._torch, type_name), device=beside.device)

    def gpu(self, array: Array) -> int | None:
        if array.device.type == "cpu":
            return None
        if array.device.type != "cuda":
            raise ValueError(f"a tensor is on the device {array.device}, expected cpu or cuda")
        return int(array.device.index)

    def stream(self, gpu: int) -> int:
        return int(self._torch.cuda.current_stream(gpu).cuda_stream)

    def export(self, array: Array) -> object:
        return self._torch.utils.dlpack.to_dlpack(array.detach())

    def mark_written(self, array: Array) -> None:
        self._torch.autograd.graph.increment_version(array)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.cpu())


class _CuPy(Framework):
    name = "CuPy"

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def as_input(self, array: Array) -> Array:
        return array

    def check_output(self, name: str, array: Array) -> None:
        pass

    def converted(self, array: Array, type_name: str) -> Array:
        with array.device:
            return array.astype(type_name)

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        with beside.device:
            return self._cupy.empty(shape, type_name)

    def gpu(self, array: Array) -> int | None:
        return int(array.device.id)

    def stream(self, gpu: int) -> int:
        return int(self._cupy.cuda.get_current_stream(gpu).ptr) or _LEGACY_DEFAULT_STREAM

    def export(self, array: Array) -> object:
        return array.__dlpack__(stream=-1)  # No event is needed: Shoal runs on CuPy's own stream.

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())


class _Jax(Framework):
    """JAX shows no stream of its own. Shoal uses the default one, fills new arrays, and waits for them."""

    name = "JAX"
    mutable = False
    ordered_by_stream = False

    def __init__(self, jax: Any) -> None:
        self._jax = jax

    def as_input(self, array: Array) -> Array:
        if isinstance(array, self._jax.core.Tracer):
            raise TypeError("the input is being traced by jax.jit, grad or vmap, expected a concrete array")
        if len(array.devices()) != 1:
            raise ValueError(f"the input is spread over {len(array.devices())} devices, expected one")
        return array

    def converted(self, array: Array, type_name: str) -> Array:
        return array.astype(self._jax.dtypes.canonicalize_dtype(type_name))

    def strides(self, array: Array) -> tuple[int, ...]:
        return (1,) * int(array.ndim)  # JAX chooses the same layout for arrays of the same shape.

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        # The components of frames are in double precision even where JAX's 64-bit types are off.
        narrowed = self._jax.dtypes.canonicalize_dtype(type_name) != type_name
        with self._jax.enable_x64() if narrowed else contextlib.nullcontext():
            zeros = self._jax.numpy.zeros(shape, type_name, device=beside.device)
            return zeros if shape else zeros.copy()  # A scalar constant may share its buffer.

    def gpu(self, array: Array) -> int | None:
        kind, number = array.__dlpack_device__()
        return int(number) if kind == _DLPACK_CUDA else None

    def export(self, array: Array) -> object:
        return array.__dlpack__(stream=None if self.gpu(array) is None else _LEGACY_DEFAULT_STREAM)


_NUMPY = Framework()
_OTHERS = (("torch", "Tensor", _Torch), ("cupy", "ndarray", _CuPy), ("jax", "Array", _Jax))


def is_array(value: object) -> bool:
    """Whether it is an array of any of the frameworks."""
    return isinstance(value, np.ndarray) or framework_of(value) is not _NUMPY


def is_plain_subclass(value: object) -> bool:
    """Whether it is of a subclass of NumPy's array that leaves NumPy's functions as they are.

    One that overrides them, as arrays with units do, knows better than its `__array_wrap__` what a result means.
    """
    kind = type(value)
    return (
        kind is not np.ndarray
        and issubclass(kind, np.ndarray)
        and kind.__array_function__ is np.ndarray.__array_function__
    )


def wrapped_like(model: NDArray[Any], result: NDArray[Any]) -> Array:
    """The result in the model's subclass, if that can hold it."""
    return result if isinstance(model, np.matrix) and result.ndim != 2 else model.__array_wrap__(result)


def framework_of(array: Array) -> Framework:
    """NumPy takes whatever belongs to no other framework."""
    if not isinstance(array, np.ndarray):
        for module_name, class_name, framework in _OTHERS:
            module = sys.modules.get(module_name)
            if module is not None and isinstance(array, getattr(module, class_name)):
                return framework(module)
    return _NUMPY
