"""Find the eigenvalues and eigenvectors of Hermitian or real symmetric matrices."""

import argparse
import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from shoal._cli import batch
from shoal._cli.errors import CommandError
from shoal._cli.reading import Stack, open_stack
from shoal._eigh import checked_subset
from shoal._types import REAL_TYPES


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "eigenvalues, eigenvectors")
    parser.add_argument("--uplo", choices="LU", type=str.upper, default="L", help="the triangle to read (default: L)")
    parser.add_argument(
        "--subset", type=int, nargs=2, metavar=("BEGIN", "END"), help="keep this half-open range of eigenvalues"
    )
    parser.add_argument("--b", type=Path, metavar="B", help="positive definite matrices, to solve A x = w B x")
    parser.add_argument(
        "--b-array", metavar="NAME", help="their array in a .npz file; without --b, that file is the input"
    )
    parser.add_argument("--factored", action="store_true", help="B holds Cholesky factors, in the triangle --uplo")
    parser.set_defaults(run=_run)


def _common_batch(a: Stack, b: Stack) -> tuple[int, ...]:
    with contextlib.suppress(ValueError):
        if b.shape[-2:] == a.shape[-2:]:
            return np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    raise CommandError(f"{b.path}: B has shape {b.shape}, expected one that goes with matrices of shape {a.shape}")


def _run(options: argparse.Namespace) -> int:
    generalized = options.b is not None or options.b_array is not None
    if options.factored and not generalized:
        raise CommandError("--factored is given, but there is no --b")
    lowest, highest = math.inf, -math.inf

    def compute(a: NDArray[Any], b: NDArray[Any] | None = None, **common: Any) -> Any:
        nonlocal lowest, highest
        common["b_factor" if options.factored else "b"] = b
        (values, vectors), status = shoal.eigh(a, options.uplo, subset=options.subset, **common)
        lowest = np.fmin.reduce(values, axis=None, initial=lowest)
        highest = np.fmax.reduce(values, axis=None, initial=highest)
        return (vectors, values), status

    with batch.open_matrices(options) as a, contextlib.ExitStack() as files:
        function, inputs, batch_shape, dtype = "eigh", [(a, 2)], a.shape[:-2], a.dtype
        if generalized:
            b = files.enter_context(open_stack(options.b or options.input, options.b_array, usual="b"))
            function, batch_shape, dtype = "generalized_eigh", _common_batch(a, b), np.result_type(dtype, b.dtype)
            inputs.append((b, 2))
        n = a.shape[-1]
        begin, end = checked_subset(options.subset, n)
        results = {
            "eigenvectors": ((n, end - begin), dtype),
            "eigenvalues": ((end - begin,), np.dtype(REAL_TYPES[dtype.name])),
        }
        work = batch.Work(function, inputs, batch_shape, dtype, results, compute)
        return batch.run(
            options, work, lambda: [f"eigenvalues from {lowest:.6g} to {highest:.6g}"] * bool(lowest <= highest)
        )
