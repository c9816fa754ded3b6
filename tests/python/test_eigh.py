"""eigh and eigvalsh on NumPy arrays, on the CPU and streamed through the GPU."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import TYPES, adjoint, assert_eigenpairs, hermitian
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

import shoal


@pytest.mark.parametrize("dtype", [*TYPES, "int8", "uint16", "int64", "bool"])
@pytest.mark.parametrize(
    "shape", [(3, 3), (4, 1, 1), (2, 3, 9, 9), (2, 40, 40), (0, 5, 5), (2, 0, 3, 3), (3, 0, 0), (0, 0)]
)
def test_shapes_and_types_are_numpys(device, shape, dtype):
    a = hermitian(shape, dtype) if dtype in TYPES else np.abs(9 * hermitian(shape)).astype(dtype)
    result, expected = shoal.eigh(a, device=device), np.linalg.eigh(a)
    assert result._fields == ("eigenvalues", "eigenvectors")
    assert [(x.shape, x.dtype) for x in result] == [(x.shape, x.dtype) for x in expected]
    assert_eigenpairs(a, *result)
    values = shoal.eigvalsh(a, device=device)
    assert values.dtype == result.eigenvalues.dtype
    assert_allclose(values, result.eigenvalues, atol=1e4 * np.finfo(values.dtype).eps)


def test_takes_nested_lists():
    assert_allclose(shoal.eigvalsh([[2, 1], [1, 2]]), [1, 3])


@given(data=st.data(), n=st.integers(1, 12), dtype=st.sampled_from(TYPES))
def test_any_finite_matrix_is_solved(device, data, n, dtype):
    edge = 2.0 ** (np.finfo(dtype).maxexp - 8)
    parts = st.floats(-edge, edge, width=np.finfo(dtype).bits)
    real, imaginary = data.draw(arrays.arrays(np.finfo(dtype).dtype, (2, n, n), elements=parts))
    strict = np.tril(real + 1j * imaginary if "complex" in dtype else real, -1)
    a = (strict + adjoint(strict) + np.diag(np.diag(real))).astype(dtype)
    if np.abs(a).max() < np.finfo(dtype).tiny:
        a *= 2.0 ** np.finfo(dtype).nmant  # Subnormal eigenvalues have too few digits for a relative bound.
    assert_eigenpairs(a, *shoal.eigh(a, device=device))


@given(data=st.data(), batch=arrays.array_shapes(min_dims=0, max_dims=4, max_side=4), n=st.sampled_from([2, 5, 11]))
def test_any_view_gives_the_bits_of_its_copy(device, data, batch, n):
    a = np.random.default_rng(0).standard_normal((*batch, n, n))
    a = a[tuple(data.draw(st.slices(size)) for size in batch)]
    a = a.transpose(*data.draw(st.permutations(range(len(batch)))), *data.draw(st.permutations([-2, -1])))
    if data.draw(st.booleans()):
        a = np.broadcast_to(a, (3, *a.shape))
    for got, expected in zip(shoal.eigh(a, device=device), shoal.eigh(a.copy(), device=device), strict=True):
        assert_array_equal(got, expected)


def test_strided_input_is_not_copied():
    a = hermitian((200, 200, 4, 4))[::2, 1::3]
    out = np.empty(a.shape[:-1])
    tracemalloc.start()
    shoal.eigvalsh(a, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 8


@pytest.mark.parametrize("dtype", TYPES)
def test_byte_swapped_and_packed_input(dtype):
    a = hermitian((5, 3, 3), dtype)
    expected = shoal.eigvalsh(a)
    assert_array_equal(shoal.eigvalsh(a.astype(a.dtype.newbyteorder())), expected)
    for tag in ("u1", "u4", "u8"):
        records = np.zeros(5, [("tag", tag), ("matrix", dtype, (3, 3))])
        records["matrix"] = a
        assert_array_equal(shoal.eigvalsh(records["matrix"]), expected)


@pytest.mark.parametrize("n", [3, 12, 70])
@pytest.mark.parametrize("uplo", "LUlu")
def test_reads_one_triangle(device, uplo, n):
    a = hermitian((4, n, n), "complex128")
    lower = np.tri(n, dtype=bool)
    assert_eigenpairs(a, *shoal.eigh(np.where(lower if uplo in "Ll" else lower.T, a, np.nan), uplo, device=device))


def test_subset(device):
    a = hermitian((7, 6, 6))
    w, v = shoal.eigh(a, device=device)
    part = shoal.eigh(a, subset=(2, np.int64(5)), device=device)
    assert_array_equal(part.eigenvalues, w[:, 2:5])
    assert_array_equal(part.eigenvectors, v[:, :, 2:5])
    assert shoal.eigh(a, subset=(6, 6), device=device).eigenvectors.shape == (7, 6, 0)
    assert_allclose(shoal.eigvalsh(a, subset=(5, 6), device=device), w[:, 5:])


def test_out_is_written_and_returned(device):
    a = hermitian((6, 4, 4))
    records = np.zeros(6, [("w", float, 4), ("other", float), ("v", float, (4, 4))])
    out = records["w"], records["v"]
    result = shoal.eigh(a, out=out, device=device)
    assert result.eigenvalues is out[0]
    assert result.eigenvectors is out[1]
    assert_eigenpairs(a, *out)
    assert not records["other"].any()
    assert_array_equal(shoal.eigh(a, out=(None, out[1]), device=device).eigenvalues, out[0])


def test_failure_is_per_matrix(device):
    a = hermitian((3, 4, 5, 5))
    a[1, 2, 4, 0], a[2, 0, 1, 1] = np.inf, np.nan
    with pytest.raises(np.linalg.LinAlgError, match=r"2 of 12 matrices .* index \(1, 2\): nonfinite") as caught:
        shoal.eigh(a, device=device)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.count, error.index, error.status) == (
        shoal.LinAlgError,
        2,
        (1, 2),
        shoal.Status.NONFINITE,
    )

    (w, v), status = shoal.eigh(a, return_status=True, device=device)
    good = np.isfinite(a).all((-1, -2))
    assert status.dtype == np.int32
    assert_array_equal(status, np.where(good, shoal.Status.OK, shoal.Status.NONFINITE))
    assert np.isnan(w[~good]).all()
    assert np.isnan(v[~good]).all()
    assert_eigenpairs(a[good], w[good], v[good])


def test_one_matrix_has_a_status_without_axes():
    assert shoal.eigvalsh(np.eye(2), return_status=True)[1].shape == ()
    with pytest.raises(shoal.LinAlgError, match="the matrix failed: nonfinite"):
        shoal.eigvalsh([[np.nan]])


def test_an_eigenvalue_beyond_the_range_is_infinite(device):
    w, v = shoal.eigh(np.full((2, 2), 1.5e308), device=device)
    assert w[1] == np.inf
    assert_allclose(v[:, 1], np.sqrt(0.5))


A = hermitian((2, 3, 3))


@pytest.mark.parametrize(
    ("a", "options", "error", "words"),
    [
        (np.ones(3), {}, shoal.LinAlgError, r"a has shape \(3,\), expected square"),
        (np.ones((2, 3)), {}, shoal.LinAlgError, r"a has shape \(2, 3\)"),
        (A.astype("float16"), {}, TypeError, "a has type float16"),
        (A.astype(object), {}, TypeError, "a has type object"),
        (A.astype(str), {}, TypeError, "a has type str"),
        (A, {"UPLO": "lower"}, ValueError, "UPLO is 'lower'"),
        (A, {"subset": (1, 4)}, ValueError, r"subset is \(1, 4\), expected 0 <= begin <= end <= 3"),
        (A, {"subset": (0.5, 2)}, TypeError, "subset is .* expected two integers"),
        (A, {"subset": 2}, TypeError, "subset is 2"),
        (A, {"device": "gpu"}, ValueError, "device is 'gpu'"),
        (A, {"device": "cuda:99"}, RuntimeError, "no GPU can be used: .+|device is GPU 99"),
        (A, {"route": "quick"}, ValueError, 'route is "quick"'),
        (A, {"out": np.empty((2, 3))}, TypeError, "expected a pair"),
        (A, {"out": (np.empty((2, 4)), None)}, ValueError, r"out\[0\] has shape \(2, 4\), expected \(2, 3\)"),
        (A, {"out": (None, A.astype("float32"))}, TypeError, r"out\[1\] has type float32, expected float64"),
        (A, {"out": ([0.0], None)}, TypeError, r"out\[0\] is a list"),
        (A, {"out": (np.broadcast_to(0.0, (2, 3)), None)}, ValueError, r"out\[0\] is read-only"),
        (A, {"out": (np.empty((2, 3), ">f8"), None)}, ValueError, "byte-swapped"),
        (A, {"out": (None, A)}, ValueError, r"out\[1\] overlaps a"),
        (A, {"out": (A[::-1, 0], None)}, ValueError, r"out\[0\] overlaps a"),
        (np.broadcast_to(0.0, (10**7, 10**7)), {"subset": (0, 1)}, ValueError, "n is 10000000, expected at most"),
    ],
)
def test_misuse_is_named(a, options, error, words):
    with pytest.raises(error, match=words):
        shoal.eigh(a, **options)
    assert_array_equal(A, hermitian((2, 3, 3)))


def test_a_route_can_be_asked_for_and_forced():
    assert shoal.route_for("eigh", (100, 3, 3), "float32") == "cpu-lane-fixed"
    assert shoal.route_for("eigvalsh", (1, 100, 100), int) == "lapack"
    a = hermitian((50, 3, 3))
    forced = shoal.eigh(a, route="lapack")
    assert_eigenpairs(a, *forced)
    assert not np.array_equal(forced.eigenvalues, shoal.eigh(a).eigenvalues)


def test_threads_at_once(device):
    inputs = [hermitian((300, n, n), seed=n) for n in (3, 10, 40, 41)]
    with ThreadPoolExecutor(4) as pool:
        for a, result in zip(inputs, pool.map(lambda a: shoal.eigh(a, device=device), inputs), strict=True):
            assert_eigenpairs(a, *result)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_the_cpu_and_is_told_about_cuda(device):
    a = hermitian((20000, 4, 4))
    shoal.eigh(a, device=device)
    expected = shoal.eigvalsh(a)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(shoal.eigvalsh, (a,)).get(60), expected)
        if device == "cuda":
            with pytest.raises(RuntimeError, match="forked"):
                pool.apply_async(shoal.eigvalsh, (a,), {"device": device}).get(60)


def test_the_instruction_set_can_be_chosen():
    def run(name):
        code = "import shoal; print(shoal.system_info().instruction_set)"
        return subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"SHOAL_ISA": name}, capture_output=True, text=True
        )

    assert run("baseline").stdout == "baseline\n"
    assert 'SHOAL_ISA is "mmx", expected avx512, avx2 or baseline' in run("mmx").stderr
