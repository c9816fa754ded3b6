"""Multiply triangular matrices by their conjugate transposes: one triangle of L^H L, or of U U^H."""

import argparse

import shoal
from shoal._cli import batch


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "product")
    parser.add_argument("--upper", action="store_true", help="read the upper triangle U, and find U U^H")
    parser.add_argument(
        "--write-opposite", action="store_true", help="write the product into the triangle that is not read"
    )
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    return batch.run_on_squares(
        options, shoal.lauum, "product", upper=options.upper, write_opposite=options.write_opposite
    )
