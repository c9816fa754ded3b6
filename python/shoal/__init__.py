"""Dense linear algebra on many small matrices, for NumPy, PyTorch, CuPy and JAX arrays on CPUs and NVIDIA GPUs."""

from shoal._cholesky import cho_solve, cholesky
from shoal._core import OffloadTimes, system_info
from shoal._core import version as _version
from shoal._eig import EigResult, SplitEigenvalues, eig, eigvals, eigvals_split, spectral_abscissa
from shoal._eigh import EighResult, eigh, eigvalsh
from shoal._jones import jones_multiply, jones_shape
from shoal._lauum import cho_inverse, lauum
from shoal._matmul import copy, matmul
from shoal._offload import offload
from shoal._pca import PcaPlan, PcaResult, pca, pca_filter
from shoal._predict import predict_vis
from shoal._routes import route_for
from shoal._solve import LUFactors, SlogdetResult, det, inv, lu_factor, lu_solve, slogdet, solve, solve_triangular
from shoal._status import LinAlgError, Status
from shoal._tiles import GramAccumulator, filter_frames, project_frames

__version__: str = _version()
__all__ = [
    "EigResult",
    "EighResult",
    "GramAccumulator",
    "LUFactors",
    "LinAlgError",
    "OffloadTimes",
    "PcaPlan",
    "PcaResult",
    "SlogdetResult",
    "SplitEigenvalues",
    "Status",
    "cho_inverse",
    "cho_solve",
    "cholesky",
    "copy",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvals_split",
    "eigvalsh",
    "filter_frames",
    "inv",
    "jones_multiply",
    "jones_shape",
    "lauum",
    "lu_factor",
    "lu_solve",
    "matmul",
    "offload",
    "pca",
    "pca_filter",
    "predict_vis",
    "project_frames",
    "route_for",
    "slogdet",
    "solve",
    "solve_triangular",
    "spectral_abscissa",
    "system_info",
]
