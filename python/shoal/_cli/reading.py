"""Stacks of matrices in files, read a chunk at a time."""

import contextlib
import functools
import math
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from shoal._cli.errors import CommandError, about
from shoal._types import computing_type

_MATRIX_MARKET_SUFFIXES = tuple(plain + packing for plain in (".mtx", ".mm") for packing in ("", ".gz", ".bz2"))


class Stack:
    """An array behind `load`, which maps the file anew each time so that pages once read do not pile up.

    Only the header has been read at first, so that a shape which cannot be solved is refused at once.
    """

    def __init__(
        self, path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], load: Callable[[], NDArray[Any]]
    ) -> None:
        self.path = path
        self.shape = shape
        self._load = load
        with about(path):
            self.dtype = np.dtype(computing_type("the array", dtype.name))

    def read(self, members: range, batch_shape: tuple[int, ...], item_rank: int) -> NDArray[Any]:
        """Some members of the array broadcast to `batch_shape`, counted with the last axis fastest."""
        item_shape = self.shape[-item_rank:]
        with about(self.path):
            array = np.broadcast_to(self._load(), batch_shape + item_shape)
            if array.flags.c_contiguous or len(batch_shape) <= 1:
                return array.reshape(math.prod(batch_shape), *item_shape)[members.start : members.stop]
            return array[np.unravel_index(np.arange(members.start, members.stop), batch_shape)]


@contextlib.contextmanager
def open_stack(path: Path, array_name: str | None, usual: str = "a") -> Iterator[Stack]:
    """Opens a .npy, .npz or Matrix Market file. Of several arrays the `usual` one is taken. Nothing is unpickled."""
    file_name = path.name.lower()
    with about(path):
        path.stat()
    if array_name is not None and not file_name.endswith(".npz"):
        raise CommandError(f"{path}: {_option_for(usual)} is given, but only a .npz file has named arrays")
    if file_name.endswith(".npy"):
        yield _open_npy(path)
    elif file_name.endswith(".npz"):
        with contextlib.ExitStack() as resources:
            yield _open_npz(path, array_name, usual, resources)
    elif file_name.endswith(_MATRIX_MARKET_SUFFIXES):
        yield _open_matrix_market(path)
    else:
        raise CommandError(f"{path}: expected a file name ending in .npy, .npz, {', '.join(_MATRIX_MARKET_SUFFIXES)}")


def _option_for(usual: str) -> str:
    return "--array" if usual == "a" else f"--{usual}-array"


def _open_npy(path: Path) -> Stack:
    load = functools.partial(np.lib.format.open_memmap, path, mode="r")
    with about(path, "not a whole .npy array of numbers: "):
        array = load()
    return Stack(path, array.shape, array.dtype, load)


def _open_npz(path: Path, array_name: str | None, usual: str, resources: contextlib.ExitStack) -> Stack:
    """A member may be compressed or in Fortran order, so it is unpacked to where it can be mapped."""
    damaged = functools.partial(about, path, "not a readable .npz file: ")
    with damaged():
        archive = resources.enter_context(zipfile.ZipFile(path))
        member = _choose_member(path, archive, array_name, usual)
        with archive.open(member) as source:
            is_first_version = np.lib.format.read_magic(source) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
            shape, is_fortran, dtype = read(source)
            offset = source.tell()

    @functools.cache
    def unpacked() -> IO[bytes]:
        with archive.open(member) as source:
            return resources.enter_context(_temporary_copy(path, source))

    def load() -> NDArray[Any]:
        with damaged():
            return np.memmap(unpacked(), dtype, "r", offset, shape, "F" if is_fortran else "C")

    return Stack(path, shape, dtype, load)


def _temporary_copy(path: Path, source: IO[bytes]) -> IO[bytes]:
    """It has no name, so not even a killed process leaves it behind."""
    try:
        with contextlib.ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.flush()
            on_failure.pop_all()
    except OSError as error:
        raise CommandError(
            f"{path}: {error.strerror or error} while unpacking it into the temporary folder; TMPDIR names another"
        ) from error
    return copy


def _choose_member(path: Path, archive: zipfile.ZipFile, wanted: str | None, usual: str) -> str:
    names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
    name = wanted or (names[0] if len(names) == 1 else usual)
    if name not in names:
        raise CommandError(
            f"{path}: no array named {name}; choose with {_option_for(usual)} among: {', '.join(names) or '(none)'}"
        )
    return f"{name}.npy"


def _open_matrix_market(path: Path) -> Stack:
    from shoal._cli import matrix_market  # SciPy is slow to import, and needed only here.

    damaged = functools.partial(about, path, "not a readable Matrix Market file: ")
    with damaged():
        header = matrix_market.read_header(path)

    @functools.cache
    def load() -> NDArray[Any]:
        with damaged():
            return matrix_market.read_matrix(path)

    return Stack(path, header.shape, header.dtype, load)
