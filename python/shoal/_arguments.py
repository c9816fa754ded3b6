"""Arguments as stacks of numbers, vectors, matrices or frames: in one array, or in a field with one for each entry."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from shoal import _core
from shoal._frameworks import Array, Framework, framework_of, is_array
from shoal._status import LinAlgError

Shape: TypeAlias = tuple[int, ...]


def field_rank(value: object) -> int:
    """2 for a list of lists of arrays, 1 for a list of arrays, and 0 for anything else."""
    for rank in (1, 2):
        if not (isinstance(value, (list, tuple)) and value):
            return 0
        value = value[0]
        if is_array(value) and getattr(value, "ndim", 0) > 0:
            return rank
    return 0


def split_square(name: str, shape: Shape) -> tuple[Shape, int]:
    """The batch shape and the matrix size."""
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise LinAlgError(f"{name} has shape {shape}, expected square matrices in the last two axes")
    return shape[:-2], shape[-1]


class Argument:
    """A stack whose members have `item_rank` axes; fewer only if the array has no more."""

    is_right_hand_side = False

    def __init__(self, name: str, value: Any, item_rank: int, *, is_field: bool = False, written: bool = False) -> None:
        self.name = name
        self.value = value
        self.is_field = is_field
        self.arrays: list[Array] = self._entries(item_rank) if is_field else [value]
        self.framework: Framework = framework_of(self.arrays[0])
        if not written:
            self.arrays = [self.framework.as_input(array) for array in self.arrays]
        shape = tuple(self.arrays[0].shape)
        if is_field:
            self.item_shape: Shape = (len(value), len(value[0])) if item_rank == 2 else (len(value),)
            self.batch_shape: Shape = shape
        else:
            split = max(len(shape) - item_rank, 0)
            self.item_shape, self.batch_shape = shape[split:], shape[:split]

    def _entries(self, item_rank: int) -> list[Array]:
        rows = self.value if item_rank == 2 else [self.value]
        if not all(isinstance(row, (list, tuple)) and len(row) == len(rows[0]) for row in rows):
            raise ValueError(f"{self.name} is a field whose rows are not all lists of {len(rows[0])} arrays")
        entries = list(itertools.chain.from_iterable(rows))
        first, framework_name = entries[0], framework_of(entries[0]).name
        for number, entry in enumerate(entries):
            if not is_array(entry) or framework_of(entry).name != framework_name:
                found = f"is a {type(entry).__name__}, expected a {framework_name} array"
            elif entry.shape != first.shape:
                found = f"has shape {tuple(entry.shape)}, expected {tuple(first.shape)}"
            else:
                continue
            place = divmod(number, len(rows[0]))[-item_rank:]
            raise ValueError(f"{self.name}{''.join(f'[{i}]' for i in place)} {found} like the first entry of the field")
        return entries

    @property
    def shape(self) -> Shape:
        """That of one array with the same contents."""
        return self.batch_shape + self.item_shape

    def type_names(self) -> set[str]:
        """Of all its arrays."""
        return {self.framework.type_name(array) for array in self.arrays}

    def convert(self, type_name: str) -> None:
        """Copies what is not of this type, and a field whose entries do not all have the same strides."""
        framework = self.framework
        self.arrays = [
            array if framework.type_name(array) == type_name else framework.converted(array, type_name)
            for array in self.arrays
        ]
        if self.is_field and math.prod(self.batch_shape) > 0:
            used = [extent > 1 for extent in self.batch_shape]
            if len({tuple(itertools.compress(framework.strides(array), used)) for array in self.arrays}) > 1:
                self.arrays = [framework.contiguous(array) for array in self.arrays]

    def view(self, batch_shape: Sequence[int]) -> _core.View:
        """What the extension takes."""
        export = self.framework.export
        if self.is_field:
            return _core.View(self.name, [export(array) for array in self.arrays], self.item_shape, batch_shape)
        # The frames of a stack count as members.
        return _core.View(
            self.name, export(self.arrays[0]), min(len(self.item_shape), 2), (*batch_shape, *self.item_shape[:-2])
        )


def matrices(name: str, value: Any, *, beside_field: bool = False) -> Argument:
    """Matrices, or one vector. Only beside a matrix field is a list of arrays a field of vectors, and not a stack."""
    rank = field_rank(value)
    if rank == 2 or (rank == 1 and beside_field):
        return Argument(name, value, rank, is_field=True)
    return Argument(name, value, 2)


def square(name: str, value: Any) -> Argument:
    """Square matrices."""
    argument = matrices(name, value)
    split_square(name, argument.shape)
    return argument


def vectors(name: str, value: Any, beside: Argument) -> Argument:
    """A vector for each of the square matrices `beside`."""
    argument = Argument(name, value, 1, is_field=beside.is_field and field_rank(value) == 1)
    if argument.item_shape != beside.item_shape[:1]:
        raise ValueError(f"{name} has shape {argument.shape}, expected {beside.item_shape[0]} entries in the last axis")
    return argument


def lu_and_pivots(factors: Any) -> Sequence[Any]:
    """The two parts of what `lu_factor` gives."""
    if not (isinstance(factors, (tuple, list)) and len(factors) == 2):
        raise TypeError(f"factors is a {type(factors).__name__}, expected a pair (lu, pivots)")
    return factors


def right_hand_sides(value: Any, a: Argument) -> Argument:
    """As in NumPy, `b` is a vector only if it has a single axis."""
    b = matrices("b", value, beside_field=a.is_field)
    n = a.item_shape[0]
    if b.item_shape[:1] != (n,):
        hint = "; for a vector with each matrix, pass b[..., None]" if b.shape[-1:] == (n,) else ""
        raise ValueError(f"b has shape {b.shape}, expected ({n},) or (..., {n}, k) to go with {a.name}{hint}")
    b.is_right_hand_side = True
    return b
