"""Principal components of stacks of frames."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import adjoint, frames, random
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import shoal


def rows(stack, center=False):
    x = stack.reshape(*stack.shape[:-2], -1).astype(np.result_type(stack.dtype, float))
    return x - x.mean(-1, keepdims=True) if center else x


def assert_components(stack, begin, end, result, center=False):
    x = rows(stack, center)
    gram = x @ adjoint(x)
    projection, w, v = result
    top = np.abs(gram).max() * len(gram.T) + np.finfo(float).tiny
    assert projection.dtype == (stack.dtype if stack.dtype.kind in "fc" else np.dtype("float32")).newbyteorder("=")
    assert projection.shape == (*stack.shape[:-3], end - begin, *stack.shape[-2:])
    assert (w.dtype, v.dtype) == (np.float64, gram.dtype)
    assert_allclose(w, np.linalg.eigvalsh(gram)[..., begin:end], rtol=0, atol=1e-13 * top)
    assert_allclose(gram @ v, v * w[..., None, :], rtol=0, atol=1e-13 * top)
    assert np.abs(adjoint(v) @ v - np.eye(end - begin)).max() < 1e-13
    tolerance = 4 * stack.shape[-3] * np.finfo(projection.dtype).eps * np.abs(rows(stack)).max()
    assert_allclose(rows(projection), adjoint(v) @ x, rtol=0, atol=tolerance)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize(
    "dtype", ["uint8", "int8", "int16", "uint16", ">u2", "int32", "int64", "bool", "f4", "f8", "c8", "c16"]
)
def test_every_type(device, dtype, center):
    stack = frames((2, 3, 9, 7, 13), dtype)
    result = shoal.pca(stack, 2, 8, center=center, device=device)
    assert result._fields == ("projection", "eigenvalues", "eigenvectors")
    assert_components(stack, 2, 8, result, center)
    filtered = shoal.pca_filter(stack, 2, 8, center=center, device=device)
    assert (filtered.dtype, filtered.shape) == (result.projection.dtype, stack.shape)
    assert_allclose(rows(filtered), result.eigenvectors @ rows(result.projection), atol=1e-5 * np.abs(stack).max())


@given(st.data())
def test_any_shape_and_band(device, data):
    shape = data.draw(st.tuples(st.integers(1, 3), st.integers(1, 70), st.integers(1, 20), st.integers(1, 40)))
    begin = data.draw(st.integers(0, shape[1] - 1))
    end, center = data.draw(st.integers(begin + 1, shape[1])), data.draw(st.booleans())
    stack = frames(shape, data.draw(st.sampled_from(["uint8", "int16", "float32", "complex64"])))
    assert_components(stack, begin, end, shoal.pca(stack, begin, end, center=center, device=device), center)


@pytest.mark.parametrize("depth", [32, 256])
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_weak_components_survive_a_bright_background(device, bits, depth):
    generator = np.random.default_rng(bits + depth)
    span, pixels = 2**bits, 96 * 128
    mixing, _ = np.linalg.qr(generator.normal(size=(depth, depth)))
    spreads = max(span / 1000, 2) * np.linspace(1, 2, depth)
    x = np.rint(
        span * generator.uniform(0.25, 0.75, pixels) + mixing * spreads @ generator.normal(size=(depth, pixels))
    )
    x = x.clip(0, span - 1)
    _, v = np.linalg.eigh(x @ x.T)
    for dtype in ("uint8" if bits == 8 else "uint16", "float32"):
        for removed in (1, 2, 16):
            expected = x - v[:, -removed:] @ (v[:, -removed:].T @ x)
            found = shoal.pca_filter(x.astype(dtype).reshape(depth, 96, 128), 0, depth - removed, device=device)
            assert np.linalg.norm(rows(found) - expected) < 1e-3 * np.linalg.norm(expected), (dtype, removed)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "complex64"])
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, 3:17, 5:26],
        lambda x: x[::-2, ::-1, ::3],
        lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
        lambda x: x.reshape(12, 5, 4, 5, 6).transpose(1, 3, 0, 2, 4),
        lambda x: np.broadcast_to(x, (2, *x.shape)),
    ],
    ids=["crop", "reversed", "frames last", "sub-apertures", "broadcast"],
)
def test_a_view_gives_the_bits_of_its_copy(device, dtype, view):
    stack = view(frames((12, 20, 30), dtype))
    for found, expected in zip(*(shoal.pca(x, 1, 5, device=device) for x in (stack, stack.copy())), strict=True):
        assert_array_equal(found, expected, strict=True)


def test_sub_apertures_are_filtered_into_their_places(device):
    def apertures(x):
        return x.reshape(12, 5, 4, 5, 6).transpose(1, 3, 0, 2, 4)

    stack = frames((12, 20, 30), "complex64")
    out = np.zeros_like(stack)
    shoal.pca_filter(apertures(stack), 0, 10, out=apertures(out), device=device)
    assert_allclose(out[:, 4:8, 12:18], shoal.pca_filter(stack[:, 4:8, 12:18], 0, 10), atol=1e-5)


def test_a_depth_of_1024(device):
    stack = frames((1024, 24, 50), "uint16")
    assert_components(stack, 1000, 1024, shoal.pca(stack, 1000, 1024, device=device))


def test_no_stacks(device):
    shapes = [part.shape for part in shoal.pca(np.empty((0, 5, 3, 4), "uint8"), 1, 3, device=device)]
    assert shapes == [(0, 2, 3, 4), (0, 2), (0, 5, 2)]


def test_a_failed_stack_is_named(device):
    stack = frames((3, 6, 5, 5), "float32")
    stack[1, 2, 3, 4] = np.inf
    with pytest.raises(shoal.LinAlgError, match=r"1 of 3 stacks .* index 1"):
        shoal.pca(stack, 0, 2, device=device)
    filtered, status = shoal.pca_filter(stack, 0, 2, device=device, return_status=True)
    assert status.tolist() == [0, shoal.Status.NONFINITE, 0]
    assert np.isnan(filtered).mean((1, 2, 3)).tolist() == [0, 1, 0]


STACK = frames((6, 4, 5), "float32")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: shoal.pca(STACK, 3, 3), ValueError, r"the band is \(3, 3\), expected 0 <= begin < end <= 6"),
        (lambda: shoal.pca(STACK, -1, 3), ValueError, "the band is"),
        (lambda: shoal.pca_filter(STACK, 0, 7), ValueError, "the band is"),
        (lambda: shoal.pca(STACK, 0, 2.0), TypeError, "expected two integers"),
        (lambda: shoal.pca(STACK[0], 0, 2), ValueError, r"frames has shape \(4, 5\)"),
        (lambda: shoal.pca(STACK.astype("float16"), 0, 2), TypeError, "frames has type float16"),
        (lambda: shoal.pca(np.zeros((20000, 1, 1), "uint8"), 0, 2), ValueError, "depth from 1 to 16384"),
        (lambda: shoal.pca_filter(STACK, 0, 2, out=STACK), ValueError, "out overlaps frames"),
        (lambda: shoal.pca_filter(STACK, 0, 2, out=STACK[1:].copy()), ValueError, r"out has shape \(5, 4, 5\)"),
        (lambda: shoal.PcaPlan(STACK, 0, 2).pca(STACK[:, 1:]), ValueError, "but the plan is for"),
        (lambda: shoal.PcaPlan.from_json(STACK, '{"begin": 0}'), ValueError, "end"),
        (lambda: shoal.PcaPlan.from_json(STACK, '{"begin": 0, "end": 2, "depth": 6}'), ValueError, "depth"),
        (lambda: shoal.project_frames(STACK, np.ones((5, 2))), ValueError, "vectors has shape"),
        (lambda: shoal.project_frames(STACK, np.ones((6, 2), complex)), TypeError, "vectors is complex"),
        (lambda: shoal.GramAccumulator(5).add(STACK), ValueError, "5"),
        (lambda: shoal.GramAccumulator(6).merge(shoal.GramAccumulator(6, center=True)), ValueError, "centres"),
    ],
)
def test_misuse_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_plan_changes_its_band_and_takes_fewer_stacks(device):
    stack = frames((4, 10, 6, 7), "uint8")
    plan = shoal.PcaPlan.from_json(stack, '{"begin": 0, "end": 8}', device=device)
    assert (plan.band, plan.output_shape) == ((0, 8), (4, 8, 6, 7))
    assert_components(stack, 0, 8, plan.pca(stack))
    plan.band, plan.center = (7, 10), True
    out = np.empty(plan.output_shape, "float32")
    result = plan.pca(stack, out=(out, None, None))
    assert result.projection is out
    assert_components(stack, 7, 10, result, center=True)
    assert_array_equal(plan.components(stack[:2]).eigenvectors, result.eigenvectors[:2])
    assert_array_equal(plan.filter(stack), shoal.pca_filter(stack, 7, 10, center=True, device=device))


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("dtype", ["uint16", "complex64"])
def test_tiles_that_were_accumulated_apart_give_the_whole(device, dtype, center):
    stack = frames((7, 12, 10), dtype)
    here, there = (shoal.GramAccumulator(7, dtype, center=center) for _ in range(2))
    here.add(stack[:, :3], device=device)
    there.add(stack[:, 3:].reshape(7, 3, 3, 10).swapaxes(0, 1), device=device)
    here.merge(pickle.loads(pickle.dumps(there)))
    assert here.pixels == 120
    w, v = here.components(1, 6)
    projection = shoal.project_frames(stack, v, here.means, device=device)
    assert_components(stack, 1, 6, (projection, w, v), center)
    assert_allclose(
        shoal.filter_frames(stack[:, 2:5], v, here.means, device=device),
        shoal.pca_filter(stack, 1, 6, center=center)[:, 2:5],
        atol=1e-5 * np.abs(stack).max(),
    )


def test_integers_too_wide_for_float32_keep_their_last_bits(device):
    stack = 2**30 + np.rint(4 * random((5, 8, 8))).astype("int32")
    x = rows(stack, center=True)
    assert_allclose(rows(shoal.pca_filter(stack, 0, 5, center=True, device=device)), x, atol=1e-4)


def test_vessels_appear_in_the_example(device, tmp_path):
    script = Path(__file__).parents[2] / "examples" / "doppler.py"
    command = [sys.executable, script, "--device", device, "--picture", tmp_path / "vessels.png"]
    subprocess.run(command, check=True)
    assert (tmp_path / "vessels.png").read_bytes().startswith(b"\x89PNG")
