"""The option --device."""

import argparse

import shoal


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
