"""The steps that every function shares: types, devices, outputs and statuses."""

import re
from typing import Any

import numpy as np

from shoal import _core
from shoal._frameworks import Array, framework_of
from shoal._status import LinAlgError, failure

REAL_TYPES = {"float32": "float32", "float64": "float64", "complex64": "float32", "complex128": "float64"}


def computing_type(name: str, type_name: str) -> str:
    """The type in which an argument of this type is solved."""
    if type_name in REAL_TYPES:
        return type_name
    if type_name.startswith(("int", "uint", "bool")):
        return "float64"
    raise TypeError(f"{name} has type {type_name}, expected {', '.join(REAL_TYPES)} or integers")


def split_square(name: str, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The batch shape and the matrix size."""
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise LinAlgError(f"{name} has shape {shape}, expected square matrices in the last two axes")
    return shape[:-2], shape[-1]


def parse_device(device: object) -> int | None:
    """None for the CPU, else a GPU's number; -1 is whichever is current."""
    match = re.fullmatch(r"cpu|(cuda)(?::([0-9]{1,9}))?", str(device))
    if match is None:
        raise ValueError(f'device is {device!r}, expected "cpu", "cuda" or a numbered GPU such as "cuda:1"')
    return int(match[2] or -1) if match[1] else None


def host_context(device: object) -> _core.Context:
    """The context that computes on host data."""
    gpu = None if device is None else parse_device(device)
    return _core.Context.cpu() if gpu is None else _core.Context.cuda_offload(gpu)


def _place(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"


class Call:
    """One call on the matrices `a`, which settle the framework, the device and the type."""

    def __init__(self, a: Array, device: object) -> None:
        self._framework = framework = framework_of(a)
        a = framework.as_input(a)
        self.type_name = framework.type_name(a)
        if self.type_name not in REAL_TYPES:
            a = framework.converted(a, computing_type("a", self.type_name))
            self.type_name = framework.type_name(a)
        self.a = a
        self.batch_shape, self.n = split_square("a", tuple(a.shape))
        self._gpu = gpu = framework.gpu(a)
        if gpu is None:
            self.context = host_context(device)
        elif device is None or parse_device(device) in (-1, gpu):
            self.context = _core.Context.cuda(framework.stream(gpu), gpu)
        else:
            raise ValueError(f"device is {device!r}, but a is on {_place(gpu)}; move a first, or leave device out")
        self.export = framework.export
        self.status = self.output("status", (), "int32", None)

    def output(self, name: str, item_shape: tuple[int, ...], type_name: str, given: Array | None) -> Array:
        """The caller's array, checked, or else a new one."""
        framework, shape = self._framework, self.batch_shape + item_shape
        if given is None:
            return framework.empty(shape, type_name, self.a)
        if not framework.mutable:
            raise TypeError(f"out is given, but {framework.name} arrays cannot be written")
        if framework_of(given).name != framework.name or (
            framework.name == "NumPy" and not isinstance(given, np.ndarray)
        ):
            raise TypeError(f"{name} is a {type(given).__name__}, expected a {framework.name} array like a")
        if framework.type_name(given) != type_name:
            raise TypeError(f"{name} has type {framework.type_name(given)}, expected {type_name}")
        if tuple(given.shape) != shape:
            raise ValueError(f"{name} has shape {tuple(given.shape)}, expected {shape}")
        if framework.gpu(given) != self._gpu:
            raise ValueError(f"{name} is on {_place(framework.gpu(given))}, expected {_place(self._gpu)} like a")
        framework.check_output(name, given)
        framework.mark_written(given)
        return given

    def finish(self, result: Any, return_status: bool) -> Any:
        """What the function returns, once the work is enqueued."""
        if not self._framework.ordered_by_stream:
            self.context.synchronize()
        if return_status:
            return result, self.status
        if self.status.any():
            raise failure(self._framework.to_numpy(self.status))
        return result
