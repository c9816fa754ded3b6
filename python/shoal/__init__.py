"""Dense linear algebra on many small matrices, for NumPy, PyTorch, CuPy and JAX arrays on CPUs and NVIDIA GPUs."""

from shoal._cholesky import cho_solve, cholesky
from shoal._core import system_info
from shoal._core import version as _version
from shoal._eig import EigResult, SplitEigenvalues, eig, eigvals, eigvals_split, spectral_abscissa
from shoal._eigh import EighResult, eigh, eigvalsh
from shoal._matmul import copy, matmul
from shoal._routes import route_for
from shoal._solve import LUFactors, SlogdetResult, det, inv, lu_factor, lu_solve, slogdet, solve, solve_triangular
from shoal._status import LinAlgError, Status

__version__: str = _version()
__all__ = [
    "EigResult",
    "EighResult",
    "LUFactors",
    "LinAlgError",
    "SlogdetResult",
    "SplitEigenvalues",
    "Status",
    "cho_solve",
    "cholesky",
    "copy",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvals_split",
    "eigvalsh",
    "inv",
    "lu_factor",
    "lu_solve",
    "matmul",
    "route_for",
    "slogdet",
    "solve",
    "solve_triangular",
    "spectral_abscissa",
    "system_info",
]
