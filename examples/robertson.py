"""Robertson's stiff reactions in every cell of a ghosted grid, by implicit steps, checked against SciPy.

Each species and each entry of the Jacobian is an array of its own, and Shoal solves on their interiors where they lie.
With --gpu they are CuPy arrays.
"""

import argparse
import importlib
import math
import sys
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

import shoal

CELLS = (24, 32)
GHOST = -1.0
STEPS = 3000
GAMMA = 1 + 1 / math.sqrt(2)  # Makes the two-stage Rosenbrock method L-stable, and of second order.


def rates(y: Any, heat: Any) -> list[Any]:
    """The right-hand side. `heat` speeds up the first reaction."""
    first, last = 1e4 * y[1] * y[2] - 0.04 * heat * y[0], 3e7 * y[1] ** 2
    return [first, -first - last, last]


def jacobian(y: Any, heat: Any) -> list[list[Any]]:
    """Of `rates`."""
    first, last = [-0.04 * heat, 1e4 * y[2], 1e4 * y[1]], [0, 6e7 * y[1], 0]
    return [first, [-a - b for a, b in zip(first, last, strict=True)], last]


def assign(field: list[Any], values: list[Any]) -> None:
    """Writes into arrays that exist."""
    for entry, value in zip(field, values, strict=True):
        entry[...] = value


def integrate(xp: Any, heat: Any, end: Any) -> tuple[list[Any], list[Any]]:
    """The species at each cell's own end time, and all the boxes that were allocated."""
    boxes: list[Any] = []

    def new_field() -> list[Any]:
        boxes.extend(xp.full((CELLS[0] + 2, CELLS[1] + 2), GHOST) for _ in range(3))
        return [box[1:-1, 1:-1] for box in boxes[-3:]]

    y, first, second = new_field(), new_field(), new_field()
    matrix = [new_field() for _ in range(3)]
    assign(y, [1, 0, 0])
    for fraction in np.diff(np.geomspace(1e-8, 1, STEPS), prepend=0):
        dt = float(fraction) * end
        for row, values in zip(matrix, jacobian(y, heat), strict=True):
            assign(row, values)
        # Each stage solves (I - GAMMA dt J) k = r over r.
        assign(first, rates(y, heat))
        shoal.solve(matrix, first, scale=-GAMMA * dt, shift=1, out=first)
        ahead = rates([a + dt * k for a, k in zip(y, first, strict=True)], heat)
        assign(second, [r - 2 * k for r, k in zip(ahead, first, strict=True)])
        shoal.solve(matrix, second, scale=-GAMMA * dt, shift=1, out=second)
        assign(y, [a + dt * (1.5 * k + 0.5 * m) for a, k, m in zip(y, first, second, strict=True)])
    return y, boxes


def main() -> int:
    """Returns 0 if SciPy agrees and no ghost cell has changed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    xp = importlib.import_module("cupy" if parser.parse_args().gpu else "numpy")
    grids = np.meshgrid(np.geomspace(0.5, 5, CELLS[0]), np.geomspace(4, 400, CELLS[1]), indexing="ij")
    heat, end = map(xp.asarray, grids)
    y, boxes = integrate(xp, heat, end)

    worst = 0.0
    for cell in ((0, 0), (0, -1), (11, 17), (-1, 0), (-1, -1)):
        own_heat = float(heat[cell])
        reference = solve_ivp(
            lambda _, z, h: rates(z, h),
            (0, float(end[cell])),
            [1, 0, 0],
            "Radau",
            args=(own_heat,),
            rtol=1e-9,
            atol=1e-14,
        ).y[:, -1]
        worst = max(worst, np.abs(np.array([float(species[cell]) for species in y]) / reference - 1).max())
    untouched = all(int((box == GHOST).sum()) == box.size - math.prod(CELLS) for box in boxes)
    print(f"{STEPS} steps in {math.prod(CELLS)} cells: at most {worst:.1e} from SciPy's Radau, relatively")
    print("the ghost cells", "are untouched" if untouched else "WERE WRITTEN")
    return 0 if worst < 1e-4 and untouched else 1


if __name__ == "__main__":
    sys.exit(main())
