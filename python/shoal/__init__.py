"""Dense linear algebra on many small matrices, for NumPy, PyTorch, CuPy and JAX arrays on CPUs and NVIDIA GPUs."""

from shoal._core import system_info
from shoal._core import version as _version
from shoal._eigh import EighResult, eigh, eigh_route, eigvalsh
from shoal._status import LinAlgError, Status

__version__: str = _version()
__all__ = ["EighResult", "LinAlgError", "Status", "eigh", "eigh_route", "eigvalsh", "system_info"]
