"""Budgets, times, and arrays that stay on the GPU."""

import re

import numpy as np
import pytest
from helpers import TYPES, adjoint, assert_close, definite, hermitian, random
from numpy.testing import assert_array_equal

import shoal


@pytest.fixture(params=["torch", "cupy"])
def on_gpu(request, gpu):
    """Functions that move an array there and back."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda a: module.tensor(a, device="cuda"), lambda x: x.cpu().numpy()
    return module.asarray, lambda x: x.get()


@pytest.mark.parametrize(("budget", "error"), [(0, ValueError), (-5, ValueError), (1e9, TypeError), ("1G", TypeError)])
def test_a_bad_budget_is_named(budget, error):
    with pytest.raises(error, match="memory_budget is "), shoal.offload(memory_budget=budget):
        pass


def test_calls_on_the_cpu_ignore_the_block():
    with shoal.offload(memory_budget=1) as times:
        assert_close(shoal.inv(2 * np.eye(3)), np.eye(3) / 2)
    assert repr(times) == "OffloadTimes(upload=0, compute=0, download=0, total=0)"


@pytest.mark.parametrize("dtype", TYPES)
def test_a_product_larger_than_the_budget(gpu, dtype):
    a, b, c = random((257, 300), dtype), random((257, 191), dtype, 1), random((303, 200), dtype, 2)
    expected = c.copy()
    expected[:300, :191] = 2 * adjoint(a) @ b - c[:300, :191]
    with shoal.offload(memory_budget=200_000):
        shoal.matmul(a, b, trans_a="C", alpha=2, beta=-1, out=c[:300, :191], device="cuda")
    assert_close(c, expected)
    assert_array_equal(c[300:], expected[300:])
    assert_array_equal(c[:, 191:], expected[:, 191:])


def test_a_refusal_gives_the_bytes_and_writes_nothing(gpu):
    a = definite((100, 100))
    given = a.copy()
    with shoal.offload(memory_budget=1000), shoal.offload(), pytest.raises(MemoryError, match="but 1000 are") as caught:
        shoal.inv(a, out=a, device="cuda")
    assert_array_equal(a, given)
    with shoal.offload(memory_budget=int(re.findall(r"needs (\d+) bytes", str(caught.value))[0])):
        shoal.inv(a, out=a, device="cuda")
    assert_close(a, np.linalg.inv(given))


def test_times_add_up_within_their_block_only(gpu):
    a = hermitian((1000, 8, 8))
    with shoal.offload() as times:
        shoal.eigh(a, device="cuda")
        first = times.total
        shoal.eigh(a, device="cuda")
    both = times.total
    shoal.eigh(a, device="cuda")
    assert 0 < first < both == times.total
    assert all(0 < stage < both for stage in (times.upload, times.compute, times.download))


def test_a_factor_stays_on_the_gpu(on_gpu):
    there, back = on_gpu
    a, b = hermitian((150, 150)), definite((150, 150))
    factor = there(np.zeros_like(b))
    assert shoal.cholesky(b, out=factor, device="cuda") is factor
    assert_close(back(factor), np.linalg.cholesky(b))
    assert_close(shoal.eigvalsh(a, b_factor=factor, device="cuda"), shoal.eigvalsh(a, b=b))
    assert_close(shoal.cho_solve(factor, a, device="cuda"), np.linalg.solve(b, a))


def test_arrays_on_both_sides_need_a_device(on_gpu):
    there, back = on_gpu
    a = random((40, 40))
    with pytest.raises(TypeError, match="expected a NumPy array like a"):
        shoal.matmul(a, there(a))
    assert_close(shoal.matmul(there(a), a, device="cuda"), a @ a)
    assert_close(shoal.matmul(there(a), there(a), out=np.empty_like(a), device="cuda"), a @ a)
    assert_array_equal(back(shoal.copy(a, out=there(0 * a), device="cuda")), a)
