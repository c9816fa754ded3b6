"""Every command reads each of its file arguments alike, however it was saved."""

import bz2
import gzip
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import saved
from numpy.testing import assert_array_equal

from shoal._cli import matrix_market

# Positive definite in either triangle, but not symmetric, so that a transposed reading shows.
A = np.array([[9.0, 1, 2], [3, 8, 0], [1, 2, 7]])
ARGUMENTS = [
    "eigh FILE",
    "eigh a.npy --b FILE",
    "eig FILE",
    "solve FILE a.npy",
    "solve a.npy FILE",
    "solve a.npy --b FILE",
    "inv FILE",
    "cholesky FILE",
    "lauum FILE",
]
DENSE = saved(scipy.io.mmwrite, A)
FILES = {
    "fortran.npy": saved(np.save, np.asfortranarray(A)),
    "BIG-ENDIAN.NPY": saved(np.save, A.astype(">f8")),
    "unsigned.npy": saved(np.save, A.astype("uint8")),
    "version 3.npy": saved(np.lib.format.write_array, A, version=(3, 0)),
    "données 1.NPZ": saved(np.savez_compressed, stiffness=np.asfortranarray(A.astype(">i4"))),
    "windows.MTX": b"\xef\xbb\xbf" + DENSE.replace(b"\n", b"\r\n"),
    "integer.mm": saved(scipy.io.mmwrite, scipy.sparse.coo_array(A.astype(int))),
    "PACKED.MTX.GZ": gzip.compress(DENSE),
    "packed.mtx.bz2": bz2.compress(DENSE),
    os.fsdecode(b"latin-1 \xe9.mtx"): DENSE,
}


@pytest.fixture(autouse=True)
def clean_file(run):
    np.save("a.npy", A)


def results(run, arguments, name):
    code, _, err = run(*(word.replace("FILE", name) for word in arguments.split()), "-o", "o.npz", "--device", "cpu")
    assert (code, err) == (0, "")
    with np.load("o.npz") as written:
        return dict(written)


def assert_read_as(run, name, expected, arguments="lauum FILE"):
    np.save("clean.npy", expected)
    found, clean = results(run, arguments, name), results(run, arguments, "clean.npy")
    assert found.keys() == clean.keys()
    for key in clean:
        assert_array_equal(found[key], clean[key], strict=True, err_msg=ascii(name))


def assert_refused(run, name, words, arguments="inv FILE"):
    before = set(Path().iterdir())
    code, out, err = run(*(word.replace("FILE", name) for word in arguments.split()), "-o", "o.npz", "--device", "cpu")
    assert (code, out, err.count("\n"), set(Path().iterdir())) == (2, "", 1, before)
    assert err.startswith(f"shoal: {name}: ")
    assert words in err


@pytest.mark.parametrize("arguments", ARGUMENTS)
def test_each_file_argument_takes_every_form(run, arguments):
    for name, content in FILES.items():
        Path(name).write_bytes(content)
        assert_read_as(run, name, A, arguments)
    np.save("bool.npy", np.eye(3, dtype=bool))
    assert_read_as(run, "bool.npy", np.eye(3), arguments)


def test_a_later_version_of_npy_inside_npz(run):
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.npy", FILES["version 3.npy"])
    assert_read_as(run, "x.npz", A)


