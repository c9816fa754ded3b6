"""Failures that the command reports in one line."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path


class CommandError(Exception):
    """Its message names the file and the cause."""


@contextlib.contextmanager
def about(path: Path | str, context: str = "") -> Iterator[None]:
    """Turns what goes wrong inside into a CommandError about this file."""
    try:
        yield
    except CommandError:
        raise
    except MemoryError as error:
        raise CommandError(f"{path}: {str(error) or 'out of memory'}") from error
    except Exception as error:  # On a damaged file, the libraries raise errors of every kind.
        if isinstance(error, OSError) and error.strerror:
            raise CommandError(f"{path}: {error.strerror}") from error
        raise CommandError(f"{path}: {context}{str(error) or type(error).__name__}") from error


def report(message: object) -> None:
    """The error stream may be on the disk that is full, or on a terminal that is gone."""
    with contextlib.suppress(OSError):
        print("shoal:", " ".join(str(message).splitlines()), file=sys.stderr, flush=True)
