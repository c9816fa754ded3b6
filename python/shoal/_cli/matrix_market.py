"""Matrix Market files, checked before SciPy reads them.

On its own SciPy reads as much of a number as it understands, so that 1,5 is 1 and 0.15D+01 is 0.15. It drops further
numbers on a line, fills a truncated triangle with zeros, and crashes if the last line ends in a space.
"""

import bz2
import dataclasses
import gzip
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

_BLOCK_CHARACTERS = 1 << 20
_INDEX = r"\+?\d+"
_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?|(?i:nan|inf|infinity))"
_AS_SCIPY_SPELLS_IT = bytes.maketrans(b"dD", b"ee")
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open}


@dataclasses.dataclass
class Header:
    """What precedes the entries."""

    text: bytes
    """For SciPy, with as many lines as the file's own, so that its messages count alike."""
    shape: tuple[int, int]
    entries: int
    is_coordinate: bool
    field: str
    symmetry: str

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the matrix which `read_matrix` returns."""
        return np.dtype(complex if self.field == "complex" else float)


def _open(path: Path) -> IO[str]:
    # Only comments can hold other characters than ASCII, and their encoding is anyone's guess.
    opener: Callable[..., IO[str]] = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def _parse_header(file: IO[str]) -> Header:
    banner = file.readline(_BLOCK_CHARACTERS)
    if "%MatrixMarket" not in banner:
        raise ValueError("it does not begin with %%MatrixMarket in ASCII or UTF-8")
    # Integers are solved as float64 anyway, and SciPy would read one that is spelled 1e3 as 1.
    lines = [re.sub(r"(?i)\b(unsigned-)?integer\b", "real", banner)]
    while (line := file.readline()) and line.lstrip()[:1] in ("", "%"):
        lines.append("%\n")
    text = "".join((*lines, line.strip(), "\n")).encode()
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(text))
    if symmetry != "general" and rows != columns:
        raise ValueError(f"it is {symmetry}, but has {rows} rows and {columns} columns")
    if symmetry != "general" and layout == "array":
        entries = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    return Header(text, (rows, columns), entries, layout == "coordinate", field, symmetry)


def read_header(path: Path) -> Header:
    """Quick, however large the file."""
    with _open(path) as file:
        return _parse_header(file)


def _checked_text(file: IO[str], header: Header) -> io.BytesIO:
    """The header, and the entries that follow it in the file: as many as it promises, one to a line."""
    numbers = {"pattern": 0, "complex": 2}.get(header.field, 1)
    words = [_INDEX] * 2 * header.is_coordinate + [_NUMBER] * numbers
    entry = r"[ \t]+".join(words)
    bad_line = re.compile(rf"^(?![ \t]*(?:{entry}[ \t]*)?$).+", re.ASCII | re.MULTILINE)
    text, line, count = io.BytesIO(), header.text.count(b"\n") + 1, 0
    text.write(header.text)
    while count <= header.entries and (block := file.read(_BLOCK_CHARACTERS) + file.readline(_BLOCK_CHARACTERS)):
        block = re.sub("%.*", "", block)
        if found := bad_line.search(block):
            line += block.count("\n", 0, found.start())
            expected = ["two indices"] * header.is_coordinate + [[], ["a number"], ["two numbers"]][numbers]
            hint = " such as -1.5e3" if numbers else ""
            raise ValueError(f"line {line} is {found[0].strip()[:60]!r}, expected {' and '.join(expected)}{hint}")
        line += block.count("\n")
        count += len(block.split()) // len(words)
        text.write(block.encode().translate(_AS_SCIPY_SPELLS_IT, b"+"))
    if count != header.entries:
        found_count = f"there are only {count}" if count < header.entries else "there are more"
        raise ValueError(f"its header promises {header.entries} {header.symmetry} entries, but {found_count}")
    text.write(b"\n")
    text.seek(0)
    return text


def _refuse_both_triangles(header: Header, rows: NDArray[Any], columns: NDArray[Any]) -> None:
    """SciPy would add an entry to its mirror image, and so double a matrix that is given in full."""
    places = np.ravel_multi_index((np.maximum(rows, columns), np.minimum(rows, columns)), header.shape)
    if len(twice := np.intersect1d(places[rows > columns], places[rows < columns])):
        row, column = (index + 1 for index in divmod(int(twice[0]), header.shape[1]))
        raise ValueError(
            f"it is {header.symmetry}, but has both ({row}, {column}) and ({column}, {row}); "
            "give one triangle, or call it general"
        )


def read_matrix(path: Path) -> NDArray[Any]:
    """The whole matrix, dense."""
    with _open(path) as file:
        header = _parse_header(file)
        text = _checked_text(file, header)
    if header.entries == 0:  # SciPy divides by the number of rows.
        return np.zeros(header.shape, header.dtype)
    matrix = scipy.io.mmread(text, spmatrix=False)
    if not header.is_coordinate:
        return np.asarray(matrix)
    if header.symmetry != "general":  # The mirror images follow the file's own entries.
        _refuse_both_triangles(header, matrix.row[: header.entries], matrix.col[: header.entries])
    return np.asarray(matrix.toarray())
