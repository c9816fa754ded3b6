import importlib
import io
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

TYPES = ["float32", "float64", "complex64", "complex128"]


def imported(name):
    """A framework that a machine with a GPU must have."""
    return importlib.import_module(name) if "SHOAL_REQUIRE_GPU" in os.environ else pytest.importorskip(name)


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def random(shape, dtype="float64", seed=0):
    generator = np.random.default_rng(seed)
    a = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        a = a + 1j * generator.standard_normal(shape)
    return a.astype(dtype)


def hermitian(shape, dtype="float64", seed=0):
    a = random(shape, np.result_type(dtype, "float64"), seed)
    return (a + adjoint(a)).astype(dtype)


def assert_same_spectrum(found, expected):
    """In any order, to within what the conditioning of a random matrix allows."""
    n = found.shape[-1]
    for ours, theirs in zip(found.reshape(-1, n), expected.reshape(-1, n), strict=True):
        distances = np.abs(ours[:, None] - theirs)
        worst = distances[linear_sum_assignment(distances)].max()
        assert worst <= 100 * n * np.finfo(found.dtype).eps * np.abs(theirs).max()


def assert_eigenpairs(a, w, v):
    """The residual and the loss of orthogonality are a few n * eps, and w is NumPy's."""
    n = a.shape[-1]
    bound = 4 * max(n, 4) * np.finfo(w.dtype).eps
    a, v = a.astype(complex), v.astype(complex)
    expected = np.linalg.eigh(a)[0]  # NumPy's eigvalsh squares entries, and loses digits where those underflow.
    norm = np.abs(expected).max(-1, keepdims=True, initial=0)
    assert w.shape == expected.shape
    assert v.shape == a.shape
    assert np.all(np.abs(w - expected) <= 2 * bound * norm)
    assert np.all(np.abs(a @ v - v * w[..., None, :]) <= bound * norm[..., None])
    assert np.all(np.abs(adjoint(v) @ v - np.eye(n)) <= bound)


def general(shape, dtype="float64", seed=0):
    """Well conditioned if square, yet with rows to exchange."""
    generator = np.random.default_rng(seed)
    a = generator.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        a = a + 1j * generator.uniform(-1, 1, shape)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        a = a / (2 * shape[-1] + 1) + np.eye(shape[-1])[::-1]
    return np.asarray(a).astype(dtype)


def definite(shape, dtype="float64", seed=0):
    a = general(shape, dtype, seed)
    return a @ adjoint(a)


def assert_close(found, expected):
    """The same type and shape, and the same numbers to within rounding error."""
    assert type(found) is type(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    tolerance = 100 * np.finfo(expected.dtype).eps * max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def frames(shape, dtype, seed=0):
    """Integers fill their range, up to 16 bits."""
    dtype = np.dtype(dtype)
    if dtype.kind in "fc":
        return random(shape, dtype, seed)
    return np.random.default_rng(seed).integers(0, 2 if dtype.kind == "b" else 2**16, shape).astype(dtype)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def peak_memory(words, *arguments):
    """Of the command in a process of its own, which must print those words."""
    code = "import sys, shoal._cli as c; c.main(sys.argv[1:]); print(open('/proc/self/status').read())"
    out = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True).stdout
    assert words in out
    return int(out.split("VmHWM:")[1].split()[0])
