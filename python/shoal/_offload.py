"""The settings of calls that stream host data through a GPU."""

import contextlib
import operator
import sys
from collections.abc import Iterator
from contextvars import ContextVar

from shoal import _core

_settings: ContextVar[tuple[int, _core.OffloadTimes | None]] = ContextVar("shoal.offload", default=(0, None))


def offload_context(gpu: int) -> _core.Context:
    """With the settings of the innermost `offload` block."""
    return _core.Context.cuda_offload(gpu, *_settings.get())


def current_budget() -> int | None:
    """That of the innermost `offload` block that has one."""
    return _settings.get()[0] or None


def _checked_budget(memory_budget: int) -> int:
    try:
        budget = operator.index(memory_budget)
    except TypeError:
        raise TypeError(f"memory_budget is {memory_budget!r}, expected a whole number of bytes") from None
    if budget <= 0:
        raise ValueError(f"memory_budget is {budget}, expected a positive number of bytes, or None")
    return min(budget, sys.maxsize)


@contextlib.contextmanager
def offload(*, memory_budget: int | None = None) -> Iterator[_core.OffloadTimes]:
    """A block for this thread's calls with `device="cuda"` on host data. It gives the seconds that they have taken.

    Those are `upload`, `compute` and `download`, which overlap, and `total`. Of nested blocks, the innermost counts.

    Args:
        memory_budget: The most bytes of GPU memory for a call. What cannot be done within them raises `MemoryError`
            before anything is written. None keeps the budget of an enclosing block, or else allows what is free.
    """
    times = _core.OffloadTimes()
    token = _settings.set((_settings.get()[0] if memory_budget is None else _checked_budget(memory_budget), times))
    try:
        yield times
    finally:
        _settings.reset(token)
