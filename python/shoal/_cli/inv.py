"""Invert matrices."""

import argparse
from typing import Any

from numpy.typing import NDArray

import shoal
from shoal._cli import batch


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "inverse")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    def compute(a: NDArray[Any], **common: Any) -> Any:
        inverse, status = shoal.inv(a, **common)
        return (inverse,), status

    with batch.open_matrices(options) as a:
        results = {"inverse": (a.shape[-2:], a.dtype)}
        return batch.run(options, batch.Work("inv", [(a, 2)], a.shape[:-2], a.dtype, results, compute))
