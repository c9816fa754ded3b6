import enum
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

class ElementType(enum.Enum):
    float32 = 0
    float64 = 1
    complex64 = 2
    complex128 = 3
    uint8 = 5
    int16 = 6
    uint16 = 7

class Transform(enum.Enum):
    none = 0
    transpose = 1
    adjoint = 2
    conjugate = 3

class Imaginary(enum.Enum):
    keep = 0
    discard = 1
    error = 2

class View:
    @overload
    def __init__(self, name: str, array: object, item_rank: int, batch_shape: Sequence[int], /) -> None: ...
    @overload
    def __init__(
        self, name: str, entries: list[object], item_shape: Sequence[int], batch_shape: Sequence[int], /
    ) -> None: ...

class Launch:
    def __init__(self, context: Context, route: str, /) -> None: ...

class OffloadTimes:
    @property
    def upload(self) -> float: ...
    @property
    def compute(self) -> float: ...
    @property
    def download(self) -> float: ...
    @property
    def total(self) -> float: ...

class Context:
    @staticmethod
    def cpu() -> Context: ...
    @staticmethod
    def cuda(stream: int, device: int, /) -> Context: ...
    @staticmethod
    def cuda_offload(device: int, memory_budget: int, times: OffloadTimes | None, /) -> Context: ...
    def synchronize(self) -> None: ...

class GpuInfo:
    @property
    def name(self) -> str: ...
    @property
    def compute_capability(self) -> int: ...
    @property
    def memory_bytes(self) -> int: ...

class SystemInfo:
    @property
    def instruction_set(self) -> str: ...
    @property
    def threads(self) -> int: ...
    @property
    def lapack(self) -> str: ...
    @property
    def gpus(self) -> list[GpuInfo]: ...
    @property
    def cuda(self) -> str: ...

def pinned_bytes(context: Context, count: int, /) -> NDArray[np.uint8]: ...
def version() -> str: ...
def system_info() -> SystemInfo: ...
def route(
    context: Context, operation: int, element_type: ElementType, batch: int, n: int, columns: int, inner: int, /
) -> str: ...
def eigh(
    launch: Launch, a: View, values: View, vectors: View, status: View, upper: bool, begin: int, end: int, /
) -> None: ...
def eigvalsh(launch: Launch, a: View, values: View, status: View, upper: bool, begin: int, end: int, /) -> None: ...
def generalized_eigh(
    launch: Launch,
    a: View,
    b: View,
    values: View,
    vectors: View,
    status: View,
    upper: bool,
    begin: int,
    end: int,
    factored: bool,
    /,
) -> None: ...
def generalized_eigvalsh(
    launch: Launch, a: View, b: View, values: View, status: View, upper: bool, begin: int, end: int, factored: bool, /
) -> None: ...
def eig(launch: Launch, a: View, values: View, vectors: View, status: View, balance: bool, /) -> None: ...
def eigvals(launch: Launch, a: View, values: View, status: View, balance: bool, imaginary: Imaginary, /) -> None: ...
def eigvals_split(launch: Launch, a: View, real: View, imaginary: View, status: View, balance: bool, /) -> None: ...
def spectral_abscissa(launch: Launch, a: View, abscissa: View, status: View, balance: bool, /) -> None: ...
def solve(
    launch: Launch, a: View, b: View, x: View, status: View, scale: View | complex, shift: View | complex, /
) -> None: ...
def lu_factor(launch: Launch, a: View, lu: View, pivots: View, status: View, /) -> None: ...
def lu_solve(launch: Launch, lu: View, pivots: View, b: View, x: View, status: View, /) -> None: ...
def inv(launch: Launch, a: View, inverse: View, status: View, /) -> None: ...
def det(launch: Launch, a: View, determinant: View, status: View, /) -> None: ...
def slogdet(launch: Launch, a: View, sign: View, logarithm: View, status: View, /) -> None: ...
def cholesky(launch: Launch, a: View, factor: View, status: View, upper: bool, zeros: bool, /) -> None: ...
def cho_solve(launch: Launch, factor: View, b: View, x: View, status: View, upper: bool, /) -> None: ...
def lauum(
    launch: Launch, a: View, product: View, status: View, upper: bool, opposite: bool, copy_other: bool, /
) -> None: ...
def cho_inverse(launch: Launch, factor: View, inverse: View, status: View, upper: bool, /) -> None: ...
def solve_triangular(
    launch: Launch,
    a: View,
    b: View,
    x: View,
    status: View,
    upper: bool,
    transform: Transform,
    unit: bool,
    diagonal: View | None,
    /,
) -> None: ...
def matmul(
    launch: Launch,
    a: View,
    b: View,
    c: View,
    transform_a: Transform,
    transform_b: Transform,
    alpha: complex,
    beta: complex,
    /,
) -> None: ...
def copy(launch: Launch, source: View, target: View, /) -> None: ...

class FrameShape:
    def __init__(self, element_type: ElementType, batch: int, depth: int, height: int, width: int, /) -> None: ...

class PcaPlan:
    def __init__(self, context: Context, shape: FrameShape, /) -> None: ...
    @property
    def workspace_bytes(self) -> int: ...
    @property
    def capturable(self) -> bool: ...

class PcaLaunch:
    @overload
    def __init__(self, context: Context, /) -> None: ...
    @overload
    def __init__(self, context: Context, plan: PcaPlan, workspace: object, /) -> None: ...

class GramAccumulator:
    def __init__(self, element_type: ElementType, depth: int, center: bool, /) -> None: ...
    def add(self, context: Context, tiles: View, /) -> None: ...
    def merge(self, pixels: int, matrix: View, means: View, /) -> None: ...
    def copy_to(self, matrix: View, means: View, /) -> None: ...
    @property
    def pixels(self) -> int: ...

def pca(
    launch: PcaLaunch,
    frames: View,
    begin: int,
    end: int,
    center: bool,
    projection: View | None,
    values: View,
    vectors: View,
    status: View,
    /,
) -> None: ...
def pca_filter(
    launch: PcaLaunch, frames: View, begin: int, end: int, center: bool, filtered: View, status: View, /
) -> None: ...
def project_frames(
    launch: PcaLaunch, frames: View, vectors: View, means: View | None, output: View, rebuild: bool, /
) -> None: ...
def band_from_json(text: str, /) -> tuple[int, int]: ...

class TensorView:
    def __init__(self, name: str, array: object, /) -> None: ...

def parse_schema(owner: str, schema: str, /) -> list[str]: ...
def jones_shape(
    terms: Sequence[tuple[Sequence[int], str]], output_schema: str, squeeze: bool, /
) -> list[tuple[str, int]]: ...
def jones_multiply(
    context: Context,
    terms: Sequence[tuple[TensorView, str, bool, bool]],
    product: TensorView,
    output_schema: str,
    squeeze: bool,
    /,
) -> None: ...
def jones_shortcut(
    terms: Sequence[object],
    schemas: Sequence[str],
    adjoint: Sequence[bool],
    inverse: Sequence[bool],
    output_schema: str,
    squeeze: bool,
    out: object,
    /,
) -> object: ...

shortcuts: dict[str, Callable[[tuple[Any, ...], dict[str, Any]], Any]]

def predict_shape(rows: int, terms: Sequence[TensorView | None], /) -> list[int]: ...
def predict_vis(
    context: Context,
    time_index: object,
    antenna1: object,
    antenna2: object,
    terms: Sequence[TensorView | None],
    vis: TensorView,
    chi_squared: TensorView | None,
    /,
) -> None: ...
