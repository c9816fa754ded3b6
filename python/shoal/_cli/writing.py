"""Output files that appear whole or not at all."""

import contextlib
import os
import secrets
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from shoal._cli.errors import about

Layout = tuple[tuple[int, ...], np.dtype[Any]]

# These are the process's, so that a signal handler finds them.
_partial: dict[Path, Path] = {}
"""The files being written, and the outputs that they will become."""
_renaming = threading.Lock()


def refuse_replacing(target: Path | None, inputs: Sequence[Path]) -> None:
    """Raises if the target is one of the inputs, under any name."""
    if target is not None:
        with about(target):
            if target.exists() and any(map(target.samefile, inputs)):
                raise ValueError("the output would replace the input")


def _remove_partial() -> None:
    while _partial:
        with contextlib.suppress(OSError):
            _partial.popitem()[0].unlink()


def abandon() -> None:
    """For a process that is about to end: removes what has been begun, and lets no thread begin or publish more."""
    _renaming.acquire()
    _remove_partial()


@contextlib.contextmanager
def publishing() -> Iterator[None]:
    """The files written inside take the places of their targets at the end, once all of them are on the disk."""
    try:
        yield
        with _renaming:
            for partial, path in _partial.items():
                with about(path):
                    partial.replace(path.resolve())
    finally:
        with _renaming:
            _remove_partial()


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[tuple[IO[bytes], Path | None]]:
    """The file to write, and a folder on its disk. A device or a pipe is written as it is, never renamed over."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file, None
        return
    partial = path.resolve().with_name(f".shoal-{secrets.token_hex(8)}.partial")
    with _renaming:
        file = partial.open("xb")
        _partial[partial] = path
    with file:
        if path.exists():
            with contextlib.suppress(OSError):  # Not every file system has modes to set.
                shutil.copymode(path, partial)
        yield file, partial.parent
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` at the end of `publishing`."""
    with about(path), _replacing(path) as (file, _):
        yield file


def write_header(stream: IO[bytes], layout: Layout) -> None:
    """Begins a .npy array in C order."""
    shape, dtype = layout
    np.lib.format.write_array_header_1_0(stream, {"descr": dtype.str, "fortran_order": False, "shape": shape})


def write_rows(stream: IO[bytes], rows: NDArray[Any]) -> None:
    """Continues it."""
    stream.write(rows.reshape(-1).view(np.uint8).data)


class _Sequential:
    """Hides seek and tell from zipfile: /dev/null claims to have them, and its answers would corrupt the offsets."""

    def __init__(self, file: IO[bytes]) -> None:
        self.write, self.flush, self.close = file.write, file.flush, file.close


@contextlib.contextmanager
def npz_writer(path: Path, arrays: Mapping[str, Layout]) -> Iterator[Callable[[Sequence[NDArray[Any]]], None]]:
    """Gives a function that appends the next rows of every array. Like `whole_file`, it needs `publishing`.

    A zip file takes one member at a time: the first array goes straight in, and the others wait in temporary files.
    """
    first, *others = arrays
    with about(path), _replacing(path) as (file, folder), contextlib.ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(file if folder else _Sequential(file), "w"))
        waiting = [stack.enter_context(tempfile.TemporaryFile(dir=folder)) for _ in others]

        @contextlib.contextmanager
        def member(name: str) -> Iterator[IO[bytes]]:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                write_header(stream, arrays[name])
                yield stream

        with member(first) as direct:

            def append(parts: Sequence[NDArray[Any]]) -> None:
                for stream, part in zip((direct, *waiting), parts, strict=True):
                    write_rows(stream, part)

            yield append

        for name, spool in zip(others, waiting, strict=True):
            spool.seek(0)
            with member(name) as stream:
                shutil.copyfileobj(spool, stream)
