"""The `shoal` command. Exit 0: all solved. 1: some matrices failed, and the rest are written. 2: bad input."""

import argparse
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import shoal
from shoal._cli import cholesky, eig, eigh, info, inv, lauum, pca, solve
from shoal._cli.errors import CommandError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit code."""
    parser = _Parser(prog="shoal", description="Dense linear algebra on many small matrices.")
    parser.add_argument("--version", action="version", version=f"shoal {shoal.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in (info, eigh, eig, solve, inv, cholesky, lauum, pca):
        name = command.__name__.rpartition(".")[2]
        command.configure(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    options = parser.parse_args(arguments)

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinds, and so removes partial output.
    try:
        return int(options.run(options))
    except (CommandError, ValueError, RuntimeError, MemoryError) as error:
        print("shoal:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