GENERAL = [[1.5, 3], [-2, 4]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("array real general|2 2|1.5|-2|3|4|", GENERAL),
        ("array real general|2 2|1.5|-2|3|4", GENERAL),
        ("array real general|2 2|1.5|-2|3|4 ", GENERAL),
        ("ARRAY REAL GENERAL |% caf\xe9||%|  2\t2 ||  1.5 % first|-2|% second column|3|4||% end", GENERAL),
        ("array real general|2 2| 0.15D+01|-.2d1|+3.|4.0E+000|", GENERAL),
        ("array integer general|2 2|1|-2|3|1e3|", [[1.0, 3], [-2, 1000]]),
        ("array real symmetric|2 2|1|2|3|", [[1.0, 2], [2, 3]]),
        ("array real skew-symmetric|3 3|1|2|3|", [[0.0, -1, -2], [1, 0, -3], [2, 3, 0]]),
        ("array complex symmetric|2 2|1 0|2 1|3 0|", [[1, 2 + 1j], [2 + 1j, 3]]),
        ("array complex hermitian|2 2|1 0|2 1|3 0|", [[1, 2 - 1j], [2 + 1j, 3]]),
        ("array real general|0 0|", np.zeros((0, 0))),
        ("coordinate real general|2 2 5|2 2 4|1 1 1|1 2 3|2 1 -2|1 1 .5 ", GENERAL),
        ("coordinate real general|2 2 0|", np.zeros((2, 2))),
        ("coordinate real symmetric|3 3 3|2 1 5|1 3 6|2 2 7|", [[0.0, 5, 6], [5, 7, 0], [6, 0, 0]]),
        ("coordinate integer skew-symmetric|2 2 1|2 1 3|", [[0.0, -3], [3, 0]]),
        ("coordinate complex hermitian|2 2 2|1 1 1 0|2 1 5 1|", [[1, 5 - 1j], [5 + 1j, 0]]),
        ("coordinate pattern general|2 2 2|1 1|2 1|", [[1.0, 0], [1, 0]]),
        ("coordinate pattern symmetric|2 2 2|1 1|2 1|", [[1.0, 1], [1, 0]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_matrix_market(run, text, expected):
    for line_end in ("\n", "\r\n", "\r"):
        Path("x.mtx").write_bytes(f"%%MatrixMarket matrix {text}".replace("|", line_end).encode("latin-1"))
        assert_read_as(run, "x.mtx", expected)  # lauum reads one triangle, and hands on the other.


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("array real general|% a comment|2 2|1|2|1,5|4|", "line 6 is '1,5', expected a number"),
        ("array real general|1 1|1.#INF|", "line 3 is '1.#INF'"),
        ("array real general|1 1|0.15-100|", "line 3 is '0.15-100'"),
        ("array real general|1 1|1\0|", "line 3 is '1\\x00'"),
        ("array real general|2 2|1 2|3 4|", "line 3 is '1 2'"),
        ("array complex general|1 1|1|", "expected two numbers"),
        ("array real symmetric|2 2|1|2|", "promises 3 symmetric entries, but there are only 2"),
        ("array real symmetric|2 2|1|2|2|3|", "promises 3 symmetric entries, but there are more"),
        ("array real skew-symmetric|2 2|1|2|", "but there are more"),
        ("array real symmetric|2 3|1|2|3|", "it is symmetric, but has 2 rows and 3 columns"),
        ("coordinate real general|2 2 1|1 1 1 7|", "line 3 is '1 1 1 7', expected two indices and a number"),
        ("coordinate real general|% a comment||2 2 2|1 1 1|% another|0 1 1|", "Line 7: Row index out of bounds"),
        ("coordinate real general|2 2 1000000000000|1 1 1|", "but there are only 1"),
        ("coordinate real symmetric|2 2 3|1 1 1|2 1 5|1 2 5|", "has both (2, 1) and (1, 2)"),
        ("coordinate real general|50000 50000 1|never read|", "n is 50000, expected at most 46340"),
        ("coordinate real general|", "not a readable Matrix Market file"),
    ],
)
def test_matrix_market_that_could_be_misread_is_refused(run, text, words):
    Path("x.mtx").write_text(f"%%MatrixMarket matrix {text}".replace("|", "\n"))
    assert_refused(run, "x.mtx", words)


def test_matrix_market_is_checked_across_blocks(run, monkeypatch):
    monkeypatch.setattr(matrix_market, "_BLOCK_CHARACTERS", 50)
    a = np.arange(400.0).reshape(20, 20) + 0.125
    lines = saved(scipy.io.mmwrite, a).splitlines()
    Path("x.mtx").write_bytes(b"\n".join(lines))
    assert_read_as(run, "x.mtx", a)
    Path("x.mtx").write_bytes(b"\n".join([*lines[:299], b"1;", *lines[300:]]))
    assert_refused(run, "x.mtx", "line 300 is '1;'")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("x.mtx", DENSE.decode().encode("utf-16"), "in ASCII or UTF-8"),
        ("x.mtx.gz", gzip.compress(DENSE)[:-4], "ended before"),
        ("x.mtx.gz", DENSE, "Not a gzipped file"),
    ],
    ids=["utf-16", "truncated", "unpacked"],
)
def test_matrix_market_that_is_not_what_its_name_says(run, name, content, words):
    Path(name).write_bytes(content)
    assert_refused(run, name, words)


@pytest.mark.parametrize(
    ("shape", "words"),
    [((50000, 50000), "expected at most 46340"), ((10**6, 10**6, 3), "expected square"), ((3, 3), "not a readable")],
)
def test_the_header_in_a_npz_file_is_judged_before_its_data(run, shape, words):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.writestr("a.npy", header.getvalue())
    assert_refused(run, "x.npz", words)


class LeavesAMark:
    def __reduce__(self):
        return os.mkdir, ("mark",)


@pytest.mark.parametrize("arguments", [*ARGUMENTS, "pca FILE"])
def test_nothing_is_unpickled(run, arguments):
    objects = np.full((1, 3, 3), LeavesAMark())
    np.save("x.npy", objects)
    np.savez("x.npz", objects)
    Path("pickle.npy").write_bytes(objects.dumps())
    Path("pickle.npz").write_bytes(objects.dumps())
    for name in ("x.npy", "x.npz", "pickle.npy", "pickle.npz"):
        assert_refused(run, name, "", arguments)
    assert not Path("mark").exists()
    np.load("x.npy", allow_pickle=True)
    assert Path("mark").exists()


def test_accents_under_the_c_locale():
    Path("matrice é.mtx").write_bytes(DENSE.replace(b"\n%", "\n% é".encode()))
    done = subprocess.run(
        [sys.executable, "-m", "shoal", "solve", "matrice é.mtx", "a.npy", "-o", "résultat 1.npz", "--device", "cpu"],
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    with np.load("résultat 1.npz") as written:
        np.testing.assert_allclose(written["solution"], np.eye(3), atol=1e-15)
