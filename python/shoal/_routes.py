"""Which kernel a function would choose."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from shoal import _core
from shoal._arguments import split_square
from shoal._devices import host_context
from shoal._types import computing_type

# In the order of the C++ enumeration.
_FUNCTIONS = (
    "eigh",
    "eigvalsh",
    "solve",
    "lu_factor",
    "lu_solve",
    "inv",
    "det",
    "slogdet",
    "cholesky",
    "cho_solve",
    "solve_triangular",
    "matmul",
    "copy",
    "generalized_eigh",
    "generalized_eigvalsh",
    "eig",
    "eigvals",
    "spectral_abscissa",
    "lauum",
    "cho_inverse",
)


def route_for(function: str, shape: Sequence[int], dtype: DTypeLike, *, columns: int = 1, device: str = "cpu") -> str:
    """The name of the kernel that a function, such as "eigh", chooses for an `a` of this shape and type.

    `columns` are those of the right-hand sides, if there are any. `eigh` with `b` is "generalized_eigh". Pass the name
    as `route` to solve a batch in pieces by the same kernel as the whole. Names may change between releases.
    """
    if function not in _FUNCTIONS:
        raise ValueError(f"function is {function!r}, expected one of {', '.join(_FUNCTIONS)}")
    if function == "matmul" and len(shape) >= 2:
        sizes = (shape[-2], columns, shape[-1])
    elif function == "copy" and len(shape) >= 2:
        sizes = (shape[-2], shape[-1], 0)
    else:
        sizes = (split_square("a", tuple(shape))[1], columns if "solve" in function else 0, 0)
    element_type = _core.ElementType[computing_type("a", np.dtype(dtype).name)]
    return _core.route(host_context(device), _FUNCTIONS.index(function), element_type, math.prod(shape[:-2]), *sizes)
