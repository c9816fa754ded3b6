"""The steps that functions on whole arrays of complex numbers share: types, devices and outputs."""

from collections.abc import Mapping

from shoal import _core
from shoal._arguments import Argument, Shape
from shoal._call import Call
from shoal._frameworks import Array
from shoal._types import COMPLEX_TYPES, common_type


class TensorCall(Call):
    """The terms settle the framework, the device and the precision. All arrays lie in one place."""

    def __init__(self, device: object, terms: Mapping[str, Array]) -> None:
        arguments = [self._whole(name, array) for name, array in terms.items()]
        super().__init__(device, None, *arguments, type_name=COMPLEX_TYPES[common_type(arguments)])
        self.terms = {argument.name: self._view_of(argument) for argument in arguments}

    @staticmethod
    def _whole(name: str, array: Array) -> Argument:
        return Argument(name, array, item_rank=64)  # More than any array has, so none of its axes counts members.

    def _view_of(self, argument: Argument) -> _core.TensorView:
        return _core.TensorView(argument.name, argument.framework.export(argument.arrays[0]))

    def extra(self, name: str, array: Array, type_name: str) -> _core.TensorView:
        """An input that has no say in the precision."""
        argument = self._whole(name, array)
        if type_name not in COMPLEX_TYPES.values() and argument.type_names() & set(COMPLEX_TYPES.values()):
            raise TypeError(f"{name} has type {argument.type_names().pop()}, expected real numbers")
        self.take(argument, type_name)
        return self._view_of(argument)

    def tensor(self, name: str, shape: Shape, given: Array | None, type_name: str) -> tuple[Array, _core.TensorView]:
        """The caller's output, checked, or a new one."""
        output = self.output(name, shape, given, type_name)
        if output.is_field:
            raise TypeError(f"{name} is a {type(given).__name__}, expected one array")
        return output.value, self._view_of(output)
