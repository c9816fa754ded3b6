"""Sends calls with Dask arrays to `shoal._dask`. Dask is touched only once the caller has imported it."""

import functools
import importlib
import sys
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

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


def accepts_dask(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`shoal._dask` knows the function by its name."""
    modules = sys.modules

    @functools.wraps(function)
    def dispatch(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        if "dask.array" in modules:
            kind = getattr(modules["dask.array"], "Array", None)  # Another thread may be importing it still.
            if kind is not None and (holds(kind, args) or (kwargs and holds(kind, kwargs.values()))):
                lazy: _Result = importlib.import_module("shoal._dask").call(dispatch, args, kwargs)
                return lazy
        return function(*args, **kwargs)

    return dispatch
