"""The entry of the public functions: small NumPy arrays take a shortcut, and Dask arrays go to `shoal._dask`.

Dask is touched only once the caller has imported it.
"""

import functools
import importlib
import sys
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from shoal import _core

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_SEQUENCES = (list, tuple)


def holds(kind: type, values: Iterable[object], depth: int = 2) -> bool:
    """Whether one is of that kind, or has one within lists or tuples, as factors, terms and fields do."""
    for value in values:
        if isinstance(value, kind):
            return True
        if isinstance(value, _SEQUENCES) and depth and holds(kind, value, depth - 1):
            return True
    return False


def dispatched(function: Callable[_Parameters, _Result], pair: type | None = None) -> Callable[_Parameters, _Result]:
    """The extension's shortcuts and `shoal._dask` know the function by its name. `pair` is the class of two results."""
    modules = sys.modules
    shortcut = _core.shortcuts.get(function.__name__)
    new_tuple: Any = tuple.__new__

    @functools.wraps(function)
    def dispatch(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        result: _Result
        if shortcut is not None and (found := shortcut(args, kwargs)) is not None:
            result = found if pair is None else new_tuple(pair, found)
            return result
        if "dask.array" in modules:
            kind = getattr(modules["dask.array"], "Array", None)  # Another thread may be importing it still.
            if kind is not None and (holds(kind, args) or (kwargs and holds(kind, kwargs.values()))):
                result = importlib.import_module("shoal._dask").call(dispatch, args, kwargs)
                return result
        return function(*args, **kwargs)

    return dispatch


def dispatched_as(pair: type) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """The same, for a function whose shortcut gives the two parts of a named tuple."""
    return lambda function: dispatched(function, pair)
