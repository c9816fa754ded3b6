"""`jones_multiply`, against `numpy.einsum`."""

import numpy as np
import pytest
from helpers import random
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import shoal

NAMES = ("source", "time", "ant", "chan", "beam 1", "größe", "u", "v", "w")


def as_matrices(term, names):
    """With the two axes of the matrix last, and the other names."""
    values = np.moveaxis(term, names.index("corr"), -1) if "corr" in names else term[..., None]
    if values.shape[-1] == 4:
        return values.reshape(*values.shape[:-1], 2, 2).astype(complex)
    return values[..., None] * np.eye(2, dtype=complex)


def by_einsum(terms, names, sizes, adjoint=(), inverse=()):
    """`sizes` has all axes but corr, in the output's order."""
    axes = list(range(len(sizes)))
    product = np.broadcast_to(np.eye(2), (*sizes.values(), 2, 2))
    for number, (term, own) in enumerate(zip(terms, names, strict=True)):
        m = as_matrices(term, own)
        m = np.linalg.inv(m) if number in inverse else m
        m = m.conj().swapaxes(-1, -2) if number in adjoint else m
        places = [list(sizes).index(name) for name in own if name != "corr"]
        product = np.einsum(product, [*axes, 20, 21], m, [*places, 21, 22], [*axes, 20, 22])
    return product.reshape(*sizes.values(), 4)


def assert_near(found, expected, dtype, terms=4):
    assert (found.dtype, found.shape) == (dtype, expected.shape)
    size = np.abs(expected).max(initial=0)
    assert_allclose(found, expected, rtol=0, atol=10 * terms * np.finfo(dtype).eps * size)


def invertible(shape, names, dtype, seed):
    """Near a rotation that does not commute with the next, if it has four entries."""
    values = 0.1 * random(shape, dtype, seed)
    count = shape[names.index("corr")] if "corr" in names else 1
    centre = np.array({1: [1j], 2: [1, -1j], 4: [0.6, 0.8j, 0.8, -0.6j]}[count], dtype)
    return np.asarray(values + centre.reshape([count if name == "corr" else 1 for name in names]))


def laid_out(array, layout):
    if layout == "reversed" and array.ndim > 0:
        return np.flip(np.flip(array).copy())
    if layout == "spaced":
        return np.stack([np.full_like(array, np.nan), array], -1)[..., 1]
    return array.copy("F" if layout == "columns" else "C")


@st.composite
def chains(draw):
    order = draw(st.permutations(NAMES))[: draw(st.integers(0, len(NAMES)))]
    long = draw(st.sampled_from([1, 5, 16, 37]))
    sizes = {name: long if name == order[-1] else draw(st.integers(1, 3 if len(order) < 7 else 2)) for name in order}
    names = [
        draw(st.permutations([name for name in (*order, "corr") if draw(st.integers(0, 3))]))
        for _ in range(draw(st.integers(1, 6)))
    ]
    shapes = [[sizes.get(name) or draw(st.sampled_from([4, 4, 2, 1])) for name in own] for own in names]
    some = st.sets(st.integers(0, len(names) - 1))
    layouts = [draw(st.sampled_from(["rows", "rows", "columns", "reversed", "spaced"])) for _ in range(len(names) + 1)]
    return sizes, names, shapes, draw(some), draw(some), layouts, draw(st.booleans())


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@given(chain=chains())
def test_random_schemas_agree_with_einsum(device, dtype, chain):
    sizes, names, shapes, adjoint, inverse, layouts, squeeze = chain
    terms = [laid_out(invertible(shapes[k], own, dtype, k), layouts[k]) for k, own in enumerate(names)]
    used = {name: size for name, size in sizes.items() if any(name in own for own in names)}
    axes = used if squeeze else {name: used.get(name, 1) for name in sizes}
    arguments = terms, [f" ( {' , '.join(own)})" for own in names], f"({','.join([*sizes, 'corr'])})", squeeze
    assert list(shoal.jones_shape(*arguments).items()) == [*axes.items(), ("corr", 4)]
    expected = by_einsum(terms, names, axes, adjoint, inverse)
    found = shoal.jones_multiply(*arguments, adjoint=adjoint, inverse=inverse, device=device)
    assert_near(found, expected, dtype, len(terms))
    out = laid_out(np.zeros_like(found), layouts[-1])
    assert shoal.jones_multiply(*arguments, adjoint=adjoint, inverse=inverse, device=device, out=out) is out
    assert_array_equal(out, found)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("rank", [1, 4, 5, 9])
@pytest.mark.parametrize(("layout", "inverse"), [("rows", []), ("rows", [1]), ("spaced", [])])
def test_each_kind_of_kernel_is_right_to_the_last_item(device, dtype, rank, layout, inverse):
    sizes = dict(zip(NAMES[:rank], [2] * (rank - 1) + [149], strict=True))
    names = [[*sizes, "corr"], [*reversed(sizes), "corr"], [*sizes][::2]]  # So no two axes can be joined.
    terms = [invertible([sizes.get(name, 4) for name in own], own, dtype, k) for k, own in enumerate(names)]
    terms[0] = laid_out(terms[0], layout)
    schemas = [f"({','.join(own)})" for own in names]
    found = shoal.jones_multiply(terms, schemas, schemas[0], adjoint=[0, 1], inverse=inverse, device=device)
    assert_near(found, by_einsum(terms, names, sizes, [0, 1], inverse), dtype)


