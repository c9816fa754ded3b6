"""Calls on plain NumPy arrays skip the general steps, with the very same results. Naming a device takes the steps."""

import numpy as np
import pytest
from helpers import random
from numpy.testing import assert_array_equal

import shoal
from shoal import _call

ONE_MATRIX = ["eigh", "eigvalsh", "eig", "eigvals", "inv", "det", "slogdet", "cholesky"]
TYPES = ["float32", "float64", "complex64", "complex128", "int32", "uint8", "int64"]


def matrices(shape, dtype):
    """Not Hermitian, but positive definite from either triangle."""
    values = np.abs(random(shape, "float64", 0)) + 5 * shape[-1] * np.eye(shape[-1])
    return (values + 1j * random(shape, "float64", 1) if "complex" in dtype else values).astype(dtype)


@pytest.fixture
def agree(monkeypatch):
    def check(function, *args, shortcut=True, **kwargs):
        expected = function(*args, **kwargs, device="cpu")
        with monkeypatch.context() as patch:
            if shortcut:
                patch.setattr(_call.Call, "__init__", None)
            found = function(*args, **kwargs)
        assert type(found) is type(expected)
        for own, other in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
            assert type(own) is type(other)
            assert_array_equal(own, other, strict=True)

    return check


@pytest.mark.parametrize("name", ONE_MATRIX)
@pytest.mark.parametrize("dtype", TYPES)
def test_any_type_shape_and_strides_give_the_same_bits(agree, name, dtype):
    for shape in (1, 1), (3, 3), (20, 20), (1, 2, 2), (2, 3, 5, 5):
        a = matrices(shape, dtype)
        for view in a, a.swapaxes(-1, -2), np.flip(a), np.broadcast_to(a, (2, *shape)), np.stack([a, a], -1)[..., 0]:
            agree(getattr(shoal, name), view)


def test_the_triangle_may_be_chosen(agree):
    a = matrices((4, 4), "complex128")
    for function in shoal.eigh, shoal.eigvalsh:
        for letter in "LU":
            agree(function, a, letter)
            agree(function, a, UPLO=letter)
        agree(function, a, "u", shortcut=False)
        agree(function, a, "U", subset=(1, 3), shortcut=False)
        agree(function, a, b=a, shortcut=False)
    agree(shoal.cholesky, a, upper=True)
    agree(shoal.cholesky, a, upper=False)
    agree(shoal.cholesky, a, upper=1, shortcut=False)


@pytest.mark.parametrize("function", [shoal.solve, shoal.matmul])
def test_two_arguments_are_promoted_and_broadcast(agree, function):
    for first in TYPES:
        for second in TYPES:
            agree(function, matrices((3, 3), first), matrices((3, 3), second)[0])
    for batch, shape in ((), (3, 2)), ((3,), (3,)), ((3,), (3, 3)), ((2, 4), (2, 4, 3, 1)), ((), (3, 0)):
        agree(function, matrices((*batch, 3, 3), "float64"), random(shape, "float64", 2))
    for batch, shape in ((), (2, 3, 2)), ((2, 1), (4, 3, 1)), ((2,), (1, 3, 3)):
        agree(function, matrices((*batch, 3, 3), "float64"), random(shape, "float64", 2), shortcut=False)
    agree(shoal.matmul, random((2, 5), "float32", 0), random((5, 7), "float32", 1))


def test_arrays_that_need_a_copy_are_read_rightly(agree):
    a = matrices((3, 3), "complex128")
    unaligned = np.zeros((3, 3), [("tag", "u1"), ("value", "c16")])["value"]
    half_items = np.zeros((3, 3), [("tag", "f8"), ("value", "c16")])["value"]
    unaligned[...] = half_items[...] = a
    for other in a.astype(">c16"), a.real.astype(">i4"), unaligned, half_items, np.eye(3, dtype=bool), np.zeros((0, 0)):
        agree(shoal.inv, other, shortcut=False)


@pytest.mark.parametrize(
    ("function", "args", "kwargs"),
    [
        (shoal.inv, [np.zeros((2, 2))], {}),
        (shoal.inv, [np.stack([np.eye(2), np.zeros((2, 2))])], {}),
        (shoal.det, [np.ones((2, 3))], {}),
        (shoal.eig, [np.ones(3)], {}),
        (shoal.eigh, [np.full((2, 2), np.nan)], {}),
        (shoal.eigh, [np.eye(2), "X"], {}),
        (shoal.eigh, [np.eye(2), "U"], {"UPLO": "U"}),
        (shoal.eigh, [np.eye(2)], {"upper": True}),
        (shoal.cholesky, [np.eye(2), True], {}),
        (shoal.inv, [np.eye(2), np.eye(2)], {}),
        (shoal.inv, [np.eye(2, dtype="float16")], {}),
        (shoal.inv, [np.zeros((2, 2), "datetime64[s]")], {}),
        (shoal.solve, [np.eye(2), np.ones(3)], {}),
        (shoal.solve, [np.ones((2, 3)), np.ones(3)], {}),
        (shoal.matmul, [np.eye(2), np.ones(())], {}),
        (shoal.solve, [], {}),
    ],
)
def test_errors_are_those_of_the_general_steps(function, args, kwargs):
    with pytest.raises((TypeError, ValueError, shoal.LinAlgError)) as expected:
        function(*args, **kwargs, device="cpu")
    with pytest.raises(expected.type) as found:
        function(*args, **kwargs)
    assert str(found.value).split(" but ")[0] == str(expected.value).split(" but ")[0]  # Python counts the device.


def test_a_chain_of_one_type_takes_it_at_any_size(agree):
    terms = [random((9000, 4), "complex64", 0)[::-1], random((2, 3), "complex64", 1)]
    arguments = terms, ["(ant,corr)", "(corr,time)"]
    agree(shoal.jones_multiply, *arguments, adjoint=[0], inverse=[1])
    out = np.zeros((3, 9000, 4), "complex64", "F")
    assert shoal.jones_multiply(*arguments, squeeze=True, out=out) is out
    assert_array_equal(out, shoal.jones_multiply(*arguments, squeeze=True, device="cpu"))
    with pytest.raises(TypeError, match="out has type complex128"):
        shoal.jones_multiply(*arguments, squeeze=True, out=out.astype("complex128"))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="out is read-only"):
        shoal.jones_multiply(*arguments, squeeze=True, out=out)
