"""The steps that every function shares: types, devices, outputs and statuses."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shoal import _core
from shoal._arguments import Argument, Shape, field_rank
from shoal._devices import host_context, parse_device
from shoal._frameworks import Array, Framework, is_array, is_plain_subclass, wrapped_like
from shoal._offload import offload_context
from shoal._status import failure
from shoal._types import COMPLEX_TYPES, REAL_TYPES, common_type


def _place(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"


def _gpu_of(argument: Argument) -> int | None:
    return argument.framework.gpu(argument.arrays[0])


def _require_mutable(name: str, framework: Framework) -> None:
    if not framework.mutable:
        raise TypeError(f"{name} is to be written, but {framework.name} arrays cannot be written")


def output_parts(out: Sequence[Any] | None, *names: str) -> Sequence[Any]:
    """The two or three parts of `out`, each of which may be None."""
    if out is None:
        return (None,) * len(names)
    if not (isinstance(out, (tuple, list)) and len(out) == len(names)):
        group = "pair" if len(names) == 2 else "triple"
        raise TypeError(f"out is a {type(out).__name__}, expected a {group} ({', '.join(names)})")
    return out


def overwritten_or(a: Array, overwrite: bool, out: Array | None) -> tuple[str, Array | None]:
    """The name and the value of the output of a function that can overwrite `a`."""
    if overwrite and out is not None:
        raise ValueError("both overwrite and out are given, expected at most one")
    return ("a", a) if overwrite else ("out", out)


def common_batch(batches: Mapping[str, Shape]) -> Shape:
    """The shape to which the leading axes of these arguments broadcast."""
    shapes = set(batches.values())
    try:
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        found = ", ".join(f"{name} has {shape}" for name, shape in batches.items())
        raise ValueError(f"the leading axes do not broadcast: {found}") from None


class Call:
    """One call. Its first input settles the framework and the device, and all of them the type and the batch.

    If `device` names a GPU, arguments on it may stand beside arguments on the host. The call is then offloaded, and the
    first input on the host leads.

    `weak` numbers can make the type complex, but never more precise. `integers` become int32. `type_name` overrules
    the type that the inputs would settle.
    """

    nouns = ("matrix", "matrices")

    def __init__(
        self,
        device: object,
        route: str | None,
        *inputs: Argument,
        weak: Sequence[Argument | complex] = (),
        integers: Sequence[Argument] = (),
        type_name: str | None = None,
    ) -> None:
        self._may_offload = device is not None and parse_device(device) is not None
        on_host = (argument for argument in inputs if self._may_offload and _gpu_of(argument) is None)
        self._leading = leading = next(on_host, inputs[0])
        self._model = next((argument for argument in inputs if argument.is_right_hand_side), inputs[0])
        self._route = route or ""
        self._new: list[Argument] = []
        self._framework = framework = leading.framework
        self._gpu = gpu = _gpu_of(leading)
        self._offloaded = self._may_offload and gpu is None
        if gpu is None:
            self.context = host_context(device)
        elif device is None or parse_device(device) in (-1, gpu):
            self.context = _core.Context.cuda(framework.stream(gpu), gpu)
        else:
            raise ValueError(
                f"device is {device!r}, but {leading.name} is on {_place(gpu)}; move it first, or leave device out"
            )
        self.launch = _core.Launch(self.context, self._route)

        numbers = [*inputs, *(number for number in weak if isinstance(number, Argument))]
        self._batch_shape = common_batch({argument.name: argument.batch_shape for argument in (*numbers, *integers)})
        type_name = type_name or common_type(inputs, weak)
        for arguments, wanted in ((numbers, type_name), (integers, "int32")):
            for argument in arguments:
                self.take(argument, wanted)
        self._type_name = framework.type_name(leading.arrays[0])  # JAX may have no 64-bit types.

    @property
    def real_type(self) -> str:
        """Of the call's precision."""
        return REAL_TYPES[self._type_name]

    @property
    def complex_type(self) -> str:
        """Likewise."""
        return COMPLEX_TYPES[self._type_name]

    def take(self, argument: Argument, type_name: str) -> None:
        """Checks where an input lies, and converts it."""
        self._check_place(argument)
        argument.convert(type_name)

    def _check_place(self, argument: Argument) -> None:
        if self._may_offload and (_gpu_of(argument) is None) != (self._gpu is None):
            if self._gpu is not None:
                self._offloaded = True
                self.context = offload_context(self._gpu)
                self.launch = _core.Launch(self.context, self._route)
            return
        like = f"like {self._leading.name}"
        if argument.framework.name != self._framework.name:
            raise TypeError(
                f"{argument.name} is a {type(argument.value).__name__}, expected a {self._framework.name} array {like}"
            )
        for array in argument.arrays:
            if (gpu := self._framework.gpu(array)) != self._gpu:
                raise ValueError(f"{argument.name} is on {_place(gpu)}, expected {_place(self._gpu)} {like}")

    @functools.cached_property
    def _status(self) -> Argument:
        return self.output("status", (), None, "int32")

    def output(
        self, name: str, item_shape: Shape, given: Any, type_name: str | None = None, *, as_field: bool | None = None
    ) -> Argument:
        """The caller's array or field, checked. Without one, a new one: by default a field if the first input is."""
        type_name = type_name or self._type_name
        if given is None:
            return self._new_output(
                name, item_shape, type_name, self._leading.is_field if as_field is None else as_field
            )
        framework = self._framework
        _require_mutable(name, framework)
        rank = field_rank(given)
        if rank == 0 and not is_array(given):
            raise TypeError(
                f"{name} is a {type(given).__name__}, expected a {framework.name} array like {self._leading.name}"
            )
        output = Argument(name, given, rank or len(item_shape), is_field=rank > 0, written=True)
        self._check_place(output)
        _require_mutable(name, output.framework)
        if other_types := output.type_names() - {type_name}:
            raise TypeError(f"{name} has type {other_types.pop()}, expected {type_name}")
        if (output.batch_shape, output.item_shape) != (self._batch_shape, item_shape):
            raise ValueError(f"{name} has shape {output.shape}, expected {self._batch_shape + item_shape}")
        for array in output.arrays:
            output.framework.check_output(name, array)
            output.framework.mark_written(array)
        return output

    def _new_output(self, name: str, item_shape: Shape, type_name: str, as_field: bool) -> Argument:
        def empty(shape: Shape) -> Array:
            return self._framework.empty(self._batch_shape + shape, type_name, self._leading.arrays[0])

        as_field = as_field and min(item_shape, default=0) > 0
        if not as_field:
            value = empty(item_shape)
        elif len(item_shape) == 1:
            value = [empty(()) for _ in range(item_shape[0])]
        else:
            value = [[empty(()) for _ in range(item_shape[1])] for _ in range(item_shape[0])]
        output = Argument(name, value, len(item_shape), is_field=as_field, written=True)
        self._new.append(output)
        return output

    def view(self, argument: Argument) -> _core.View:
        """What the extension takes."""
        view = argument.view(self._batch_shape)
        if self._offloaded and (gpu := _gpu_of(argument)) is not None:
            _core.Context.cuda(argument.framework.stream(gpu), gpu).synchronize()  # Offload has streams of its own.
        return view

    def status_view(self) -> _core.View:
        """The same, for the statuses."""
        return self.view(self._status)

    def result(self, output: Argument) -> Any:
        """An output's value once it is written. Like NumPy, this gives a single new number as a scalar."""
        is_number = output in self._new and isinstance(output.value, np.ndarray) and output.value.ndim == 0
        return output.value[()] if is_number else output.value

    def wait_if_needed(self) -> None:
        """Makes the results safe for the framework's later work."""
        if not self._framework.ordered_by_stream:
            self.context.synchronize()

    def _in_subclass(self, result: Any) -> Any:
        """As in NumPy, a new solution takes the subclass of `b`, and new matrices that of `a`."""
        if isinstance(result, tuple) and hasattr(result, "_make"):
            return result._make(map(self._in_subclass, result))
        rank = len(self._model.item_shape)
        is_alike = any(new.value is result and not new.is_field and len(new.item_shape) == rank for new in self._new)
        return wrapped_like(self._model.value, result) if is_alike else result

    def finish(self, result: Any, return_status: bool) -> Any:
        """What a function with a status returns, once the work is enqueued."""
        self.wait_if_needed()
        if is_plain_subclass(self._model.value):
            result = self._in_subclass(result)
        status = self._status.value
        if return_status:
            return result, status
        if status.any():
            raise failure(self._framework.to_numpy(status), *self.nouns)
        return result