@pytest.mark.parametrize("count", [32, 33, 70])
def test_a_long_chain_may_replace_one_of_its_first_terms(device, count):
    names = [["ant", "corr"]] * count
    terms = [invertible((41, 4), names[0], "complex128", seed) for seed in range(count)]
    expected = by_einsum(terms, names, {"ant": 41}, adjoint=[count - 1])
    shoal.jones_multiply(terms, ["(ant,corr)"] * count, squeeze=True, adjoint=[-1], out=terms[3], device=device)
    assert_near(terms[3], expected, "complex128", count)


def test_a_large_product_on_threads_or_in_chunks_is_right(device):
    names = [["time", "ant", "corr"], ["source", "time", "ant", "chan", "corr"], ["chan", "source"]]
    sizes = {"source": 11, "time": 3, "ant": 31, "chan": 50}
    terms = [invertible([sizes.get(name, 4) for name in own], own, "complex64", 0) for own in names]
    with shoal.offload(memory_budget=2 << 20):
        found = shoal.jones_multiply(terms, [f"({','.join(own)})" for own in names], device=device)
    assert_near(found, by_einsum(terms, names, sizes), "complex64")


def test_types_are_promoted_and_empty_axes_stay(device):
    found = shoal.jones_multiply([np.float32([2, 3]), 1j], ["(corr)", "()"], "(time,corr)", device=device)
    assert_array_equal(found, np.array([[2j, 0, 0, 3j]]), strict=True)
    empty = shoal.jones_multiply([np.ones((0, 3), "float32")], ["(chan,ant)"], device=device)
    assert (empty.dtype, empty.shape) == ("complex64", (1, 1, 3, 0, 4))


@pytest.mark.parametrize(("dtype", "size"), [("complex64", 1e30), ("complex128", 1e300)])
def test_inverses_span_the_range_and_a_singular_one_is_nan_alone(device, dtype, size):
    term = np.array([[size, size, 0, 1 / size], [1, 2, 2, 4], [0, 1j * size, size, 0]], dtype)
    found = shoal.jones_multiply([term], ["(ant,corr)"], "(ant,corr)", inverse=[0], device=device)
    assert_allclose(found[::2], [[1 / size, -size, 0, size], [0, 1 / size, -1j / size, 0]], rtol=1e-6)
    assert np.isnan(found[1]).all()


def test_data_arrays_bring_their_names_and_coordinates():
    xarray = pytest.importorskip("xarray")
    gains = xarray.DataArray(random((4, 3), "complex128"), {"ant": ["a", "b", "c"]}, ("corr", "ant"))
    beam = xarray.DataArray(random((2, 3, 2), "complex128"), {"corr": ["x", "y"]}, ("time", "ant", "corr"))
    phase = random((5,), "complex128")
    found = shoal.jones_multiply([gains, beam, phase], [None, None, "(chan)"], squeeze=True)
    assert found.dims == ("time", "ant", "chan", "corr")
    assert {name: list(values.data) for name, values in found.coords.items()} == {"ant": ["a", "b", "c"]}
    names = [list(gains.dims), list(beam.dims), ["chan"]]
    sizes = {"time": 2, "ant": 3, "chan": 5}
    assert_near(found.data, by_einsum([gains.data, beam.data, phase], names, sizes), "complex128")
    with pytest.raises(ValueError, match='term 1 has other coordinates along "ant"'):
        shoal.jones_multiply([gains, gains.isel(ant=[1, 0, 2])])


@pytest.mark.parametrize(
    ("shape", "schema", "words"),
    [
        ((3, 4), "(antenna,corr)", 'term 1 has the axis "antenna", which is not in the output'),
        ((3, 3), "(ant, ant)", 'term 1 names the axis "ant" twice'),
        ((5, 4), "(ant,corr)", 'term 1 has size 5 along "ant", expected the 3 of term 0'),
        ((1, 4), "(ant,corr)", 'term 1 has size 1 along "ant", expected the 3 of term 0'),
        ((3, 3), "(ant,corr)", 'term 1 has size 3 along "corr", expected 4, 2 or 1'),
        ((3, 2, 2), "(ant,corr)", r'term 1 has shape \(3, 2, 2\), expected the 2 axes of its schema "\(ant,corr\)"'),
        ((3, 4), "ant,corr", 'term 1 has the schema "ant,corr", expected names in parentheses'),
        ((3, 4), "(ant,,corr)", 'term 1 has the schema .*, whose axis 1 is ""'),
        ((3, 4), "(ant,(corr))", r'term 1 has the schema .*, whose axis 1 is "\(corr\)"'),
    ],
)
def test_a_bad_term_is_named_with_its_axis(shape, schema, words):
    with pytest.raises(ValueError, match=words):
        shoal.jones_multiply([np.ones(3), np.ones(shape)], ["(ant)", schema])


def test_other_misuse_is_named():
    term = np.ones((3, 4), complex)
    for words, arguments, options in (
        ('expected "corr" as its last axis', ([term], ["(ant,corr)"], "(corr,ant)"), {}),
        ('more than 10 axes, from "corr" on', ([term], ["(a,corr)"], "(a,b,c,d,e,f,g,h,i,j,corr)"), {}),
        ("there are no terms", ([], []), {}),
        ("expected one for each of the 1 terms", ([term], "(ant,corr)"), {}),
        ("adjoint has 1, expected positions among the 1 terms", ([term], ["(ant,corr)"]), {"adjoint": [1]}),
        ("the output overlaps term 0", ([term], ["(ant,corr)"], "(ant,corr)"), {"out": term[::-1]}),
    ):
        with pytest.raises(ValueError, match=words):
            shoal.jones_multiply(*arguments, **options)
