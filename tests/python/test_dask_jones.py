"""Predictions and Jones chains of Dask arrays, against the same calls in memory."""

import numpy as np
import pytest
from dask_helpers import assert_gives, assert_same_refusal, chunked, computed, da, dask, lazily, some_chunked
from helpers import assert_close, random
from hypothesis import given, settings
from hypothesis import strategies as st
from test_predict import COMBINATIONS, CORRELATIONS, observation

import shoal

INDICES = ("time_index", "antenna1", "antenna2")


def arguments(corr=(2, 2), *, in_order=False, **sizes):
    indices, terms = observation(corr, **{"rows": 24, "channels": 4, "times": 4, "antennas": 3} | sizes)
    if in_order:
        indices[0].sort()
    return dict(zip(INDICES, indices, strict=True)) | terms


def in_chunks(arrays, *, source=1, time=1, row=6, chan=2):
    sizes = {"dde": (source, time, -1, chan), "sou": (source, row, chan), "die": (time, -1, chan), "bas": (row, chan)}
    return {name: chunked(a, dict(enumerate(sizes.get(name[:3], (row,))))) for name, a in arrays.items()}


@settings(max_examples=60)
@given(data=st.data(), corr=st.sampled_from(CORRELATIONS), names=st.sampled_from(COMBINATIONS[::-1]))
def test_any_chunks_of_any_terms_give_the_prediction_in_memory(data, corr, names):
    given = arguments(corr, in_order=data.draw(st.booleans(), label="in order"))
    arrays = {name: given[name] for name in INDICES + names}
    for name in data.draw(st.sets(st.sampled_from(names), max_size=len(names) - 1), label="single precision"):
        arrays[name] = arrays[name].astype("complex64")
    shape = given["base_vis"].shape
    extras = {"flags": random(shape[:2]) > 1, "observed": random(shape, complex), "weights": random(shape) ** 2}
    arrays |= dict(list(extras.items())[: data.draw(st.integers(0, 3), label="extras")])
    assert_gives(lazily(shoal.predict_vis, **some_chunked(data, arrays, 1)), shoal.predict_vis(**arrays), assert_close)


@pytest.mark.parametrize("times_at_hand", [False, True])
@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("row", [24, 6, 2])
def test_many_chunks_of_sources_are_all_summed(times_at_hand, in_order, row):
    arrays = arguments((2,), in_order=in_order, sources=11)
    lazy = in_chunks(arrays, row=row, chan=4) | ({"time_index": arrays["time_index"]} if times_at_hand else {})
    assert_close(computed(lazily(shoal.predict_vis, **lazy)), shoal.predict_vis(**arrays))


def test_one_chunk_of_sources_gives_the_same_bits():
    arrays = arguments()
    assert_gives(shoal.predict_vis(**in_chunks(arrays, source=-1)), shoal.predict_vis(**arrays))


def test_chunks_made_for_africanus_give_its_result():
    africanus = pytest.importorskip("africanus.rime.dask")
    arrays = arguments() | {"time_index": np.repeat([7, 8, 9, 10], 6)}
    lazy = in_chunks(arrays, source=(2, 1), time=(1, 3), row=(6, 18))
    found, expected = lazily(shoal.predict_vis, **lazy), africanus.predict_vis(**lazy)
    assert found.chunks == expected.chunks
    assert_close(computed(found), computed(expected))


def test_with_the_times_at_hand_rows_need_only_their_own_chunk_of_times():
    arrays = arguments() | {"time_index": np.repeat([7, 8, 9, 10], 6)}
    lazy, read = in_chunks(arrays) | {"time_index": arrays["time_index"]}, set()

    def note(chunk, block_id=None):
        read.add(block_id[1])
        return chunk

    lazy["dde1_jones"] = lazy["dde1_jones"].map_blocks(note, meta=lazy["dde1_jones"])
    assert_close(computed(shoal.predict_vis(**lazy)[12:18]), shoal.predict_vis(**arrays)[12:18])
    assert read == {2}


@pytest.mark.parametrize("sizes", [{"rows": 0}, {"channels": 0}, {"sources": 0}], ids=str)
def test_empty_axes(sizes):
    arrays = arguments(**sizes)
    assert_gives(shoal.predict_vis(**in_chunks(arrays)), shoal.predict_vis(**arrays))


