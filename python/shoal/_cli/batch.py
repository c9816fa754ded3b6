"""What the commands on stacks of matrices share: options, the loop over chunks, and the summary."""

import argparse
import contextlib
import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import shoal
from shoal._arguments import split_square
from shoal._cli import devices
from shoal._cli.errors import about
from shoal._cli.failures import Failures
from shoal._cli.reading import Stack, open_stack
from shoal._cli.writing import Layout, npz_writer, publishing, refuse_replacing

_CHUNK_BYTES = 64 << 20


@dataclasses.dataclass
class Work:
    """`compute(*chunks, **options)` returns the results and the status. Each input is paired with its members' rank."""

    function: str
    inputs: Sequence[tuple[Stack, int]]
    batch_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    results: Mapping[str, Layout]
    """Of one member. The largest comes first."""
    compute: Callable[..., tuple[Sequence[NDArray[Any]], NDArray[np.int32]]]


def add_options(parser: argparse.ArgumentParser, results: str) -> None:
    """The input, the output and the device."""
    parser.add_argument("input", type=Path, help=".npy, .npz or Matrix Market (.mtx); the last two axes are a matrix")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.npz", help=f"write the arrays {results} and status")
    parser.add_argument("--array", metavar="NAME", help="the array of a .npz file (default: its only one, or else a)")
    devices.add_option(parser)


@contextlib.contextmanager
def open_matrices(options: argparse.Namespace) -> Iterator[Stack]:
    """Settles the device, and opens the square matrices."""
    options.device = devices.settle(options.device)
    options.started = time.perf_counter()
    with open_stack(options.input, options.array) as stack, about(options.input):
        split_square("the array", stack.shape)
        yield stack


def run(options: argparse.Namespace, work: Work, describe: Callable[[], Sequence[str]] = tuple) -> int:
    """Does the work, prints the summary with the lines that `describe` adds, and returns the exit code."""
    target, device = options.output, options.device
    refuse_replacing(target, [stack.path for stack, _ in work.inputs])
    n, count = work.inputs[0][0].shape[-1], math.prod(work.batch_shape)
    with about(options.input):
        route = shoal.route_for(work.function, (count, n, n), work.dtype, device=device)
    layouts = {name: (work.batch_shape + shape, dtype) for name, (shape, dtype) in work.results.items()}
    layouts["status"] = (work.batch_shape, np.dtype(np.int32))
    entries = sum(math.prod(stack.shape[-rank:]) for stack, rank in work.inputs)
    step = max(1, _CHUNK_BYTES // (work.dtype.itemsize * max(entries, 1)))
    failures = Failures(work.batch_shape)
    with (
        publishing(),
        npz_writer(target, layouts) if target else contextlib.nullcontext() as append,
        tqdm(total=count, unit=" matrices", unit_scale=True, leave=False, disable=None) as progress,
    ):
        for begin in range(0, count, step):
            members = range(begin, min(begin + step, count))
            chunks = [stack.read(members, work.batch_shape, rank) for stack, rank in work.inputs]
            with about(options.input):
                results, status = work.compute(*chunks, device=device, route=route, return_status=True)
            failures.add(begin, status)
            if append is not None:
                append((*results, status))
            progress.update(len(members))

    print(
        f"solved {count - failures.total} of {count} matrices ({n} x {n}, {work.dtype}) "
        f"on {device} by {route} in {time.perf_counter() - options.started:.3f} s"
    )
    for line in (*describe(), *failures.lines()):
        print(line)
    return 1 if failures.total else 0


def run_on_squares(options: argparse.Namespace, function: Callable[..., Any], name: str, **settings: Any) -> int:
    """Runs a function of Shoal's that makes one matrix of each, for the array `name`."""

    def compute(a: NDArray[Any], **common: Any) -> Any:
        result, status = function(a, **settings, **common)
        return (result,), status

    with open_matrices(options) as a:
        results = {name: (a.shape[-2:], a.dtype)}
        return run(options, Work(function.__name__, [(a, 2)], a.shape[:-2], a.dtype, results, compute))
