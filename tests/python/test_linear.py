"""Solves, inverses, determinants, Cholesky and products, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from helpers import TYPES, adjoint, assert_close, definite, general
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import shoal

SHAPES = [(3, 3), (2, 5, 10, 10), (3, 40, 40), (1, 150, 150), (0, 4, 4), (2, 0, 0)]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_functions_of_one_matrix_agree_with_numpy(shape, dtype, device):
    a, spd = general(shape, dtype), definite(shape, dtype)
    assert_close(shoal.inv(a, device=device), np.linalg.inv(a))
    assert_close(shoal.det(a, device=device), np.linalg.det(a))
    found, expected = shoal.slogdet(a, device=device), np.linalg.slogdet(a)
    assert_close(found.sign, expected.sign)
    assert_close(found.logabsdet, expected.logabsdet)
    for upper in (False, True):
        assert_close(shoal.cholesky(spd, upper=upper, device=device), np.linalg.cholesky(spd, upper=upper))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_to_solve_agrees_with_numpy(shape, dtype, device):
    a, spd = general(shape, dtype), definite(shape, dtype)
    for b in (general(shape[-1:], dtype), general((*shape[:-1], 2), dtype)):
        assert_close(shoal.solve(a, b, device=device), np.linalg.solve(a, b))
        assert_close(shoal.lu_solve(shoal.lu_factor(a, device=device), b, device=device), np.linalg.solve(a, b))
        factor = shoal.cholesky(spd, upper=True, device=device)
        assert_close(shoal.cho_solve(factor, b, upper=True, device=device), np.linalg.solve(spd, b))


@given(
    arrays.mutually_broadcastable_shapes(signature="(n,n),(n,k)->(n,k)", max_side=4),
    st.sampled_from(TYPES),
    st.sampled_from([*TYPES, "int16"]),
)
def test_solve_broadcasts_and_promotes_like_numpy(shapes, a_type, b_type):
    a, b = general(shapes.input_shapes[0], a_type), (5 * general(shapes.input_shapes[1])).astype(b_type)
    assert_close(shoal.solve(a, b), np.linalg.solve(a, b))


@given(
    arrays.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=5),
    st.sampled_from(TYPES),
    st.sampled_from(TYPES),
)
def test_matmul_takes_numpys_shapes(shapes, a_type, b_type):
    a, b = general(shapes.input_shapes[0], a_type), general(shapes.input_shapes[1], b_type, 1)
    assert_close(shoal.matmul(a, b), a @ b)


@pytest.mark.parametrize("trans_a", "NTC")
@pytest.mark.parametrize("trans_b", "NTC")
def test_matmul_transforms_scales_and_adds(trans_a, trans_b, device):
    def applied(trans, x):
        return {"N": x, "T": x.mT, "C": adjoint(x)}[trans]

    left, right, c = (general(shape, complex) for shape in [(6, 2, 3), (3, 4), (6, 2, 4)])
    options = {"trans_a": trans_a, "trans_b": trans_b, "device": device}
    expected = 2j * left @ right - c
    assert shoal.matmul(applied(trans_a, left), applied(trans_b, right), alpha=2j, beta=-1, out=c, **options) is c
    assert_close(c, expected)
    row = left[0, 0].conj() if trans_a == "C" else left[0, 0]
    assert_close(shoal.matmul(row, applied(trans_b, right), **options), left[0, 0] @ right)


def test_scale_and_shift_are_numbers_or_one_for_each_matrix(device):
    a, b = general((4, 5, 3, 3), "float32"), general((3,), "float32")
    dt = np.linspace(0.1, 0.3, 5)
    assert_close(
        shoal.solve(a, b, scale=-dt, shift=1, device=device),
        np.linalg.solve(np.eye(3, dtype="f") - dt[:, None, None].astype("f") * a, b),
    )
    assert_close(
        shoal.solve(a, b, scale=0.5, shift=2j, device=device), np.linalg.solve(0.5 * a + 2j * np.eye(3, dtype="f"), b)
    )
    assert shoal.solve(a[0, 0], b, shift=[3, 4], device=device).shape == (2, 3)


def test_lu_factors_are_scipys(device):
    a = np.random.default_rng(0).standard_normal((12, 12))
    found, expected = shoal.lu_factor(a, device=device), scipy.linalg.lu_factor(a)
    assert_close(found.lu, expected[0])
    assert_array_equal(found.pivots, expected[1].astype("int32"), strict=True)
    assert_close(shoal.lu_solve((expected[0], expected[1].astype("int64")), a[:, 0], device=device), np.eye(12)[0])


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("trans", ["N", "T", "C", 1])
def test_solve_triangular_agrees_with_scipy(upper, trans, device):
    a, b = general((5, 5), complex) + 2 * np.eye(5), general((5, 2), complex)
    options = {"upper": upper, "trans": trans, "device": device}
    expected = scipy.linalg.solve_triangular(a, b, lower=not upper, trans=trans)
    assert_close(shoal.solve_triangular(a, b, **options), expected)
    hollow = np.where(np.eye(5), np.nan, a)
    assert_close(shoal.solve_triangular(hollow, b, diagonal=a.diagonal(), **options), expected)
    assert_close(
        shoal.solve_triangular(hollow, b, unit_diagonal=True, **options),
        scipy.linalg.solve_triangular(a, b, lower=not upper, trans=trans, unit_diagonal=True),
    )


def test_results_may_overwrite_their_inputs(device):
    a, b, spd = general((7, 4, 4)), general((7, 4, 2)), definite((7, 4, 4))
    solution, inverse, factor = np.linalg.solve(a, b), np.linalg.inv(a), np.linalg.cholesky(spd) + np.triu(spd, 1)
    assert shoal.solve(a, b, out=b, device=device) is b
    assert shoal.inv(a, out=a, device=device) is a
    assert shoal.cholesky(spd, overwrite=True, device=device) is spd
    for found, expected in ((b, solution), (a, inverse), (spd, factor)):
        assert_close(found, expected)
    assert_array_equal(np.triu(spd, 1), np.triu(factor, 1))


def test_failures_are_per_matrix(device):
    a = np.array([np.eye(2), [[1, 2], [2, 4]], [[np.nan, 0], [0, 1]], -np.eye(2)])
    with pytest.raises(np.linalg.LinAlgError, match="2 of 4 matrices failed, the first at index 1: singular"):
        shoal.inv(a, device=device)
    x, status = shoal.solve(a, [1, 2], device=device, return_status=True)
    assert status.tolist() == [0, shoal.Status.SINGULAR, shoal.Status.NONFINITE, 0]
    assert_array_equal(x, [[1, 2], [np.nan] * 2, [np.nan] * 2, [-1, -2]])
    assert shoal.cholesky(a, device=device, return_status=True)[1].tolist() == [0, 3, 1, 3]
    determinant, status = shoal.det(a, device=device, return_status=True)
    assert_array_equal(determinant, [1, 0, np.nan, 1])
    assert status.tolist() == [0, 0, 1, 0]
    assert shoal.slogdet(a[1], device=device) == (0, -np.inf)


def test_integers_and_lists_become_float64():
    assert_close(shoal.solve([[2, 0], [0, 4]], [1, 1]), np.array([0.5, 0.25]))
    assert_close(shoal.matmul([1, 2], [3, 4]), np.float64(11))
    assert_close(shoal.inv([np.eye(2, dtype=int)] * 3), np.array([np.eye(2)] * 3))


A, B = general((5, 3, 3)), general((5, 3, 1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: shoal.solve(B, B), shoal.LinAlgError, r"a has shape \(5, 3, 1\), expected square"),
        (lambda: shoal.solve(A, B[..., 0]), ValueError, r"b has shape \(5, 3\), .* pass b\[..., None\]"),
        (lambda: shoal.solve(A, 1.0), ValueError, r"b has shape \(\)"),
        (lambda: shoal.solve(A, B[:4]), ValueError, r"do not broadcast: a has \(5,\), b has \(4,\)"),
        (lambda: shoal.solve(A, B, scale=[1, 2]), ValueError, r"scale has \(2,\)"),
        (lambda: shoal.solve(A, B, shift="1"), TypeError, "shift has type str"),
        (lambda: shoal.solve(A, B.astype("float16")), TypeError, "b has type float16"),
        (lambda: shoal.solve(A, B, out=A[..., :1]), ValueError, "out overlaps a"),
        (lambda: shoal.solve(A, B, out=B[::-1]), ValueError, "out overlaps b"),
        (lambda: shoal.lu_solve(A, B), TypeError, "factors is a ndarray, expected a pair"),
        (lambda: shoal.lu_solve((A, B[..., 0]), B), TypeError, "pivots has type float64"),
        (lambda: shoal.lu_solve((A, [0, 1]), B), ValueError, r"pivots has shape \(2,\), expected 3"),
        (lambda: shoal.lu_solve((A, [1, 2, 3]), B), shoal.LinAlgError, "singular"),
        (lambda: shoal.cholesky(A.astype(int), overwrite=True), TypeError, "a has type int64, expected float64"),
        (lambda: shoal.cholesky(A.tolist(), overwrite=True), TypeError, "a is a list"),
        (lambda: shoal.cholesky(np.broadcast_to(A, A.shape), overwrite=True), ValueError, "a is read-only"),
        (lambda: shoal.cholesky(A, overwrite=True, out=A), ValueError, "both overwrite and out"),
        (lambda: shoal.solve_triangular(A, B, upper=True, trans="H"), ValueError, "trans is 'H'"),
        (lambda: shoal.matmul(B, B), ValueError, "1 columns meet 3 rows"),
        (lambda: shoal.matmul(A, 2), ValueError, "b is a single number"),
        (lambda: shoal.matmul(A, B, beta=1), ValueError, "no out to add to"),
        (lambda: shoal.matmul(A, B, alpha=[1]), TypeError, "alpha is a list"),
        (lambda: shoal.matmul(A, B, out=B), ValueError, "out overlaps b"),
        (lambda: shoal.route_for("qr", (3, 3), float), ValueError, "function is 'qr'"),
    ],
)
def test_misuse_is_named_and_changes_nothing(call, error, words):
    before = A.copy(), B.copy()
    with pytest.raises(error, match=words):
        call()
    assert_array_equal(A, before[0])
    assert_array_equal(B, before[1])


def test_a_route_can_be_asked_for_and_forced():
    assert shoal.route_for("solve", (9, 3, 3), float) == "cpu-lane-fixed"
    assert shoal.route_for("matmul", (9, 3, 5), float, columns=100) == "blas"
    assert_close(shoal.solve(A, B, route="lapack"), np.linalg.solve(A, B))
