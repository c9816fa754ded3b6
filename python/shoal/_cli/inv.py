"""Invert matrices."""

import argparse

import shoal
from shoal._cli import batch


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "inverse")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    return batch.run_on_squares(options, shoal.inv, "inverse")
