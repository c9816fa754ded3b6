"""Subclasses of NumPy's array come back as `numpy.linalg` returns them."""

import numpy as np
import pytest
from helpers import definite
from numpy.testing import assert_allclose

import shoal

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass:PendingDeprecationWarning")

A = definite((3, 3))


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


class WithUnits(np.ndarray):
    def __array_function__(self, *_):
        return NotImplemented


def parts(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("kind", [np.matrix, np.ma.MaskedArray, Tagged])
@pytest.mark.parametrize("name", ["inv", "det", "slogdet", "eig", "eigvals", "eigh", "eigvalsh", "cholesky"])
def test_each_part_of_a_result_has_the_class_that_numpy_gives_it(name, kind):
    a = A.view(kind)
    expected = [type(part) for part in parts(getattr(np.linalg, name)(a))]
    assert [type(part) for part in parts(getattr(shoal, name)(a))] == expected
    result, status = getattr(shoal, name)(a, return_status=True)
    assert ([type(part) for part in parts(result)], type(status)) == (expected, np.ndarray)


@pytest.mark.parametrize("b", [A, A[0]])
def test_a_solution_takes_the_class_and_the_attributes_of_b(b):
    b = b.view(Tagged)
    b.tag = "load"
    x = shoal.solve(np.matrix(A), b)
    assert (type(x), x.tag) == (Tagged, "load")
    assert_allclose(A @ x, b, atol=1e-14)
    assert type(shoal.solve(A.view(Tagged), np.asarray(b))) is np.ndarray


def test_a_stack_of_solutions_is_no_matrix():
    x = shoal.solve([A, 2 * A], np.matrix(A))
    assert (type(x), x.shape) == (np.ndarray, (2, 3, 3))


def test_out_is_returned_as_it_is():
    out = np.empty((3, 3))
    assert shoal.inv(np.matrix(A), out=out) is out


def test_an_inverse_does_not_claim_the_units_of_its_matrix():
    assert type(shoal.inv(A.view(WithUnits))) is np.ndarray
