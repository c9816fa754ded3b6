"""Find the eigenvalues and right eigenvectors of general square matrices."""

import argparse
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from shoal._cli import batch
from shoal._cli.writing import Layout
from shoal._types import COMPLEX_TYPES, REAL_TYPES


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "eigenvalues, eigenvectors")
    parser.add_argument("--no-balance", action="store_true", help="neither permute nor scale rows and columns first")
    less = parser.add_mutually_exclusive_group()
    less.add_argument("--values-only", action="store_true", help="find no eigenvectors")
    less.add_argument(
        "--imaginary",
        choices=("keep", "discard", "error"),
        help="find no eigenvectors, and keep the imaginary parts, drop them, or fail the matrices that have any",
    )
    less.add_argument("--abscissa", action="store_true", help="find only the largest real part, as the array abscissa")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    imaginary = "keep" if options.values_only else options.imaginary
    largest = -math.inf

    def compute(a: NDArray[Any], **common: Any) -> Any:
        nonlocal largest
        common["balance"] = not options.no_balance
        if options.abscissa:
            *results, status = shoal.spectral_abscissa(a, **common)
        elif imaginary is not None:
            *results, status = shoal.eigvals(a, imaginary=imaginary, **common)
        else:
            (values, vectors), status = shoal.eig(a, **common)
            results = [vectors, values]
        largest = np.fmax.reduce(results[-1].real, axis=None, initial=largest)
        return results, status

    with batch.open_matrices(options) as a:
        n = a.shape[-1]
        real, complex_ = np.dtype(REAL_TYPES[a.dtype.name]), np.dtype(COMPLEX_TYPES[a.dtype.name])
        results: dict[str, Layout]
        if options.abscissa:
            function, results = "spectral_abscissa", {"abscissa": ((), real)}
        elif imaginary is not None:
            function, results = "eigvals", {"eigenvalues": ((n,), complex_ if imaginary == "keep" else real)}
        else:
            function, results = "eig", {"eigenvectors": ((n, n), complex_), "eigenvalues": ((n,), complex_)}
        work = batch.Work(function, [(a, 2)], a.shape[:-2], a.dtype, results, compute)
        return batch.run(options, work, lambda: [f"largest real part {largest:.6g}"] * bool(largest > -math.inf))