def most_bytes_held(sources, row_chunks, times_at_hand):
    """By the scheduler, while it predicts from terms that tasks make."""
    generator, rows, peak = da.random.default_rng(0), 4 * 28, 0
    times, (first, second) = np.repeat(np.arange(4), 28), np.tile(np.triu_indices(8, 1), 4)
    beam = generator.random((4 * sources, 4, 8, 16, 2), chunks=(4, 4 // row_chunks, 8, 16, 2)) + 0j
    coherency = generator.random((4 * sources, rows, 16, 2), chunks=(4, rows // row_chunks, 16, 2)) + 0j
    times = times if times_at_hand else chunked(times, rows // row_chunks)
    vis = shoal.predict_vis(times, first, second, beam, coherency, beam)

    def measure(key, result, graph, state, worker):
        nonlocal peak
        peak = max(peak, sum(map(dask.sizeof.sizeof, state["cache"].values())))

    with dask.callbacks.Callback(posttask=measure):
        computed(vis)
    return peak, vis.nbytes


@pytest.mark.parametrize(("row_chunks", "times_at_hand"), [(1, False), (4, False), (4, True)])
def test_sources_do_not_pile_up_in_memory(row_chunks, times_at_hand):
    (few, vis_bytes), (many, _) = (most_bytes_held(chunks, row_chunks, times_at_hand) for chunks in (16, 64))
    assert many <= few + 2.5 * vis_bytes  # Summing in pairs holds a block more for each doubling.


@pytest.mark.parametrize(("name", "value"), [("time_index", 11), ("antenna1", 3), ("antenna2", -1)])
def test_an_index_out_of_range_is_named_by_its_row_among_all(name, value):
    arrays = arguments()
    arrays[name][20] = value
    with pytest.raises(ValueError, match=rf"{name}\[20\]") as expected:
        shoal.predict_vis(**arrays)
    lazy = lazily(shoal.predict_vis, **in_chunks(arrays))
    with pytest.raises(ValueError, match=name) as when_computed:
        computed(lazy)
    with pytest.raises(ValueError, match=name) as at_the_call:
        lazily(shoal.predict_vis, **in_chunks(arrays) | {name: arrays[name]})
    assert str(when_computed.value) == str(at_the_call.value) == str(expected.value)


@pytest.mark.parametrize(
    "changes",
    [
        {"dde2_jones": None},
        dict.fromkeys(COMBINATIONS[-1]),
        {"time_index": np.zeros(24)},
        {"antenna1": np.zeros((24, 1), int)},
        {"antenna2": np.zeros(23, int)},
        {"source_coh": np.ones((2, 24, 4, 2, 2))},
        {"base_vis": np.ones((24, 4, 2))},
        {"base_vis": np.ones((24, 4, 2, 2), "float16")},
        {"flags": np.ones(24, bool)},
        {"weights": np.ones((24, 4))},
        {"weights": np.ones((24, 4), complex), "observed": np.ones((24, 4, 2, 2))},
    ],
    ids=lambda changes: "+".join(changes),
)
def test_bad_terms_are_refused_at_the_call_as_in_memory(changes):
    arrays = {name: array for name, array in (arguments() | changes).items() if array is not None}
    assert_same_refusal(shoal.predict_vis, arrays)


def test_blocks_stream_through_the_gpu(gpu):
    arrays = arguments()
    assert_gives(shoal.predict_vis(**in_chunks(arrays), device="cuda"), shoal.predict_vis(**arrays), assert_close)


@settings(max_examples=25)
@given(data=st.data(), squeeze=st.booleans())
def test_any_chunks_give_the_bits_of_the_chain_in_memory(data, squeeze):
    terms = {
        "(time, ant,corr)": random((5, 3, 2), "complex64"),
        "(ant,corr,chan)": random((3, 4, 6), "complex64"),
        " (chan,time) ": random((6, 5), "float32"),
        "()": random((), "complex64"),
    }
    options = {"schemas": list(terms), "squeeze": squeeze, "adjoint": [1], "inverse": [0]}
    lazy = lazily(shoal.jones_multiply, list(some_chunked(data, terms).values()), **options)
    assert_gives(lazy, shoal.jones_multiply(list(terms.values()), **options))


def test_labelled_terms_stay_lazy():
    xarray = pytest.importorskip("xarray")
    gains = xarray.DataArray(random((4, 3, 2), complex), {"ant": ["a", "b", "c"]}, ("time", "ant", "corr"))
    phase = xarray.DataArray(random((5, 4), complex), dims=("chan", "time"))
    lazy = lazily(shoal.jones_multiply, [gains.chunk(time=2), phase])
    assert lazy.chunksizes["time"] == (2, 2)
    xarray.testing.assert_identical(lazy.compute(), shoal.jones_multiply([gains, phase]))


def test_bad_chains_are_refused_at_the_call_as_in_memory():
    def chain(first, second, schemas=("(time)", "(time,corr)"), **options):
        return shoal.jones_multiply([first, second], schemas, **options)

    assert_same_refusal(chain, {"first": np.ones(3), "second": np.ones((4, 2))})
    assert_same_refusal(chain, {"first": np.ones(3), "second": np.ones((3, 3))})
    assert_same_refusal(chain, {"first": np.ones((3, 1)), "second": np.ones((3, 2))})
    assert_same_refusal(chain, {"first": np.ones(3), "second": np.ones((3, 2))}, adjoint=[2])
    assert_same_refusal(chain, {"first": np.ones(3), "second": np.ones((3, 2))}, schemas=["time", "(time,corr)"])
