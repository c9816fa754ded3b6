"""Find the Cholesky factors of Hermitian positive definite matrices."""

import argparse
from typing import Any

from numpy.typing import NDArray

import shoal
from shoal._cli import batch


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "factor")
    parser.add_argument("--upper", action="store_true", help="read the upper triangle, and find U with A = U^H U")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    def compute(a: NDArray[Any], **common: Any) -> Any:
        factor, status = shoal.cholesky(a, upper=options.upper, **common)
        return (factor,), status

    with batch.open_matrices(options) as a:
        results = {"factor": (a.shape[-2:], a.dtype)}
        return batch.run(options, batch.Work("cholesky", [(a, 2)], a.shape[:-2], a.dtype, results, compute))
