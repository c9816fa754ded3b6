"""Options that several functions take."""

import numbers
from typing import Any

import numpy as np

from shoal._arguments import Argument
from shoal._core import Transform

_TRANSFORMS = {"N": Transform.none, "T": Transform.transpose, "C": Transform.adjoint}


def transform(name: str, trans: str | int) -> Transform:
    """From "N", "T" or "C"; or from 0, 1 or 2, as SciPy has them."""
    for number, (letter, found) in enumerate(_TRANSFORMS.items()):
        if trans in (number, letter, letter.lower()):
            return found
    raise ValueError(f'{name} is {trans!r}, expected "N", "T" or "C"')


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Number) or (isinstance(value, np.ndarray) and value.ndim == 0)


def constant(name: str, value: Any) -> complex:
    """One number on the host."""
    if not _is_number(value):
        raise TypeError(f"{name} is a {type(value).__name__}, expected a number")
    return complex(value)


def coefficient(name: str, value: Any) -> Argument | complex:
    """One number, or an array with one for each matrix."""
    return complex(value) if _is_number(value) else Argument(name, value, 0)
