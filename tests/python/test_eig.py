"""`eig`, `eigvals`, `eigvals_split` and `spectral_abscissa`, beside NumPy."""

import numpy as np
import pytest
from helpers import TYPES, assert_same_spectrum, hermitian, random
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import shoal

SPIRAL = np.array([[-1, 2], [-2, -1]])


def assert_small_residual(a, w, v):
    bound = 4 * max(a.shape[-1], 4) * np.finfo(w.dtype).eps
    a = a.astype(complex)
    size = np.maximum(np.linalg.norm(a, axis=(-2, -1)), np.finfo(w.dtype).tiny)
    assert np.all(np.linalg.norm(a @ v - v * w[..., None, :], axis=-2) <= bound * size[..., None])
    assert np.all(np.abs(np.linalg.norm(v, axis=-2) - 1) <= bound)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (2, 5, 10, 10), (9, 40, 40), (190, 190)])
def test_agrees_with_numpy(device, dtype, shape):
    a = random(shape, dtype)
    before = a.copy()
    result = shoal.eig(a, device=device)
    w, v = result.eigenvalues, result.eigenvectors
    assert (w.shape, v.shape) == (shape[:-1], shape)
    assert w.dtype == v.dtype == np.result_type(dtype, "complex64")
    assert_small_residual(a, w, v)
    assert_same_spectrum(w, np.linalg.eigvals(a))
    assert_same_spectrum(shoal.eigvals(a, device=device), w)
    assert_array_equal(a, before)


@given(
    st.integers(1, 7).flatmap(
        lambda n: arrays.arrays(float, (3, n, n), elements=st.sampled_from([0, 0, 1, -1, 2, 1e-9, 1e9, 1e-30, 1e30]))
    ),
    st.sampled_from(TYPES),
)
def test_matrices_of_few_values_converge_with_small_residuals(device, a, dtype):
    a = a.astype(dtype)
    assert_small_residual(a, *shoal.eig(a, balance=False, device=device))
    assert np.isfinite(shoal.eig(a, device=device).eigenvectors).all()


def test_results_are_complex_even_for_integers_with_real_eigenvalues():
    w, v = shoal.eig([[2, 1], [0, 3]])
    assert_array_equal(w, np.array([2, 3], complex), strict=True)
    np.testing.assert_allclose(v, [[1, 0.5**0.5], [0, 0.5**0.5]])


def test_imaginary_parts_are_kept_discarded_split_or_forbidden(device):
    a = np.array([SPIRAL, [[1, 0], [5, 4]]], "float32")
    assert_array_equal(shoal.eigvals(a, device=device)[0], np.array([-1 + 2j, -1 - 2j], "complex64"), strict=True)
    real, imag = shoal.eigvals_split(a, device=device)
    assert_array_equal(real + 1j * imag, shoal.eigvals(a, device=device), strict=True)
    assert_array_equal(shoal.eigvals(a, imaginary="discard", device=device), real, strict=True)
    values, status = shoal.eigvals(a, imaginary="error", device=device, return_status=True)
    assert_array_equal(status, [shoal.Status.COMPLEX_EIGENVALUE, shoal.Status.OK])
    assert_array_equal(values, [[np.nan, np.nan], real[1]])
    with pytest.raises(shoal.LinAlgError, match="1 of 2 matrices failed, the first at index 0: complex eigenvalue"):
        shoal.eigvals(a, imaginary="error", device=device)


def test_the_rounding_error_of_a_hermitian_matrix_is_not_forbidden(device):
    a = hermitian((50, 6, 6), "complex128")
    values = shoal.eigvals(a, imaginary="error", device=device)
    np.testing.assert_allclose(np.sort(values), np.linalg.eigvalsh(a), atol=1e-13)


def test_the_abscissa_is_one_real_number_for_each_matrix(device):
    a = random((4, 3, 6, 6), "complex64")
    expected = shoal.eigvals(a, device=device).real.max(-1)
    assert_array_equal(shoal.spectral_abscissa(a, device=device), expected, strict=True)
    single = shoal.spectral_abscissa(SPIRAL, device=device)
    assert (type(single), single) == (np.float64, -1)


def test_balancing_can_be_switched_off(device):
    weights = 2.0 ** (40 * np.arange(6))
    plain = random((6, 6))
    a = plain * weights / weights[:, None]
    assert_same_spectrum(shoal.eigvals(a, device=device), np.linalg.eigvals(plain))
    assert np.abs(shoal.eigvals(a.T, balance=False, device=device)).max() > 1e3


def test_a_field_gives_fields_and_keeps_its_ghost_cells(device):
    a = random((4, 5, 3, 3))
    field = [[a[..., i, j].copy() for j in range(3)] for i in range(3)]
    boxes = np.full((2, 3, 6, 7), 7.0)
    out = [list(part) for part in boxes[..., 1:-1, 1:-1]]
    shoal.eigvals_split(field, out=out, device=device)
    expected = shoal.eigvals(a, device=device)
    assert_array_equal(np.stack(out[0], -1) + 1j * np.stack(out[1], -1), expected)
    assert (boxes == 7).sum() == 6 * (6 * 7 - 4 * 5)
    assert_array_equal(np.stack(shoal.eigvals(field, device=device), -1), expected)
    assert_array_equal(shoal.spectral_abscissa(field, device=device), expected.real.max(-1))


def test_empty_input_gives_empty_output():
    assert shoal.eig(np.empty((0, 3, 3))).eigenvectors.shape == (0, 3, 3)
    assert shoal.eigvals(np.empty((2, 0, 0))).shape == (2, 0)
    assert shoal.spectral_abscissa(np.empty((0, 2, 2))).shape == (0,)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: shoal.eig(np.ones((2, 3))), shoal.LinAlgError, "expected square"),
        (lambda: shoal.eig([[1, np.inf], [0, 1]]), shoal.LinAlgError, "nonfinite"),
        (lambda: shoal.eigvals(SPIRAL, imaginary="drop"), ValueError, "imaginary is 'drop', expected \"keep\""),
        (lambda: shoal.eigvals(SPIRAL, out=np.empty(2)), TypeError, "out has type float64, expected complex128"),
        (lambda: shoal.spectral_abscissa(np.empty((2, 0, 0))), ValueError, "at least one eigenvalue"),
    ],
)
def test_misuse_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
