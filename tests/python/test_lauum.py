"""`lauum` and `cho_inverse`, the command `shoal lauum`, and the kernel ridge example."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import TYPES, adjoint, assert_close, definite, random
from numpy.testing import assert_array_equal

import shoal


def expected_product(a, upper, opposite):
    given = np.triu(a) if upper else np.tril(a)
    product = given @ adjoint(given) if upper else adjoint(given) @ given
    written = np.tri(a.shape[-1], dtype=bool)
    written = written.T if upper != opposite else written
    return np.where(written, product, a), written


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(2, 19, 3, 3), (70, 70)])
@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("opposite", [False, True])
def test_lauum_writes_one_triangle_and_returns_the_other_as_it_came(device, dtype, shape, upper, opposite):
    a = random(shape, dtype)
    expected, written = expected_product(a, upper, opposite)
    options = {"upper": upper, "write_opposite": opposite, "device": device}
    by_rows, by_columns, out = a.copy(), a.copy().swapaxes(-1, -2).copy().swapaxes(-1, -2), np.empty_like(a)
    assert shoal.lauum(by_rows, overwrite=True, **options) is by_rows
    assert shoal.lauum(by_columns, out=by_columns, **options) is by_columns
    assert shoal.lauum(a, out=out, **options) is out
    for found in (shoal.lauum(a, **options), by_rows, by_columns, out):
        assert_close(found, expected)
        assert_array_equal(found[..., ~written], a[..., ~written])
    assert_array_equal(a, random(shape, dtype))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(9, 4, 4), (2, 70, 70)])
@pytest.mark.parametrize("upper", [False, True])
def test_cho_inverse_is_the_inverse(device, dtype, shape, upper):
    a = definite(shape, dtype)
    assert_close(shoal.cho_inverse(shoal.cholesky(a, upper=upper), upper=upper, device=device), np.linalg.inv(a))


def test_failures_and_misuse_are_named(device):
    a = np.stack([np.eye(2), [[1, 0], [np.inf, 1]], [[1, np.nan], [1, 0]]])
    assert list(shoal.lauum(a, return_status=True, device=device)[1]) == [0, shoal.Status.NONFINITE, 0]
    with pytest.raises(shoal.LinAlgError, match="singular"):
        shoal.cho_inverse(a[2], device=device)
    with pytest.raises(ValueError, match="both overwrite and out"):
        shoal.lauum(a, overwrite=True, out=a)
    with pytest.raises(TypeError, match="a has type int64"):
        shoal.lauum(np.eye(2, dtype="int64"), overwrite=True)


def test_the_command_writes_the_product(run, device):
    a = random((3, 5, 4, 4), "complex128")
    np.save("a.npy", np.asfortranarray(a))
    for flags in ([], ["--upper"], ["--upper", "--write-opposite"]):
        code, out, _ = run("lauum", "a.npy", *flags, "-o", "out.npz", "--device", device)
        assert code == 0
        assert out.startswith("solved 15 of 15 matrices (4 x 4, complex128)")
        with np.load("out.npz") as written:
            assert_close(written["product"], expected_product(a, len(flags) > 0, len(flags) > 1)[0])


def test_the_preconditioner_of_the_example_makes_conjugate_gradients_converge(device):
    script = Path(__file__).parents[2] / "examples" / "kernel_ridge.py"
    done = subprocess.run([sys.executable, script, "--device", device], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif("SHOAL_HUGE_TESTS" not in os.environ, reason="takes 45 GB of GPU memory; set SHOAL_HUGE_TESTS")
@pytest.mark.parametrize(("dtype", "upper", "limit"), [("float64", False, 1e-12), ("float32", True, 1e-5)])
def test_lauum_of_more_than_2_to_the_31_elements_passes_random_probes(gpu, dtype, upper, limit):
    torch = pytest.importorskip("torch")
    n, step = 50_000, 2_000
    torch.manual_seed(0)
    a = torch.rand((n, n), dtype=getattr(torch, dtype), device="cuda").sub_(0.5)
    lower = a.T if upper else a
    x = torch.randn((n, 4), dtype=torch.float64, device="cuda")

    def bands(side, gap=0):
        return (side(lower[top : top + step].double(), top + gap) for top in range(0, n, step))

    def times(y, gap=0, transposed=False):
        if transposed:
            return sum(band.T @ part for band, part in zip(bands(torch.tril, gap), y.split(step), strict=True))
        return torch.cat([band @ y for band in bands(torch.tril, gap)])

    expected, rest = times(times(x), transposed=True), [band.sum().item() for band in bands(torch.triu, 1)]
    shoal.lauum(a, upper=upper, overwrite=True)
    assert (times(x) + times(x, -1, transposed=True) - expected).norm() <= limit * expected.norm()
    assert [band.sum().item() for band in bands(torch.triu, 1)] == rest
