"""Failures that the command reports in one line."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError

# What NumPy, SciPy and zipfile raise on a damaged file.
_FILE_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    EOFError,
    OverflowError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


class CommandError(Exception):
    """Its message names the file and the cause."""


@contextlib.contextmanager
def about(path: Path, context: str = "") -> Iterator[None]:
    """Turns what goes wrong inside into a CommandError about this file."""
    try:
        yield
    except _FILE_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise CommandError(f"{path}: {error.strerror}") from error
        raise CommandError(f"{path}: {context}{error or 'out of memory'}") from error
