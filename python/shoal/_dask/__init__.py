"""The public functions on Dask arrays. Each checks its arguments, and builds tasks that call it on NumPy chunks."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shoal._dask import batched, frames, jones, predict
from shoal._dask.arguments import Function

_BUILDERS: dict[str, Callable[[Function, dict[str, Any]], Any]] = {
    **dict.fromkeys(batched.ITEM_RANKS, batched.on_matrices),
    "pca": frames.analyse,
    "pca_filter": frames.analyse,
    "project_frames": frames.project,
    "filter_frames": frames.project,
    "GramAccumulator.add": frames.accumulate,
    "multiply_arrays": jones.multiply,
    "predict_vis": predict.predict,
}


def call(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """What a public function returns when one of its arguments is or holds a Dask array."""
    name = function.__qualname__
    if name not in _BUILDERS:
        raise TypeError(f"{name.partition('.')[0]} takes no Dask arrays, expected arrays in memory; compute them first")
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{name}() {error}") from None
    bound.apply_defaults()
    arguments = dict(bound.arguments)
    if arguments.pop("out", None) is not None:
        raise TypeError("out is given, but a call with Dask arrays writes into none; use its result, or store() that")
    if arguments.pop("overwrite", False):
        raise TypeError("overwrite is set, but a call with Dask arrays writes into none; use its result")
    return _BUILDERS[name](function, arguments)
