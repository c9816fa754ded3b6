"""Times Jones chains and predictions from Python, beside their peers, and checks that the answers agree.

The CPU's rows need codex-africanus, which brings Numba; run them with OMP_NUM_THREADS=1. The GPU's need CuPy and JAX.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import shoal

Run = Callable[[], Any]
ROUNDS = 11


def random(xp: Any, *shape: int) -> Any:
    """complex64."""
    return xp.random.default_rng(len(shape)).random((*shape, 2), "float32").view("complex64")[..., 0] - (0.5 + 0.5j)


def race(*runs: Run) -> list[float]:
    """Median seconds by the host's clock. The runs take turns, and each is timed on the second of two calls."""
    samples: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, own in zip(runs, samples, strict=True):
            run()
            start = time.perf_counter()
            run()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in samples]


def report(name: str, own: float, peer_name: str, peer: float, copy: float, found: Any, expected: Any) -> None:
    """One row. `copy` is the time to copy the least bytes."""
    error = float(abs(found - expected).max() / abs(expected).max())
    if not error < 1e-5:
        raise SystemExit(f"{name}: the answers differ by {error:.1e}")
    print(
        f"{name:12} {own * 1e3:8.3f} ms, {copy / own:4.0%} of copy; {peer_name} {peer * 1e3:.3f} ms, {peer / own:.2f}x"
    )


def observation(xp: Any, sources: int, times: int) -> tuple[tuple[Any, ...], Any, Any, Any]:
    """Of 64 antennas and channels: the indices, E, X and G."""
    first, second = np.triu_indices(64, 1)
    rows = np.repeat(np.arange(times), first.size), np.tile(first, times), np.tile(second, times)
    e, g = random(xp, sources, times, 64, 64, 2, 2), random(xp, times, 64, 64, 2, 2)
    return rows, e, random(xp, sources, rows[0].size, 64, 2, 2), g


def cpu_jones() -> None:
    """Four full terms of 2^16 matrices, which fit in the last-level cache."""

    def loop(a: Any, b: Any, c: Any, d: Any, out: Any) -> None:
        for i in range(len(out)):
            p, q, r, s = a[i, 0], a[i, 1], a[i, 2], a[i, 3]
            for m in (b, c, d):
                w, x, y, z = m[i, 0], m[i, 1], m[i, 2], m[i, 3]
                p, q, r, s = p * w + q * y, p * x + q * z, r * w + s * y, r * x + s * z
            out[i, 0], out[i, 1], out[i, 2], out[i, 3] = p, q, r, s

    compiled = importlib.import_module("numba").njit(loop)
    arrays = random(np, 6, 1 << 16, 4)
    terms, found, expected = list(arrays[:4]), arrays[4], arrays[5]
    spare = arrays[:2].copy()
    own, peer, copy = race(
        lambda: shoal.jones_multiply(terms, ["(ant,corr)"] * 4, squeeze=True, out=found),
        lambda: compiled(*terms, expected),
        lambda: np.copyto(spare, arrays[:2]),
    )
    report("cpu-jones", own, "Numba", peer, copy * 5 / 4, found, expected)


def cpu_predict() -> None:
    """50 sources at one time."""
    peer_function = importlib.import_module("africanus.rime.predict").predict_vis
    rows, e, x, g = observation(np, 50, 1)
    arguments, spare = (*rows, e, x, e, g, None, g), x.copy()
    runs: list[Run] = [
        lambda: shoal.predict_vis(*arguments),
        lambda: peer_function(*arguments),
        lambda: np.copyto(spare, x),
    ]
    own, peer, copy = race(*runs)
    report("cpu-predict", own, "codex-africanus", peer, copy / 2, runs[0](), runs[1]())


def on_gpu(name: str, own: Run, peer: Callable[..., Any], arrays: list[Any]) -> None:
    """Each side makes 50 calls and then waits, as a program that keeps the GPU busy would."""
    cupy, jax = importlib.import_module("cupy"), importlib.import_module("jax")
    calls = 50
    # Through the host: JAX would release a buffer of CuPy's on a thread of its own, which may outlive the interpreter.
    given, compiled = [jax.device_put(array.get()) for array in arrays], jax.jit(peer)
    source = cupy.zeros(1 << 30, "uint8")
    target = cupy.empty_like(source)

    def repeated(run: Run, wait: Callable[[Any], Any]) -> Run:
        def all_calls() -> None:
            for _ in range(calls):
                result = run()
            wait(result)

        return all_calls

    def synchronize(_: Any) -> None:
        cupy.cuda.get_current_stream().synchronize()

    own_time, peer_time, copy = race(
        repeated(own, synchronize),
        repeated(lambda: compiled(*given), jax.block_until_ready),
        repeated(lambda: target.data.copy_from_device_async(source.data, source.nbytes), synchronize),
    )
    found = own()
    copy *= sum(array.nbytes for array in (*arrays, found)) / (2 * source.nbytes)
    report(
        name, own_time / calls, "jax.jit", peer_time / calls, copy / calls, found.get(), np.asarray(compiled(*given))
    )


def product(a: Any, b: Any) -> Any:
    """Of 2 x 2 matrices, as sums that a compiler can fuse, and with no tensor cores to round them."""
    return a[..., :, :1] * b[..., :1, :] + a[..., :, 1:] * b[..., 1:, :]


def jones() -> None:
    """100 sources, 50 times, 64 antennas and 64 channels."""
    shapes = (50, 64, 4), (100, 50, 64, 64, 4), (100, 50, 64, 64), (100, 50, 64, 4)
    schemas = ["(time,ant,corr)", "(source,time,ant,chan,corr)", "(source,time,ant,chan)", "(source,time,chan,corr)"]
    terms = [random(importlib.import_module("cupy"), *shape) for shape in shapes]

    def peer(a: Any, b: Any, c: Any, d: Any) -> Any:
        left = product(a.reshape(50, 64, 1, 2, 2), b.reshape(*c.shape, 2, 2)) * c[..., None, None]
        return product(left, d.reshape(100, 50, 1, 64, 2, 2)).reshape(b.shape)

    on_gpu("jones", lambda: shoal.jones_multiply(terms, schemas), peer, terms)


def predict() -> None:
    """100 sources at four times."""
    (time_index, p, q), *terms = observation(importlib.import_module("cupy"), 100, 4)

    def peer(e: Any, x: Any, g: Any) -> Any:
        def sandwich(left: Any, middle: Any, right: Any) -> Any:
            return product(product(left, middle), right.conj().swapaxes(-1, -2))

        total = sandwich(e[:, time_index, p], x, e[:, time_index, q]).sum(0)
        return sandwich(g[time_index, p], total, g[time_index, q])

    e, x, g = terms
    on_gpu("predict", lambda: shoal.predict_vis(time_index, p, q, e, x, e, g, None, g), peer, terms)


if __name__ == "__main__":
    known = {row.__name__.replace("_", "-"): row for row in (jones, predict, cpu_jones, cpu_predict)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=known)
    for chosen in parser.parse_args().rows:
        known[chosen]()
