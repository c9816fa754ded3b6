"""Find the eigenvalues and eigenvectors of Hermitian or real symmetric matrices."""

import argparse
import contextlib
import math
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

import shoal
from shoal._call import REAL_TYPES
from shoal._cli.errors import CommandError, about
from shoal._cli.failures import Failures
from shoal._cli.reading import MatrixStack, open_stack
from shoal._cli.writing import Layout, npz_writer
from shoal._eigh import checked_subset

_CHUNK_BYTES = 64 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    parser.add_argument("input", type=Path, help=".npy, .npz or Matrix Market (.mtx); the last two axes are a matrix")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT.npz", help="write eigenvalues, eigenvectors and status"
    )
    parser.add_argument("--array", metavar="NAME", help="the array of a .npz file (default: its only one, or else a)")
    parser.add_argument("--uplo", choices="LU", type=str.upper, default="L", help="the triangle to read (default: L)")
    parser.add_argument(
        "--subset", type=int, nargs=2, metavar=("BEGIN", "END"), help="keep this half-open range of eigenvalues"
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: the GPU if there is one)")
    parser.set_defaults(run=_run)


def _default_device() -> str:
    gpus = shoal.system_info().gpus
    return "cuda" if gpus and gpus[0].compute_capability >= 80 else "cpu"


def _layouts(stack: MatrixStack, kept: int) -> dict[str, Layout]:
    return {
        "eigenvectors": ((*stack.batch_shape, stack.n, kept), stack.dtype),
        "eigenvalues": ((*stack.batch_shape, kept), np.dtype(REAL_TYPES[stack.dtype.name])),
        "status": (stack.batch_shape, np.dtype(np.int32)),
    }


def _run(options: argparse.Namespace) -> int:
    source, target = options.input, options.output
    device = options.device or _default_device()
    shoal.eigh_route((0, 0), float, device=device)  # A device that is absent is no fault of the file's.
    started = time.perf_counter()
    with open_stack(source, options.array) as stack, about(source):
        if target is not None and target.exists() and target.samefile(source):
            raise CommandError(f"{target}: the output would replace the input")
        begin, end = checked_subset(options.subset, stack.n)
        route = shoal.eigh_route(stack.shape, stack.dtype, device=device)
        failures = Failures(stack.batch_shape)
        lowest, highest = math.inf, -math.inf
        step = max(1, _CHUNK_BYTES // (stack.dtype.itemsize * max(stack.n, 1) ** 2))
        with (
            npz_writer(target, _layouts(stack, end - begin)) if target else contextlib.nullcontext() as append,
            tqdm(total=stack.count, unit=" matrices", unit_scale=True, leave=False, disable=None) as progress,
        ):
            for first in range(0, stack.count, step):
                with about(source):
                    chunk = stack.read(first, min(first + step, stack.count))
                    (values, vectors), status = shoal.eigh(
                        chunk, options.uplo, subset=(begin, end), device=device, route=route, return_status=True
                    )
                failures.add(first, status)
                lowest = np.fmin.reduce(values, axis=None, initial=lowest)
                highest = np.fmax.reduce(values, axis=None, initial=highest)
                if append is not None:
                    append((vectors, values, status))
                progress.update(len(chunk))

    print(
        f"solved {stack.count - failures.total} of {stack.count} matrices ({stack.n} x {stack.n}, {stack.dtype}) "
        f"on {device} by {route} in {time.perf_counter() - started:.3f} s"
    )
    if lowest <= highest:
        print(f"eigenvalues from {lowest:.6g} to {highest:.6g}")
    for line in failures.lines():
        print(line)
    return 1 if failures.total else 0
