"""Find the eigenvalues and eigenvectors of Hermitian or real symmetric matrices."""

import argparse
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from shoal._call import REAL_TYPES
from shoal._cli import batch
from shoal._eigh import checked_subset


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "eigenvalues, eigenvectors")
    parser.add_argument("--uplo", choices="LU", type=str.upper, default="L", help="the triangle to read (default: L)")
    parser.add_argument(
        "--subset", type=int, nargs=2, metavar=("BEGIN", "END"), help="keep this half-open range of eigenvalues"
    )
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    lowest, highest = math.inf, -math.inf

    def compute(a: NDArray[Any], **common: Any) -> Any:
        nonlocal lowest, highest
        (values, vectors), status = shoal.eigh(a, options.uplo, subset=options.subset, **common)
        lowest = np.fmin.reduce(values, axis=None, initial=lowest)
        highest = np.fmax.reduce(values, axis=None, initial=highest)
        return (vectors, values), status

    with batch.open_matrices(options) as a:
        n = a.shape[-1]
        begin, end = checked_subset(options.subset, n)
        results = {
            "eigenvectors": ((n, end - begin), a.dtype),
            "eigenvalues": ((end - begin,), np.dtype(REAL_TYPES[a.dtype.name])),
        }
        work = batch.Work("eigh", [(a, 2)], a.shape[:-2], a.dtype, results, compute)
        return batch.run(
            options, work, lambda: [f"eigenvalues from {lowest:.6g} to {highest:.6g}"] * bool(lowest <= highest)
        )
