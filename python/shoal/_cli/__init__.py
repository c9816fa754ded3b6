"""The `shoal` command. Exit 0: all solved. 1: some matrices failed, and the rest are written. 2: bad input."""

import argparse
import contextlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import shoal
from shoal._cli import cholesky, eig, eigh, info, inv, lauum, pca, solve
from shoal._cli.errors import CommandError, report
from shoal._cli.interrupts import run_interruptibly


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit code."""
    sys.stderr = sys.stderr or io.StringIO()  # A job may have closed it, which the progress bar does not expect.
    parser = _Parser(prog="shoal", description="Dense linear algebra on many small matrices.")
    parser.add_argument("--version", action="version", version=f"shoal {shoal.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in (info, eigh, eig, solve, inv, cholesky, lauum, pca):
        name = command.__name__.rpartition(".")[2]
        command.configure(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    options = parser.parse_args(arguments)
    return run_interruptibly(lambda: _run(options))


def _run(options: argparse.Namespace) -> int:
    try:
        # The summary is held back, so that a failure to print it is told from all others.
        with contextlib.redirect_stdout(io.StringIO()) as summary:
            code = int(options.run(options))
        _print(summary.getvalue())
    except (CommandError, ValueError, RuntimeError, MemoryError) as error:
        report(str(error) or "out of memory")
        return 2
    return code


def _print(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        with contextlib.suppress(OSError):
            sys.stdout.close()  # Or Python would try again as it exits.
        if not isinstance(error, BrokenPipeError):  # A reader that has left, such as head, wants no more.
            raise CommandError(f"standard output: {error.strerror}") from error
