"""`shoal eig` and `shoal eigh --b`. They share reading and writing with `shoal eigh`."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import assert_close, definite, hermitian, random
from numpy.testing import assert_array_equal

import shoal

A = random((3, 5, 4, 4), "float32")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], lambda **o: shoal.eig(A, **o)._asdict()),
        (["--no-balance"], lambda **o: shoal.eig(A, balance=False, **o)._asdict()),
        (["--values-only"], lambda **o: {"eigenvalues": shoal.eigvals(A, **o)}),
        (["--imaginary", "discard"], lambda **o: {"eigenvalues": shoal.eigvals(A, **o).real}),
        (["--abscissa"], lambda **o: {"abscissa": shoal.spectral_abscissa(A, **o)}),
    ],
)
def test_eig_writes_what_is_asked_for(run, device, flags, expected):
    np.save("a.npy", np.asfortranarray(A).astype(">f4"))
    code, out, _ = run("eig", "a.npy", *flags, "-o", "out.npz", "--device", device)
    assert code == 0
    assert out.startswith("solved 15 of 15 matrices (4 x 4, float32)")
    assert f"largest real part {np.linalg.eigvals(A).real.max():.6g}"[:-2] in out
    arrays = expected(device=device) | {"status": np.zeros((3, 5), "int32")}
    with np.load("out.npz") as written:
        assert set(written) == set(arrays)
        for name, array in arrays.items():
            assert_array_equal(written[name], array, strict=True)


def test_eig_reports_complex_eigenvalues_when_they_are_forbidden(run):
    scipy.io.mmwrite("rotation.mtx", np.array([[0, 1], [-1, 0]]))
    code, out, _ = run("eig", "rotation.mtx", "--imaginary", "error")
    assert code == 1
    assert out.endswith("1 failed: complex eigenvalue\n")


def test_eigh_takes_b_or_its_factor_from_any_file(run, device):
    a, b = hermitian((3, 5, 4, 4)), definite((4, 4), "complex128")
    np.savez("both.npz", a=a, b=b)
    np.save("b.npy", b)
    scipy.io.mmwrite("factor.mtx", np.linalg.cholesky(b))
    expected = shoal.eigh(a, b=b, subset=(1, 3))
    for flags in (["--b", "b.npy"], ["--b", "both.npz"], ["--b-array", "b"], ["--b", "factor.mtx", "--factored"]):
        assert run("eigh", "both.npz", *flags, "--subset", "1", "3", "-o", "out.npz", "--device", device)[0] == 0
        with np.load("out.npz") as written:
            assert_close(written["eigenvalues"], expected.eigenvalues)
            assert_close(written["eigenvectors"], expected.eigenvectors)


def test_eigh_reports_an_indefinite_b_and_writes_the_rest(run):
    np.save("a.npy", np.eye(2))
    np.save("b.npy", [np.eye(2), -np.eye(2)])
    code, out, _ = run("eigh", "a.npy", "--b", "b.npy", "-o", "out.npz")
    assert code == 1
    assert "1 failed at index 1: not positive definite" in out
    with np.load("out.npz") as written:
        assert_array_equal(written["eigenvalues"], [[1, 1], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eigh", "a.npy", "--b", "small.npy"], "small.npy: B has shape (2, 2), expected one that goes with"),
        (["eigh", "a.npy", "--b", "absent.npy"], "absent.npy"),
        (["eigh", "a.npy", "--factored"], "--factored is given, but there is no --b"),
        (["eig", "a.npy", "--abscissa", "--values-only"], "not allowed with"),
    ],
)
def test_bad_input_is_named_in_one_line(run, arguments, words):
    np.save("a.npy", A)
    np.save("small.npy", np.eye(2))
    code, _, err = run(*arguments, "-o", "out.npz")
    assert (code, err.count("\n")) == (2, 1)
    assert words in err
    assert not Path("out.npz").exists()
