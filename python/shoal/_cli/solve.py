"""Solve linear systems (scale A + shift I) x = b."""

import argparse
import contextlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from shoal._cli import batch
from shoal._cli.errors import CommandError
from shoal._cli.reading import Stack, open_stack


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    batch.add_options(parser, "solution")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "sides", nargs="?", type=Path, metavar="B", help="the right-hand sides (default: the input's array b)"
    )
    source.add_argument("--b", type=Path, metavar="B", help="the same, as an option")
    parser.add_argument(
        "--b-array", metavar="NAME", help="their array in a .npz file (default: its only one, or else b)"
    )
    parser.add_argument(
        "--b-holds", choices=("vectors", "matrices"), help="[..., n] or [..., n, k]; needed only if both would fit"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies A (default: 1)")
    parser.add_argument("--shift", type=float, default=0, help="is added to the diagonal (default: 0)")
    parser.set_defaults(run=_run)


def _match(a: Stack, b: Stack, holds: str | None) -> tuple[int, tuple[int, ...]]:
    """The rank of a member of b, and the batch shape of the solution."""
    n, fits = a.shape[-1], {}
    for kind, rank in (("vectors", 1), ("matrices", 2)):
        # Unless it is asked for, b is no stack of vectors that would multiply the number of systems.
        plausible = holds == kind or (holds is None and (rank == 2 or len(b.shape) < len(a.shape)))
        if plausible and len(b.shape) >= rank and b.shape[-rank] == n:
            with contextlib.suppress(ValueError):
                fits[rank] = np.broadcast_shapes(a.shape[:-2], b.shape[:-rank])
    if len(fits) == 1:
        return fits.popitem()
    found = f"{b.path}: the right-hand sides have shape {b.shape}"
    if fits:
        raise CommandError(f"{found}, which fits both vectors and matrices; choose with --b-holds")
    raise CommandError(f"{found}, expected [..., {n}] or [..., {n}, k] to go with matrices of shape {a.shape}")


def _run(options: argparse.Namespace) -> int:
    source = options.sides or options.b
    if source is None and options.input.suffix.lower() != ".npz":
        raise CommandError(f"{options.input}: expected a second file with the right-hand sides")
    array_name = options.b_array or ("b" if source is None else None)
    with batch.open_matrices(options) as a, open_stack(source or options.input, array_name, usual="b") as b:
        rank, batch_shape = _match(a, b, options.b_holds)

        def compute(matrices: NDArray[Any], sides: NDArray[Any], **common: Any) -> Any:
            columns = sides if rank == 2 else sides[..., None]
            solution, status = shoal.solve(matrices, columns, scale=options.scale, shift=options.shift, **common)
            return (solution,), status

        dtype = np.result_type(a.dtype, b.dtype)
        results = {"solution": (b.shape[-rank:], dtype)}
        return batch.run(options, batch.Work("solve", [(a, 2), (b, rank)], batch_shape, dtype, results, compute))
