"""Nested lists of arrays, as views of ghosted grids."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_close, assert_eigenpairs, definite, general
from numpy.testing import assert_array_equal

import shoal

GRID = (3, 4, 19)
GHOST = 77.0


def ghosted(values):
    box = np.full([extent + 2 for extent in values.shape], GHOST, values.dtype)
    box[1:-1, 1:-1, 1:-1] = values
    return box[1:-1, 1:-1, 1:-1]


def field(array):
    return ghosted(array) if array.ndim == len(GRID) else [field(array[:, :, :, i]) for i in range(array.shape[3])]


def packed(entries):
    if isinstance(entries, list):
        return np.stack([packed(entry) for entry in entries], axis=len(GRID))
    if entries.base is not None:
        assert np.count_nonzero(entries.base == GHOST) == entries.base.size - entries.size
    return entries


@pytest.mark.parametrize("n", [1, 3, 10])
def test_an_implicit_step_overwrites_its_residual(n, device):
    jacobian, residual, dt = general((*GRID, n, n)), general((*GRID, n)), 0.3 * general(GRID)
    r = field(residual)
    assert shoal.solve(field(jacobian), r, scale=ghosted(-dt), shift=1, out=r, device=device) is r
    assert_close(packed(r), np.linalg.solve(np.eye(n) - dt[..., None, None] * jacobian, residual[..., None])[..., 0])


def test_fields_come_back_from_every_function(device):
    a, b = definite((*GRID, 3, 3), complex), general((*GRID, 3, 2), complex)
    on = {"device": device}
    x = np.linalg.solve(a, b)
    assert_close(packed(shoal.solve(field(a), field(b), **on)), x)
    assert_close(packed(shoal.lu_solve(shoal.lu_factor(field(a), **on), field(b), **on)), x)
    assert_close(packed(shoal.cho_solve(shoal.cholesky(field(a), **on), field(b[..., 0]), **on)), x[..., 0])
    assert_close(packed(shoal.inv(field(a), **on)), np.linalg.inv(a))
    assert_close(shoal.det(field(a), **on), np.linalg.det(a))
    assert_close(packed(shoal.matmul(field(a), field(b[..., 0]), **on)), (a @ b)[..., 0])
    assert_close(packed(shoal.matmul(a[0, 0, 0], field(b), **on)), a[0, 0, 0] @ b)
    assert_eigenpairs(a, *map(packed, shoal.eigh(field(a), **on)))


def test_fields_and_arrays_mix(device):
    a, b = general((*GRID, 2, 2)), general((*GRID, 2, 3))
    assert_close(shoal.solve(field(a), b, device=device), np.linalg.solve(a, b))
    out = field(np.zeros_like(a))
    shoal.inv(a, out=out, device=device)
    assert_close(packed(out), np.linalg.inv(a))


def test_copy_converts_both_ways(device):
    for array in (general((*GRID, 2, 3)), general((*GRID, 5))):
        assert_array_equal(shoal.copy(field(array), device=device), array, strict=True)
        assert_array_equal(packed(shoal.copy(array, out=field(0 * array), device=device)), array, strict=True)
    assert_array_equal(shoal.copy(np.ones((*GRID, 2, 3)), device=device)[1][2], np.ones(GRID), strict=True)


def test_a_field_is_not_copied():
    a = [[np.full((300, 300), float(i == j))[1:-1, 1:-1] for j in range(4)] for i in range(4)]
    r = [np.ones((300, 300))[1:-1, 1:-1] for _ in range(4)]
    tracemalloc.start()
    shoal.solve(a, r, out=r)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < r[0].nbytes  # The statuses take half of that.


def test_inputs_may_share_entries_and_differ_in_strides_or_type():
    zero, two = np.zeros(5, int), np.full(10, 2.0)[::2]
    assert_array_equal(shoal.inv([[two, zero], [zero, two]]), [[1 / two, zero], [zero, 1 / two]])


ONE = np.ones(4)


@pytest.mark.parametrize(
    ("a", "out", "words"),
    [
        ([[ONE, ONE], [ONE]], None, "rows are not all lists of 2 arrays"),
        ([[ONE, ONE], [ONE, ONE[:3]]], None, r"a\[1\]\[1\] has shape \(3,\), expected \(4,\)"),
        ([[ONE, 0], [ONE, ONE]], None, r"a\[0\]\[1\] is a int, expected a NumPy array"),
        ([[ONE, ONE]], None, "expected square matrices"),
        ([[ONE] * 2] * 2, [[np.ones(4)] * 2] * 2, r"out\[0\]\[1\] overlaps out\[0\]\[0\]"),
        (
            [[ONE] * 2] * 2,
            [[np.ones(4), np.ones(4)], [np.ones(4), np.ones(8)[::2]]],
            "out has entries with different strides",
        ),
        ([[ONE]], [[ONE[::-1]]], r"\[0\]\[0\] overlaps"),
    ],
)
def test_a_malformed_field_is_named(a, out, words):
    with pytest.raises(ValueError, match=words):
        shoal.inv(a, out=out)


def test_the_robertson_example_agrees_with_scipy(device):
    script = Path(__file__).parents[2] / "examples" / "robertson.py"
    done = subprocess.run(
        [sys.executable, script, *["--gpu"] * (device == "cuda")], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
