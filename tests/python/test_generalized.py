"""`eigh` and `eigvalsh` with `b`, beside SciPy."""

import numpy as np
import pytest
import scipy.linalg
from helpers import TYPES, adjoint, assert_close, definite, hermitian
from numpy.testing import assert_array_equal

import shoal


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [1, 3, 8, 24, 70])
@pytest.mark.parametrize("uplo", "LU")
def test_agrees_with_scipy_from_b_or_its_factor(device, dtype, n, uplo):
    a, b = hermitian((3, n, n), dtype), definite((3, n, n), dtype)
    expected = np.array([scipy.linalg.eigvalsh(*pencil) for pencil in zip(a, b, strict=True)])
    unread = np.where(np.tri(n, dtype=bool), 0, np.nan).astype(dtype)
    unread = unread.T if uplo == "U" else unread
    for metric in ({"b": b + unread}, {"b_factor": shoal.cholesky(b, upper=uplo == "U") + unread}):
        w, v = shoal.eigh(a + unread, uplo, device=device, **metric)
        assert_close(w, expected)
        assert_close(adjoint(v) @ a @ v, w[..., None] * np.eye(n, dtype=dtype))
        assert_close(adjoint(v) @ b @ v, np.zeros_like(a) + np.eye(n, dtype=dtype))
        assert_close(shoal.eigvalsh(a + unread, uplo, subset=(n // 2, n), device=device, **metric), w[:, n // 2 :])


def test_one_b_serves_a_batch_and_types_are_promoted(device):
    a, b = hermitian((2, 5, 4, 4), "float32"), definite((4, 4), "complex128")
    w, v = shoal.eigh(a, b=b, device=device)
    assert (w.dtype, v.dtype) == ("float64", "complex128")
    assert_close(a @ v, b @ v * w[..., None, :])


def test_fields_give_fields(device):
    a, b = hermitian((6, 3, 3)), definite((6, 3, 3))
    fields = [[[m[:, i, j].copy() for j in range(3)] for i in range(3)] for m in (a, b)]
    values = shoal.eigvalsh(fields[0], b=fields[1], device=device)
    assert_array_equal(np.stack(values, -1), shoal.eigvalsh(a, b=b, device=device))


def test_an_indefinite_b_has_its_own_status(device):
    b = np.array([np.eye(2), [[1, 2], [2, 1]]])
    (w, v), status = shoal.eigh(np.eye(2), b=b, device=device, return_status=True)
    assert_array_equal(status, [shoal.Status.OK, shoal.Status.NOT_POSITIVE_DEFINITE])
    assert_array_equal(w, [[1, 1], [np.nan, np.nan]])
    assert np.isnan(v[1]).all()
    with pytest.raises(shoal.LinAlgError, match="index 1: not positive definite"):
        shoal.eigvalsh(np.eye(2), b=b, device=device)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"b": np.eye(2)}, r"b has shape \(2, 2\), expected \(..., 3, 3\)"),
        ({"b_factor": np.ones((3, 2))}, r"b_factor has shape \(3, 2\), expected square"),
        ({"b": np.ones((5, 3, 3))}, "do not broadcast"),
        ({"b": np.eye(3), "b_factor": np.eye(3)}, "both b and b_factor"),
    ],
)
def test_misuse_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        shoal.eigh(np.ones((2, 3, 3)), **options)
