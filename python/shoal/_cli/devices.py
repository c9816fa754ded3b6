"""The option --device."""

import argparse
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from shoal import _core
from shoal._devices import host_context, parse_device


def add_option(parser: argparse.ArgumentParser) -> None:
    """Its value goes through `settle`."""
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: the GPU if there is one)")


def settle(device: str | None) -> str:
    """The device to use. Call this before opening a file: a device that is absent is no fault of the file's."""
    if device is None:
        gpus = shoal.system_info().gpus
        device = "cuda" if gpus and gpus[0].compute_capability >= 80 else "cpu"
    shoal.route_for("eigh", (0, 0), float, device=device)
    return device


def buffer(device: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An empty array. For a GPU it is pinned, which saves a copy and leaves the cores to the reading of files."""
    if parse_device(device) is None:
        return np.empty(shape, dtype)
    return _core.pinned_bytes(host_context(device), math.prod(shape) * dtype.itemsize).view(dtype).reshape(shape)
