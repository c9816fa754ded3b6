"""`predict_vis`, against codex-africanus and against its formula."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_close, random
from numpy.testing import assert_allclose, assert_array_equal

import shoal

CORRELATIONS = [(2, 2), (2,), (1,)]
GROUPS = (("dde1_jones", "dde2_jones"), ("source_coh",), ("die1_jones", "die2_jones"), ("base_vis",))
COMBINATIONS = [sum(groups, ()) for count in (1, 2, 3, 4) for groups in itertools.combinations(GROUPS, count)]


def observation(corr, dtype="complex128", *, rows=70, channels=19, sources=3, times=3, antennas=11):
    """Rows in no order, with times that do not start at zero."""
    generator = np.random.default_rng(rows)
    indices = [generator.integers(0, size, rows) for size in (times, antennas, antennas)]
    indices[0] += 7
    dde, die = (sources, times, antennas, channels), (times, antennas, channels)
    shapes = {"dde1_jones": dde, "dde2_jones": dde, "source_coh": (sources, rows, channels)}
    shapes |= {"die1_jones": die, "die2_jones": die, "base_vis": (rows, channels)}
    return indices, {name: random(shape + corr, dtype, seed) for seed, (name, shape) in enumerate(shapes.items())}


def by_formula(indices, terms):
    time, p, q = indices[0] - indices[0].min(initial=1 << 30), *indices[1:]
    t = {name: term.astype(complex) for name, term in terms.items()}
    full = "base_vis" in t and t["base_vis"].ndim == 4

    def sandwich(left, middle, right):
        return left @ middle @ right.conj().swapaxes(-1, -2) if full else left * middle * right.conj()

    total = sandwich(t["dde1_jones"][:, time, p], t["source_coh"], t["dde2_jones"][:, time, q]).sum(0) + t["base_vis"]
    return sandwich(t["die1_jones"][time, p], total, t["die2_jones"][time, q]).astype(terms["base_vis"].dtype)


@pytest.mark.parametrize("corr", CORRELATIONS, ids=str)
@pytest.mark.parametrize("names", COMBINATIONS, ids="+".join)
def test_every_combination_of_terms_agrees_with_africanus(corr, names):
    predict_vis = pytest.importorskip("africanus.rime.predict").predict_vis
    indices, terms = observation(corr)
    terms = {name: terms[name] for name in names}
    assert_close(shoal.predict_vis(*indices, **terms), predict_vis(*indices, **terms))


@pytest.mark.parametrize("corr", CORRELATIONS, ids=str)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_every_combination_of_terms_on_the_gpu_agrees_with_the_cpu(gpu, corr, dtype):
    indices, terms = observation(corr, dtype)
    for names in COMBINATIONS:
        some = {name: terms[name] for name in names}
        assert_close(shoal.predict_vis(*indices, **some, device="cuda"), shoal.predict_vis(*indices, **some))


@pytest.mark.parametrize("corr", CORRELATIONS, ids=str)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    ("rows", "channels", "sources"),
    [(1, 1, 1), (5000, 1, 2), (65, 64, 5), (130, 67, 9), (9, 3, 0), (0, 4, 2), (4, 0, 2)],
)
def test_sizes_around_the_tiles_give_the_same_bits_in_any_layout(device, corr, dtype, rows, channels, sources):
    indices, terms = observation(corr, dtype, rows=rows, channels=channels, sources=sources)
    found = shoal.predict_vis(*indices, **terms, device=device)
    assert_close(found, by_formula(indices, terms))
    others = {name: np.flip(np.flip(term).copy("F")) for name, term in terms.items()}
    narrow = [index.astype(">i2") for index in indices]
    assert shoal.predict_vis(*narrow, **others, out=others["base_vis"], device=device) is others["base_vis"]
    assert_array_equal(others["base_vis"], found)


@pytest.mark.parametrize("corr", CORRELATIONS, ids=str)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("each", [False, True])
def test_flagged_samples_add_exactly_zero_and_the_rest_are_weighted(device, corr, dtype, each):
    indices, terms = observation(corr, dtype, rows=150, channels=70)
    clean = by_formula(indices, terms)
    shape = clean.shape if each else clean.shape[:2]
    flags, weights, observed = random(shape, seed=7) > 0.5, random(shape, seed=8) ** 2, random(clean.shape, dtype, 9)
    flags[3] = True
    spread = (..., *[None] * (clean.ndim - len(shape)))
    expected = np.where(flags[spread], 0, clean)
    squares = np.where(flags[spread], 0, np.abs(clean.astype(complex) - observed) ** 2)
    unweighted, weighted = squares.sum(), (weights[spread] * squares).sum()
    terms["source_coh"][1, 3] = observed[flags] = weights[flags] = np.nan

    assert_close(shoal.predict_vis(*indices, **terms, flags=flags.astype("uint8"), device=device), expected)
    for given, total in ((None, unweighted), (weights, weighted)):
        with shoal.offload(memory_budget=1 << 20):
            vis, chi_squared = shoal.predict_vis(
                *indices, **terms, flags=flags, observed=observed, weights=given, device=device
            )
        assert_close(vis, expected)
        assert not vis[flags].any()
        assert isinstance(chi_squared, np.float64)
        assert_allclose(chi_squared, total, rtol=100 * np.finfo(dtype).eps)
    assert np.isnan(shoal.predict_vis(*indices, **terms, observed=observed, device=device)[1])


def test_an_index_out_of_range_is_named_with_its_term_and_axis(device):
    for which, value, words in (
        (0, 10, r'time_index\[5\] is 10, but dde1_jones has size 3 along "time", from index 7 on'),
        (1, 11, r'antenna1\[5\] is 11, but dde1_jones has size 11 along "ant"'),
        (2, -1, r'antenna2\[5\] is -1, but dde1_jones has size 11 along "ant"'),
        (2, 1 << 32, r"antenna2\[5\] is 4294967296, but"),
    ):
        indices, terms = observation((2, 2))
        indices[which][5] = value
        with pytest.raises(ValueError, match=words):
            shoal.predict_vis(*indices, **terms, device=device)


def test_other_misuse_is_named():
    indices, terms = observation((2, 2))
    vis = terms["base_vis"]
    for words, changes in (
        ("only one of dde1_jones and dde2_jones", {"dde2_jones": None}),
        ("only one of die1_jones and die2_jones", {"die1_jones": None}),
        ("no term is given", dict.fromkeys(terms)),
        ('base_vis has size 18 along "chan", expected the 19 of dde1_jones', {"base_vis": vis[:, 1:]}),
        ('base_vis has size 69 along "row", expected the 70 of time_index', {"base_vis": vis[1:]}),
        (r"base_vis has shape \(70, 19, 2\), expected the axes row, chan and then", {"base_vis": vis[..., 0]}),
        (r"dde1_jones has shape \(70, 19, 2, 2\), expected the axes source, time, ant, chan", {"dde1_jones": vis}),
        (r"flags has shape \(70,\), expected the axes row, chan", {"flags": np.zeros(70)}),
        ("weights are given without observed", {"weights": vis.real}),
        ("vis overlaps base_vis", {"out": vis[::-1]}),
    ):
        with pytest.raises(ValueError, match=words):
            shoal.predict_vis(*indices, **(terms | changes))
    with pytest.raises(ValueError, match='have sizes 70, 69 and 70 along "row"'):
        shoal.predict_vis(indices[0], indices[1][1:], indices[2], **terms)
    with pytest.raises(TypeError, match="time_index has type float64, expected integers"):
        shoal.predict_vis(indices[0] * 1.0, *indices[1:], **terms)
    with pytest.raises(TypeError, match="weights has type complex128, expected real numbers"):
        shoal.predict_vis(*indices, **terms, observed=vis, weights=vis)


def test_the_sources_appear_in_the_dirty_image_of_the_example(device, tmp_path):
    script = Path(__file__).parents[2] / "examples" / "dirty_image.py"
    arguments = [sys.executable, script, tmp_path / "image.png", "--device", device]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "image.png").read_bytes().startswith(b"\x89PNG")
