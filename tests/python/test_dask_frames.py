"""PCA of Dask arrays, against the same calls in memory."""

import functools

import numpy as np
import pytest
from dask_helpers import assert_gives, assert_same_refusal, chunked, chunkings, computed, da, dask, lazily, some_chunked
from helpers import frames, random
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import shoal

PIXEL_TYPES = ["uint8", "uint16", "int32", "bool", "float32", "float64", "complex64", "complex128"]


def assert_near(found, expected):
    """Sums in another order move the eigenvectors by their rounding error over the gaps."""
    tolerance = 1e-5 if expected.dtype in ("float32", "complex64") else 1e-10
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected), initial=0))


@pytest.mark.parametrize("function", [shoal.pca, shoal.pca_filter])
@settings(max_examples=40)
@given(data=st.data(), dtype=st.sampled_from(PIXEL_TYPES), center=st.booleans(), return_status=st.booleans())
def test_any_chunks_give_the_result_in_memory(function, data, dtype, center, return_status):
    batch = data.draw(st.sampled_from([(), (3,), (2, 1), (0,)]), label="batch")
    stack = frames((*batch, 5, 9, 11), dtype)
    lazy = chunked(stack, data.draw(chunkings(stack.shape[:-2], 1)) + data.draw(chunkings(stack.shape[-2:])))
    call = functools.partial(function, begin=1, end=4, center=center, return_status=return_status)
    assert_gives(lazily(call, lazy), call(stack), assert_near)


@pytest.mark.parametrize("center", [False, True])
def test_weak_components_survive_a_bright_uneven_background(center):
    background = np.linspace(20_000, 60_000, 48 * 40).reshape(48, 40)
    stack = (background + 20 * random((16, 48, 40))).astype("uint16")
    expected = shoal.pca_filter(stack.astype(float), 0, 15, center=center)
    found = computed(shoal.pca_filter(chunked(stack, (1, 7, 16)), 0, 15, center=center))
    assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)


def test_pixels_keep_their_chunks_and_a_chunk_for_each_frame_is_cut_by_pixels_instead():
    assert shoal.pca(da.ones((4, 8, 20, 30), chunks=(2, 3, 10, 20)), 0, 5).projection.chunks == (
        (2, 2),
        (5,),
        (10, 10),
        (20, 10),
    )
    stack = frames((16, 32, 32), "uint8")
    with dask.config.set({"array.chunk-size": 4096}):
        lazy = shoal.pca(chunked(stack, (1, 32, 32)), 0, 16)
    assert np.prod(lazy.projection.chunksize) <= 4096
    assert_gives(lazy, shoal.pca(stack, 0, 16), assert_near)


def test_the_scheduler_has_no_say_in_the_bits():
    lazy = shoal.pca(chunked(random((6, 20, 20)), (6, 3, 7)), 0, 6, center=True)
    assert_gives(lazy, dask.compute(lazy, scheduler="threads", num_workers=4)[0])


@pytest.mark.parametrize("pixels", [8, 3])
def test_a_stack_that_is_not_finite_fails_alone(pixels):
    stack = random((6, 4, 8, 8))
    stack[3, 1, 7, 7] = np.nan
    lazy = chunked(stack, (2, 4, pixels, pixels))
    with pytest.raises(shoal.LinAlgError, match=r"1 of 2 stacks in a chunk .* index 3 of the whole batch: nonfinite"):
        computed(shoal.pca_filter(lazy, 0, 2))
    assert_gives(shoal.pca(lazy, 0, 2, return_status=True), shoal.pca(stack, 0, 2, return_status=True), assert_near)


@pytest.mark.parametrize("function", [shoal.project_frames, shoal.filter_frames])
@settings(max_examples=15)
@given(data=st.data(), dtype=st.sampled_from(PIXEL_TYPES))
def test_given_components_apply_to_any_chunks(function, data, dtype):
    arrays = {"frames": frames((2, 5, 6, 7), dtype), "vectors": random((5, 3)), "means": random((2, 5))}
    assert_gives(lazily(function, **some_chunked(data, arrays, 1)), function(**arrays), assert_near)


@pytest.mark.parametrize("center", [False, True])
def test_an_accumulator_takes_a_dask_array_chunk_by_chunk(center):
    tiles = frames((3, 5, 9, 11), "uint16")
    found, expected = (shoal.GramAccumulator(5, center=center) for _ in range(2))
    found.add(chunked(tiles, (2, 2, 4, 5)))
    expected.add(tiles)
    assert found.pixels == expected.pixels
    (assert_near if center else assert_array_equal)(found.matrix, expected.matrix)
    assert_near(found.means, expected.means)


@pytest.mark.parametrize(
    ("function", "arrays", "options"),
    [
        (shoal.pca, {"frames": np.ones((4, 4))}, {"begin": 0, "end": 1}),
        (shoal.pca, {"frames": np.ones((4, 4, 4))}, {"begin": 0, "end": 5}),
        (shoal.pca_filter, {"frames": np.ones((4, 4, 4))}, {"begin": 0.5, "end": 2}),
        (shoal.pca_filter, {"frames": np.ones((4, 4, 4), "float16")}, {"begin": 0, "end": 2}),
        (shoal.project_frames, {"frames": np.ones((4, 4, 4)), "vectors": np.ones(4)}, {}),
        (shoal.filter_frames, {"frames": np.ones((4, 4, 4)), "vectors": np.ones((4, 2), complex)}, {}),
        (shoal.GramAccumulator(3).add, {"tiles": np.ones((4, 4, 4))}, {}),
    ],
)
def test_bad_arguments_are_refused_at_the_call_as_in_memory(function, arrays, options):
    assert_same_refusal(function, arrays, **options)


def test_plans_and_vectors_for_other_stacks_are_refused():
    stack = da.ones((4, 4, 4))
    with pytest.raises(TypeError, match="PcaPlan takes no Dask arrays"):
        lazily(shoal.PcaPlan, stack, 0, 2)
    with pytest.raises(TypeError, match="PcaPlan takes no Dask arrays"):
        lazily(shoal.PcaPlan(np.ones(stack.shape), 0, 2).filter, stack)
    with pytest.raises(ValueError, match=r"vectors has shape \(3, 2\), expected \(\.\.\., 4, 2\)"):
        lazily(shoal.project_frames, stack, np.ones((3, 2)))
    with pytest.raises(ValueError, match="do not broadcast to those of frames"):
        lazily(shoal.project_frames, stack, np.ones((2, 4, 1)))


def test_tiles_stream_through_the_gpu(gpu):
    stack = frames((2, 8, 30, 40), "uint8")
    for chunks in ((1, 8, 30, 40), (2, 8, 16, 16)):
        assert_gives(shoal.pca(chunked(stack, chunks), 0, 6, device="cuda"), shoal.pca(stack, 0, 6), assert_near)
