"""Find the Cholesky factors of Hermitian positive definite matrices."""

import argparse

import shoal
from shoal._cli import batch


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "factor")
    parser.add_argument("--upper", action="store_true", help="read the upper triangle, and find U with A = U^H U")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    return batch.run_on_squares(options, shoal.cholesky, "factor", upper=options.upper)
