"""The argument `device`."""

import re

from shoal import _core
from shoal._offload import offload_context


def parse_device(device: object) -> int | None:
    """None for the CPU, else a GPU's number; -1 is whichever is current."""
    match = re.fullmatch(r"cpu|(cuda)(?::([0-9]{1,9}))?", str(device))
    if match is None:
        raise ValueError(f'device is {device!r}, expected "cpu", "cuda" or a numbered GPU such as "cuda:1"')
    return int(match[2] or -1) if match[1] else None


def host_context(device: object) -> _core.Context:
    """The context that computes on host data."""
    gpu = None if device is None else parse_device(device)
    return _core.Context.cpu() if gpu is None else offload_context(gpu)
