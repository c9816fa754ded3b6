"""Finds the principal stresses and their axes in a million cells, with Shoal and with NumPy."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import shoal

CELLS = 1_000_000

Field = NDArray[np.float64]
Solver = Callable[[Field], tuple[Field, Field]]


def stress_field(cells: int) -> Field:
    """Cauchy stress in pascals: an overburden pressure that grows with depth, and random shear."""
    shear = np.random.default_rng(0).normal(scale=5e6, size=(cells, 3, 3))
    pressure = np.linspace(0, 1e8, cells)[:, None, None] * np.eye(3)
    return np.asarray((shear + shear.swapaxes(1, 2)) / 2 - pressure)


def least_seconds(solver: Solver, a: Field) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        solver(a)
        times.append(time.perf_counter() - start)
    return min(times)


def worst_residual(solver: Solver, a: Field) -> float:
    """The largest |A V - V diag(w)| / |A|."""
    values, vectors = solver(a)
    residual = a @ vectors - vectors * values[:, None, :]
    return float(np.max(np.linalg.norm(residual, axis=(1, 2)) / np.linalg.norm(a, axis=(1, 2))))


def main() -> None:
    stress = stress_field(CELLS)
    info = shoal.system_info()
    places = {"cpu": f"{info.instruction_set}, {info.threads} threads"}
    if info.gpus:
        places["cuda"] = f"{info.gpus[0].name}, copies included"

    print(f"Principal stresses and axes of {CELLS:,} 3 x 3 tensors, float64")
    solvers: dict[str, Solver] = {"NumPy": np.linalg.eigh}
    solvers |= {f"Shoal ({place})": partial(shoal.eigh, device=device) for device, place in places.items()}
    seconds = {name: least_seconds(solver, stress) for name, solver in solvers.items()}
    print(f"{'':50}{'time':>11}{'speed-up':>10}{'worst residual':>16}")
    for name, solver in solvers.items():
        speedup, residual = seconds["NumPy"] / seconds[name], worst_residual(solver, stress)
        print(f"{name:50}{seconds[name] * 1e3:8.1f} ms{speedup:10.1f}{residual:16.1e}")
    if not info.gpus:
        print(f"No GPU was used: {info.cuda}")


if __name__ == "__main__":
    main()
