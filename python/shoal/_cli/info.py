"""Show the back ends, the instruction set, the GPUs and versions."""

import argparse
import platform

import numpy as np

import shoal


def configure(parser: argparse.ArgumentParser) -> None:
    """The command has no options."""
    parser.set_defaults(run=_run)


def _run(_: argparse.Namespace) -> int:
    info = shoal.system_info()
    print(f"shoal {shoal.__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    print(f"cpu:    instruction set {info.instruction_set}, threads {info.threads}, {info.lapack}")
    print(f"cuda:   {info.cuda}")
    for number, gpu in enumerate(info.gpus):
        capability = gpu.compute_capability / 10
        print(f"cuda:{number}: {gpu.name}, compute capability {capability:.1f}, {gpu.memory_bytes / 2**30:.0f} GiB")
    return 0
