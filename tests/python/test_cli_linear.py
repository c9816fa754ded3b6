"""`shoal solve`, `shoal inv` and `shoal cholesky`. They share reading and writing with `shoal eigh`."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import assert_close, definite, general
from numpy.testing import assert_array_equal

A = definite((3, 5, 4, 4))


def test_inv_and_cholesky_write_their_results(run, device):
    np.save("a.npy", np.asfortranarray(A).astype(">f8"))
    for arguments, name, expected in (
        (["inv"], "inverse", np.linalg.inv(A)),
        (["cholesky"], "factor", np.linalg.cholesky(A)),
        (["cholesky", "--upper"], "factor", np.linalg.cholesky(A, upper=True)),
    ):
        code, out, _ = run(*arguments, "a.npy", "-o", "out.npz", "--device", device)
        assert code == 0
        assert out.startswith("solved 15 of 15 matrices (4 x 4, float64)")
        with np.load("out.npz") as written:
            assert_close(written[name], expected)
            assert_array_equal(written["status"], np.zeros((3, 5), "int32"), strict=True)


@pytest.mark.parametrize(
    ("shape", "vectors"),
    [((4,), True), ((3, 5, 4), True), ((4, 2), False), ((3, 1, 4, 6), False), ((2, 1, 1, 4, 1), False)],
)
def test_solve_takes_vectors_or_matrices_and_broadcasts(run, device, shape, vectors):
    b = general(shape, "complex64")
    np.savez("both.npz", a=A, b=b)
    np.save("b.npy", b)
    expected = np.linalg.solve(2 * A + np.eye(4), b[..., None] if vectors else b)
    for files in (["both.npz"], ["both.npz", "b.npy"], ["both.npz", "--b", "both.npz"]):
        assert run("solve", *files, "--scale", "2", "--shift", "1", "-o", "out.npz", "--device", device)[0] == 0
        with np.load("out.npz") as written:
            assert_close(written["solution"], expected[..., 0] if vectors else expected)


def test_solve_reads_matrix_market(run):
    scipy.io.mmwrite("a.mtx", np.array([[2, 1], [0, 4]]))
    scipy.io.mmwrite("b.mtx", np.array([[4], [8]]))
    assert run("solve", "a.mtx", "b.mtx", "-o", "out.npz")[0] == 0
    with np.load("out.npz") as written:
        assert_array_equal(written["solution"], [[1], [2]])


def test_ambiguous_right_hand_sides_must_be_settled(run):
    a, b = general((4, 4, 4)), general((4, 4), seed=1)
    np.savez("both.npz", a=a, b=b)
    code, _, error = run("solve", "both.npz")
    assert (code, "fits both vectors and matrices" in error) == (2, True)
    for holds, expected in (("vectors", np.linalg.solve(a, b[..., None])[..., 0]), ("matrices", np.linalg.solve(a, b))):
        assert run("solve", "both.npz", "--b-holds", holds, "-o", "out.npz")[0] == 0
        with np.load("out.npz") as written:
            assert_close(written["solution"], expected)


@pytest.mark.parametrize(("command", "cause"), [("inv", "singular"), ("cholesky", "not positive definite")])
def test_failed_matrices_are_listed_and_the_rest_written(run, command, cause):
    a = A.copy()
    a[2, 1] = 0
    np.save("a.npy", a)
    code, out, _ = run(command, "a.npy", "-o", "out.npz")
    assert (code, f"1 failed at index (2, 1): {cause}" in out) == (1, True)
    with np.load("out.npz") as written:
        assert_array_equal(np.isnan(written[written.files[0]]).any((-1, -2)), written["status"] != 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.npy"], "a.npy: expected a second file"),
        (["a.npy", "absent.npy"], "absent.npy: No such file"),
        (["a.npy", "short.npy"], "short.npy: the right-hand sides have shape (3,), expected [..., 4]"),
        (["a.npy", "cut.npy"], "cut.npy: not a whole .npy"),
        (["only.npz"], "only.npz: no array named b; choose with --b-array among: a"),
        (["a.npy", "b.npy", "-o", "b.npy"], "b.npy: the output would replace the input"),
    ],
)
def test_bad_right_hand_sides_are_named_in_one_line(run, arguments, words):
    np.save("a.npy", A)
    np.save("b.npy", np.ones(4))
    np.save("short.npy", np.ones(3))
    np.savez("only.npz", a=A)
    Path("cut.npy").write_bytes(Path("b.npy").read_bytes()[:-4])
    code, _, error = run("solve", *arguments)
    assert (code, error.count("\n")) == (2, 1)
    assert words in error
    assert_array_equal(np.load("b.npy"), np.ones(4))
