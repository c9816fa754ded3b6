"""Stacks of matrices in files, read a chunk at a time."""

import contextlib
import math
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal._call import computing_type
from shoal._cli.errors import CommandError, about

_MATRIX_MARKET_SUFFIXES = (".mtx", ".mm", ".mtx.gz")


class Stack:
    """An array behind `load`, which maps the file anew each time so that pages once read do not pile up."""

    def __init__(self, path: Path, load: Callable[[], NDArray[Any]]) -> None:
        self.path = path
        self._load = load
        with about(path, "not a whole .npy array of numbers: "):
            array = load()
        with about(path):
            self.shape = array.shape
            self.dtype = np.dtype(computing_type("the array", array.dtype.name))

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
        yield _mapped(path, path)
    elif file_name.endswith(".npz"):
        # A member may be compressed or in Fortran order, so it is unpacked to where it can be mapped.
        with tempfile.TemporaryDirectory(prefix="shoal-") as folder:
            unpacked = Path(folder, "array.npy")
            with about(path, "not a readable .npz file: "), zipfile.ZipFile(path) as archive:
                member = _choose_member(path, archive, array_name, usual)
                with archive.open(member) as source, unpacked.open("wb") as target:
                    shutil.copyfileobj(source, target)
            yield _mapped(path, unpacked)
    elif file_name.endswith(_MATRIX_MARKET_SUFFIXES):
        matrix = _read_matrix_market(path)
        yield Stack(path, lambda: matrix)
    else:
        raise CommandError(f"{path}: expected a file name ending in .npy, .npz, {', '.join(_MATRIX_MARKET_SUFFIXES)}")


def _option_for(usual: str) -> str:
    return "--array" if usual == "a" else f"--{usual}-array"


def _mapped(path: Path, npy: Path) -> Stack:
    return Stack(path, lambda: np.lib.format.open_memmap(npy, mode="r"))


def _choose_member(path: Path, archive: zipfile.ZipFile, wanted: str | None, usual: str) -> str:
    names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
    name = wanted or (names[0] if len(names) == 1 else usual)
    if name not in names:
        raise CommandError(
            f"{path}: no array named {name}; choose with {_option_for(usual)} among: {', '.join(names) or '(none)'}"
        )
    return f"{name}.npy"


def _read_matrix_market(path: Path) -> NDArray[Any]:
    from scipy import io, sparse  # Slow to import, and needed only here.

    with about(path, "not a readable Matrix Market file: "):
        matrix = io.mmread(path, spmatrix=False)
    with about(path):
        return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
