"""Times whole Python calls on one NumPy matrix, beside NumPy's own, and checks that the answers agree."""

import argparse
import functools
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import shoal

FUNCTIONS = ("solve", "inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "eig", "eigvals", "matmul")
CALLS, ROUNDS = 10, 101


def race(*runs: Callable[[], Any]) -> list[float]:
    """Median microseconds for a call. The runs take turns."""
    samples = [[timeit.timeit(run, number=CALLS) for run in runs] for _ in range(ROUNDS)]
    return list(np.median(samples, axis=0) * 1e6 / CALLS)


def sizes_in(result: Any) -> Any:
    """What depends on neither the order nor the signs of eigenvectors."""
    return np.sort(
        np.abs(np.concatenate([np.ravel(part) for part in result]) if isinstance(result, tuple) else result), None
    )


def cell(name: str, n: int, dtype: str) -> str:
    """Shoal's time and NumPy's."""
    a = (np.random.default_rng(0).normal(size=(n, n, 2)) @ [1, 1j]) / n**0.5
    a = (a if np.dtype(dtype).kind == "c" else a.real).astype(dtype)
    if name in ("cholesky", "eigh", "eigvalsh"):
        a = a @ a.conj().T + np.eye(n, dtype=dtype)
    arguments = {"solve": (a, a[0].copy()), "matmul": (a, a.copy())}.get(name, (a,))
    own, peer = (
        functools.partial(getattr(module, name), *arguments)
        for module in (shoal, np if name == "matmul" else np.linalg)
    )
    tolerance = np.finfo(dtype).eps ** 0.4
    np.testing.assert_allclose(sizes_in(own()), sizes_in(peer()), rtol=tolerance, atol=tolerance)
    return "{:.1f} / {:.1f}".format(*race(own, peer))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[3, 8, 16, 32])
    parser.add_argument("--dtype", default="float64", choices=["float32", "float64", "complex64", "complex128"])
    options = parser.parse_args()
    print(f"{'us, Shoal / NumPy':18}", *(f"{f'n = {n}':>14}" for n in options.sizes))
    for function in FUNCTIONS:
        print(f"{function:18}", *(f"{cell(function, n, options.dtype):>14}" for n in options.sizes))
