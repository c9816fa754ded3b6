"""Kernel ridge regression on M centres, by conjugate gradients with a preconditioner that lives in one M x M buffer.

The weights solve (K_nm^T K_nm / n + penalty K_mm) w = K_nm^T y / n. As the centres are a sample of the points, the
first term is near K_mm^2 / M. So with K_mm = T^T T and T T^T / M + penalty I = A A^T, the matrix is near T^T A A^T T.
T stays in the upper triangle of the buffer and A in the lower, and T's diagonal is kept apart.
"""

import argparse
import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg
from scipy.spatial.distance import cdist

import shoal

Array = NDArray[np.float64]
PENALTY = 1e-4
JITTER = 1e-6
MOST_STEPS = 40


def kernel(first: Array, second: Array) -> Array:
    """Gaussian, between rows."""
    return np.asarray(np.exp(-cdist(first, second, "sqeuclidean") / 8))


def preconditioner(buffer: Array, device: str) -> Callable[[Array], Array]:
    """Replaces K_mm by both factors, and returns the product with (T^T A A^T T)^-1."""
    shoal.cholesky(buffer, upper=True, overwrite=True, device=device)
    t_diagonal = buffer.diagonal().copy()
    shoal.lauum(buffer, upper=True, write_opposite=True, overwrite=True, device=device)
    # A multiple of the preconditioner serves as well, which saves scaling a triangle by 1 / M.
    np.fill_diagonal(buffer, buffer.diagonal() + len(buffer) * PENALTY)
    shoal.cholesky(buffer, overwrite=True, device=device)

    def apply(r: Array) -> Array:
        r = shoal.solve_triangular(buffer, r, upper=True, trans="T", diagonal=t_diagonal, device=device)
        r = shoal.cho_solve(buffer, r, device=device)
        return np.asarray(shoal.solve_triangular(buffer, r, upper=True, diagonal=t_diagonal, device=device))

    return apply


def main() -> int:
    """Returns 0 if the preconditioned iteration converges to a good fit."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--centres", type=int, default=1000, metavar="M")
    parser.add_argument("--device", default="cpu", help="cuda streams the buffer through a GPU")
    options = parser.parse_args()
    m, n = options.centres, 8 * options.centres
    generator = np.random.default_rng(0)
    points = generator.standard_normal((n + 1000, 5))
    truth = np.sin(points[:, 0]) * np.cos(points[:, 1]) + points[:, 2] / 2
    k_nm, k_test = np.split(kernel(points, points[:m]), [n])
    targets = k_nm.T @ (truth[:n] + 0.1 * generator.standard_normal(n)) / n

    def system(w: Array) -> Array:
        fitted = k_nm @ w  # Its first M rows are K_mm w.
        return np.asarray(k_nm.T @ fitted / n + PENALTY * (fitted[:m] + JITTER * w))

    def solve(name: str, apply: Callable[[Array], Array]) -> bool:
        steps: list[Array] = []
        operator, inverse = (LinearOperator((m, m), f, dtype=np.float64) for f in (system, apply))
        weights, failed = cg(operator, targets, rtol=1e-7, maxiter=MOST_STEPS, M=inverse, callback=steps.append)
        error = np.sqrt(np.mean((k_test @ weights - truth[n:]) ** 2))
        outcome = "not converged after" if failed else "converged in"
        print(f"{name}: {outcome} {len(steps)} steps, error {error:.3f} on new points")
        return bool(not failed and error < 0.1)

    solve("plain", np.copy)
    return 0 if solve("preconditioned", preconditioner(k_nm[:m] + JITTER * np.eye(m), options.device)) else 1


if __name__ == "__main__":
    sys.exit(main())
