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

from shoal._call import computing_type, split_square
from shoal._cli.errors import CommandError, about

_MATRIX_MARKET_SUFFIXES = (".mtx", ".mm", ".mtx.gz")


class MatrixStack:
    """Square matrices behind `load`, which maps the file anew each time so that pages once read do not pile up."""

    def __init__(self, path: Path, load: Callable[[], NDArray[Any]]) -> None:
        self._load = load
        with about(path, "not a whole .npy array of numbers: "):
            array = load()
        with about(path):
            self.shape = array.shape
            self.batch_shape, self.n = split_square("the array", array.shape)
            self.dtype = np.dtype(computing_type("the array", array.dtype.name))
        self.count = math.prod(self.batch_shape)

    def read(self, begin: int, end: int) -> NDArray[Any]:
        """Matrices `begin` to `end`, counted with the last batch axis fastest."""
        array = self._load()
        if array.flags.c_contiguous or array.ndim <= 3:
            return array.reshape(self.count, self.n, self.n)[begin:end]
        return array[np.unravel_index(np.arange(begin, end), self.batch_shape)]


@contextlib.contextmanager
def open_stack(path: Path, array_name: str | None) -> Iterator[MatrixStack]:
    """Opens a .npy, .npz or Matrix Market file. Nothing is ever unpickled."""
    file_name = path.name.lower()
    with about(path):
        path.stat()
    if array_name is not None and not file_name.endswith(".npz"):
        raise CommandError(f"{path}: --array is given, but only a .npz file has named arrays")
    if file_name.endswith(".npy"):
        yield _mapped(path, path)
    elif file_name.endswith(".npz"):
        # A member may be compressed or in Fortran order, so it is unpacked to where it can be mapped.
        with tempfile.TemporaryDirectory(prefix="shoal-") as folder:
            unpacked = Path(folder, "array.npy")
            with about(path, "not a readable .npz file: "), zipfile.ZipFile(path) as archive:
                member = _choose_member(path, archive, array_name)
                with archive.open(member) as source, unpacked.open("wb") as target:
                    shutil.copyfileobj(source, target)
            yield _mapped(path, unpacked)
    elif file_name.endswith(_MATRIX_MARKET_SUFFIXES):
        matrix = _read_matrix_market(path)
        yield MatrixStack(path, lambda: matrix)
    else:
        raise CommandError(f"{path}: expected a file name ending in .npy, .npz, {', '.join(_MATRIX_MARKET_SUFFIXES)}")


def _mapped(path: Path, npy: Path) -> MatrixStack:
    return MatrixStack(path, lambda: np.lib.format.open_memmap(npy, mode="r"))


def _choose_member(path: Path, archive: zipfile.ZipFile, wanted: str | None) -> str:
    names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
    name = wanted or (names[0] if len(names) == 1 else "a")
    if name not in names:
        raise CommandError(f"{path}: no array named {name}; choose with --array among: {', '.join(names) or '(none)'}")
    return f"{name}.npy"


def _read_matrix_market(path: Path) -> NDArray[Any]:
    from scipy import io, sparse  # Slow to import, and needed only here.

    with about(path, "not a readable Matrix Market file: "):
        matrix = io.mmread(path, spmatrix=False)
    with about(path):
        return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
