"""The linalg tests of the installed NumPy, with Shoal's functions in place of its own."""

import dataclasses
import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import shoal

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass:PendingDeprecationWarning")

FUNCTIONS = ("solve", "inv", "det", "slogdet", "eig", "eigvals", "eigh", "eigvalsh", "cholesky")
NUMPY_1 = np.__version__.startswith("1.")
# The second is where NumPy's other functions look them up.
NAMESPACES = (np.linalg, sys.modules["numpy.linalg.linalg" if NUMPY_1 else "numpy.linalg._linalg"])

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Of NumPy's own marks, and of numpy.matrix.
    ARRAYS = importlib.import_module("numpy.linalg.tests.test_linalg")
    MATRICES = importlib.import_module("numpy.matrixlib.tests.test_matrix_linalg")
    REGRESSIONS = importlib.import_module("numpy.linalg.tests.test_regression")

MUST_CALL = {}


def adopt(module, name, *functions, only=None):
    """Has pytest collect a test or a class from here. Each of its tests must be seen to call these functions."""
    found = getattr(module, name)
    if only is not None:
        left_out = [test for test in dir(found) if test.startswith("test") and not only(getattr(found, test))]
        found = type(name, (found,), dict.fromkeys(left_out))
    globals()[name] = found
    MUST_CALL[name] = set(functions)


def named_in(test):
    return set(re.findall(rf"linalg\.({'|'.join(FUNCTIONS)})\(", inspect.getsource(test)))


for functions in (["solve"], ["inv"], ["det", "slogdet"], ["eig"], ["eigvals"]):
    suite = f"Test{functions[0].title()}"
    adopt(ARRAYS, suite, *functions)
    adopt(MATRICES, f"{suite}Matrix", *functions, only=lambda test: "generalized" not in test.__name__)  # No stacks.
for suite in ("TestEigh", "TestEighCases", "TestEigvalsh", "TestEigvalshCases", "TestCholesky"):
    adopt(ARRAYS, suite, suite.removeprefix("Test").removesuffix("Cases").lower())
adopt(ARRAYS, "test_byteorder_check", "inv", "det")
adopt(ARRAYS, "test_generalized_raise_multiloop", "inv")
adopt(ARRAYS, "test_unsupported_commontype", "cholesky")
adopt(REGRESSIONS, "TestRegression", only=named_in)
# These reach Shoal through other functions of NumPy's, and not in every test.
for suite in ("SVDHermitian", "PinvHermitian", "Cond", "MatrixPower", "MatrixRank", "Tensorinv", "Tensorsolve"):
    adopt(ARRAYS, f"Test{suite}")


def real_if_possible(function, a):
    result = function(a)
    values = result.eigenvalues if isinstance(result, tuple) else result
    if np.iscomplexobj(a) or values.imag.any():
        return result
    return result._make(part.real for part in result) if isinstance(result, tuple) else result.real


def rounded_from_double(function, a, *others):
    single, double = function(a, *others), function(a * np.ones(1), *others)
    if isinstance(single, tuple):
        return single._make(part.astype(like.dtype) for part, like in zip(double, single, strict=True))
    return double.astype(single.dtype)


def with_stacks_of_vectors(function, a, b):
    return function(a, b[..., None])[..., 0] if np.ndim(b) == np.ndim(a) - 1 > 1 else function(a, b)


@dataclasses.dataclass
class Difference:
    """Its tests must fail as they are, and pass once `bridge` takes this one difference out of `functions`."""

    entry: str
    tests: str
    functions: tuple[str, ...]
    bridge: Callable
    shows: bool


DIFFERENCES = [
    Difference(
        "Always complex",
        r"TestEig(vals)?\.(test_types\[.*float(32|64)|test_0_size)",
        ("eig", "eigvals"),
        real_if_possible,
        shows=np.isrealobj(np.linalg.eigvals(np.eye(2))),
    ),
    Difference(
        "Single precision stays single",
        r"TestDet\.test_generalized_sq_cases",
        ("det", "slogdet"),
        rounded_from_double,
        shows=True,  # The test allows less than one unit in the last place.
    ),
    Difference(
        "A vector has one axis",
        r"TestSolve\.(test_generalized|test_0_size\[)",
        ("solve",),
        with_stacks_of_vectors,
        shows=NUMPY_1,
    ),
    Difference(
        "Single precision stays single",
        r"TestSolve\.test_generalized_sq_cases",
        ("solve",),
        rounded_from_double,
        shows=NUMPY_1,
    ),
]


def pytest_generate_tests(metafunc):
    """A test that a difference may touch runs twice, so that its failure hides none of its other assertions."""
    name = f"{getattr(metafunc.cls, '__name__', '')}.{metafunc.function.__name__}[float64"
    if any(difference.shows and re.match(difference.tests, name) for difference in DIFFERENCES):
        metafunc.parametrize("called", ["plain", "bridged"], indirect=True)


@pytest.fixture(autouse=True)
def called(request, monkeypatch):
    """Puts Shoal's functions in place, and gives the names of those that have been called."""
    called, functions = set(), {name: getattr(shoal, name) for name in FUNCTIONS}
    suite = request.cls.__name__ if request.cls else request.function.__name__
    for difference in DIFFERENCES:
        if difference.shows and re.match(difference.tests, f"{suite}.{request.node.name}"):
            if request.param == "bridged":
                functions |= {name: partial(difference.bridge, functions[name]) for name in difference.functions}
            else:
                reason = f"docs/numpy.md: {difference.entry}"
                request.applymarker(pytest.mark.xfail(reason=reason, raises=(AssertionError, ValueError), strict=True))

    def replacement(name):
        def call(*arguments, **options):
            called.add(name)
            return functions[name](*arguments, **options)

        return call

    for namespace in NAMESPACES:
        for name in FUNCTIONS:
            monkeypatch.setattr(namespace, name, replacement(name))
    yield called
    assert called >= (named_in(request.function) if suite == "TestRegression" else MUST_CALL.get(suite, set()))


def test_the_other_functions_of_numpy_reach_shoal(called):
    a = np.eye(2)
    np.linalg.matrix_power(a, -1)
    np.linalg.tensorsolve(a, a[0])
    np.linalg.pinv(a, hermitian=True)
    np.linalg.matrix_rank(a, hermitian=True)
    assert called == {"inv", "solve", "eigh", "eigvalsh"}


@pytest.mark.parametrize("entry", sorted({difference.entry for difference in DIFFERENCES}))
def test_the_manual_lists_the_difference(entry):
    manual = (Path(__file__).parents[2] / "docs" / "numpy.md").read_text(encoding="utf-8")
    assert f"| {entry} |" in manual
