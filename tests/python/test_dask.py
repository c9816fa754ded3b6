"""The batched functions on Dask arrays, against the same calls in memory."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from dask_helpers import assert_gives, assert_same_refusal, chunked, computed, da, dask, lazily, some_chunked
from helpers import TYPES, assert_close, definite, general, random
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import shoal
from shoal import _core, _devices, _offload


def lu_solve(lu, pivots, b, **options):
    return shoal.lu_solve((lu, pivots), b, **options)


# A function, a member's axes for each of its arrays, and options.
CASES = [
    (shoal.eigh, {"a": "nn"}, {}),
    (shoal.eigh, {"a": "nn", "b": "nn"}, {"UPLO": "U", "subset": (0, 1)}),
    (shoal.eigvalsh, {"a": "nn", "b_factor": "nn"}, {}),
    (shoal.eig, {"a": "nn"}, {"balance": False}),
    (shoal.eigvals, {"a": "nn"}, {"imaginary": "discard"}),
    (shoal.eigvals_split, {"a": "nn"}, {}),
    (shoal.spectral_abscissa, {"a": "nn"}, {}),
    (shoal.solve, {"a": "nn", "b": "nk"}, {"shift": 1j}),
    (shoal.solve, {"a": "nn", "b": "vector", "scale": "", "shift": ""}, {}),
    (shoal.lu_factor, {"a": "nn"}, {}),
    (lu_solve, {"lu": "nn", "pivots": "n", "b": "nk"}, {}),
    (shoal.inv, {"a": "nn"}, {}),
    (shoal.det, {"a": "nn"}, {}),
    (shoal.slogdet, {"a": "nn"}, {}),
    (shoal.solve_triangular, {"a": "nn", "b": "nk", "diagonal": "n"}, {"upper": True, "trans": "C"}),
    (shoal.cholesky, {"a": "nn"}, {"upper": True}),
    (shoal.cho_solve, {"factor": "nn", "b": "nk"}, {}),
    (shoal.cho_inverse, {"factor": "nn"}, {}),
    (shoal.lauum, {"a": "nn"}, {"write_opposite": True}),
    (shoal.matmul, {"a": "nk", "b": "nn"}, {"trans_a": "C", "alpha": 2}),
    (shoal.matmul, {"a": "vector", "b": "nk"}, {}),
    (shoal.matmul, {"a": "kn", "b": "vector"}, {}),
    (shoal.matmul, {"a": "vector", "b": "vector"}, {}),
]
every_case = pytest.mark.parametrize(
    ("function", "layouts", "options"), CASES, ids=["-".join([f.__name__, *axes.values()]) for f, axes, _ in CASES]
)


def operand(name, layout, batch, n, dtype):
    shape = (n,) if layout == "vector" else (*batch, *({"n": n, "k": 2}[axis] for axis in layout))
    if name == "pivots":
        return np.full(shape, n - 1)
    return (definite if layout == "nn" else general)(shape, dtype, seed=len(name))


@every_case
@settings(max_examples=12)
@given(data=st.data())
def test_any_chunks_give_the_bits_of_the_call_in_memory(function, layouts, options, data):
    batches = data.draw(mutually_broadcastable_shapes(num_shapes=len(layouts), max_dims=2, max_side=4)).input_shapes
    n = data.draw(st.sampled_from([3, 1, 6]), label="n")
    arrays = {
        name: operand(name, layout, batch, n, data.draw(st.sampled_from([*TYPES, "int16"]), label=name))
        for (name, layout), batch in zip(layouts.items(), batches, strict=True)
    }
    if function is not shoal.matmul:
        options = options | {"return_status": True}
    assert_gives(lazily(function, **some_chunked(data, arrays, 1), **options), function(**arrays, **options))


@every_case
@pytest.mark.parametrize(("batch", "n"), [((9, 4), 40), ((0, 3), 2), ((3,), 0), ((), 2)], ids=str)
def test_small_chunks_of_any_batch_give_the_same_bits(function, layouts, options, batch, n):
    """At n = 40 the whole batch takes another route than one of its chunks would."""
    if n == 0 and function is shoal.eigh:
        options = {}
    arrays = {name: operand(name, layout, batch, n, "float64") for name, layout in layouts.items()}
    if n == 0 and function is shoal.spectral_abscissa:
        assert_same_refusal(function, arrays)
        return
    lazy = {name: chunked(a, (3, 2, 40, 40)[: a.ndim] if a.ndim > 1 else 20) for name, a in arrays.items()}
    assert_gives(lazily(function, **lazy, **options), function(**arrays, **options))


def test_the_route_is_that_of_the_whole_batch_unless_one_is_given():
    a = definite((32, 40, 40))
    whole, piece = (shoal.route_for("eigh", shape, a.dtype) for shape in (a.shape, a[:4].shape))
    assert not np.array_equal(shoal.eigvalsh(a, route=whole), shoal.eigvalsh(a, route=piece))
    assert_gives(shoal.eigvalsh(chunked(a, (4, 40, 40))), shoal.eigvalsh(a, route=whole))
    assert_gives(shoal.eigvalsh(chunked(a, (4, 40, 40)), route=piece), shoal.eigvalsh(a, route=piece))


def test_each_chunk_is_solved_once_for_all_results(monkeypatch):
    calls, eigh = [], _core.eigh
    (values, vectors), status = shoal.eigh(chunked(definite((12, 3, 3)), (4, 3, 3)), return_status=True)
    monkeypatch.setattr(_core, "eigh", lambda *arguments: calls.append(eigh(*arguments)))
    computed((values, vectors, status))
    assert len(calls) == 3
    computed(vectors[5])
    assert len(calls) == 4


def test_equal_calls_share_their_tasks_and_others_do_not():
    a = chunked(general((4, 3, 3)), 2)
    assert shoal.eigvalsh(a).name == shoal.eigvalsh(a).name
    others = [shoal.eigvalsh(a), shoal.eigvalsh(a, "U"), shoal.eigvalsh(a, device="cuda"), shoal.eigvalsh(a + 1)]
    assert len({array.name for array in others}) == len(others)


def test_later_changes_to_the_arguments_do_not_reach_the_tasks():
    a, b, shift = general((4, 3, 3)), general((4, 3, 1)), np.array(2.0)
    expected, lazy = shoal.solve(a, b, shift=shift), shoal.solve(chunked(a, 2), b, shift=shift)
    b[...], shift[...] = 0, 0
    assert_gives(lazy, expected)


def test_chunks_of_the_batch_stay_unless_whole_matrices_would_swell_them():
    a = da.ones((1000, 16, 16), chunks=(500, 2, 2))
    assert shoal.inv(a).chunks == ((500, 500), (16,), (16,))
    with dask.config.set({"array.chunk-size": 100 * 16 * 16 * 8}):
        assert shoal.inv(a).chunksize == (100, 16, 16)
        assert shoal.inv(a.rechunk((500, 16, 16))).chunksize == (500, 16, 16)


def test_a_batch_far_beyond_memory_costs_only_the_chunks_that_are_asked_for():
    a = da.broadcast_to(np.array([[2, 0], [0, 4]]), (10**3, 10**3, 10**4, 2, 2), chunks=(100, 100, 10, 2, 2))
    assert computed(shoal.det(a[:, :, :100])[-1, -1, -1]) == 8
    assert lazily(shoal.eigh, a).eigenvectors.nbytes == 32 * 10**10


def test_a_failure_names_its_place_in_the_whole_batch_and_survives_pickling():
    a = general((6, 8, 3, 3))
    a[4, 5] = a[5, 7] = 0
    lazy = lazily(shoal.inv, chunked(a, (2, 4, 3, 3)))
    message = r"2 of 8 matrices in a chunk failed, the first at index \(4, 5\) of the whole batch: singular"
    with pytest.raises(shoal.LinAlgError, match=message) as raised:
        computed(lazy)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), str(error)) == (shoal.LinAlgError, str(raised.value))
    assert (error.count, error.index, error.status) == (2, (4, 5), shoal.Status.SINGULAR)
    assert_gives(lazy[:4], shoal.inv(a[:4]))
    assert_gives(shoal.inv(chunked(a, 2), return_status=True), shoal.inv(a, return_status=True))


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 3)])
def test_a_failure_in_the_only_chunk_reads_as_in_memory(shape):
    with pytest.raises(shoal.LinAlgError) as expected:
        shoal.cholesky(-np.ones(shape))
    with pytest.raises(shoal.LinAlgError) as found:
        computed(shoal.cholesky(-da.ones(shape)))
    assert (str(found.value), vars(found.value)) == (str(expected.value), vars(expected.value))


SQUARE = np.ones((5, 3, 3))


@pytest.mark.parametrize(
    ("function", "arrays", "options"),
    [
        (shoal.inv, {"a": np.ones((5, 3, 4))}, {}),
        (shoal.inv, {"a": np.ones(3)}, {}),
        (shoal.inv, {"a": SQUARE.astype("float16")}, {}),
        (shoal.inv, {"a": SQUARE}, {"device": "tpu"}),
        (shoal.inv, {"a": SQUARE}, {"route": "scenic"}),
        (shoal.eigh, {"a": SQUARE}, {"UPLO": "X"}),
        (shoal.eigh, {"a": SQUARE}, {"subset": (1, 4)}),
        (shoal.eigh, {"a": SQUARE, "b": np.ones((5, 2, 2))}, {}),
        (shoal.eigh, {"a": SQUARE, "b": SQUARE, "b_factor": SQUARE}, {}),
        (shoal.eigvals, {"a": SQUARE}, {"imaginary": "real"}),
        (shoal.solve, {"a": SQUARE, "b": np.ones((5, 3))}, {}),
        (shoal.solve, {"a": SQUARE, "b": np.ones((4, 3, 1))}, {}),
        (shoal.solve, {"a": SQUARE, "b": np.ones(3), "scale": np.ones(4)}, {}),
        (shoal.solve_triangular, {"a": SQUARE, "b": SQUARE, "diagonal": np.ones((5, 2))}, {"upper": True}),
        (lu_solve, {"lu": SQUARE, "pivots": np.ones((5, 3)), "b": SQUARE}, {}),
        (shoal.matmul, {"a": SQUARE, "b": np.ones((5, 4, 3))}, {}),
        (shoal.matmul, {"a": SQUARE, "b": SQUARE}, {"beta": 1}),
    ],
)
def test_bad_arguments_are_refused_at_the_call_as_in_memory(function, arrays, options):
    assert_same_refusal(function, arrays, **options)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda a: shoal.inv(a, out=np.empty(a.shape)), TypeError, "out is given"),
        (lambda a: shoal.inv(SQUARE, out=a), TypeError, "out is given"),
        (lambda a: shoal.eigh(SQUARE, out=(None, a)), TypeError, "out is given"),
        (lambda a: shoal.cholesky(a, overwrite=True), TypeError, "overwrite is set"),
        (lambda a: shoal.lauum(a, overwrite=True), TypeError, "overwrite is set"),
        (lambda a: shoal.inv(a, upper=True), TypeError, r"inv\(\) got an unexpected keyword argument 'upper'"),
        (lambda a: shoal.inv(a[a[:, 0, 0] > 0]), ValueError, "expected known sizes"),
        (lambda a: shoal.inv([[a[:, 0, 0]]]), TypeError, "a is a list of arrays"),
        (lambda a: shoal.solve([[np.ones(5)] * 3] * 3, a), TypeError, "a is a list of arrays"),
        (lambda a: shoal.matmul(a, a, alpha=a.sum()), TypeError, "alpha is or holds a Dask array"),
        (lambda a: shoal.lu_solve(a, a), TypeError, "expected a pair"),
        (shoal.copy, TypeError, "copy takes no Dask arrays"),
    ],
)
def test_what_cannot_be_lazy_is_refused(call, kind, message):
    with pytest.raises(kind, match=message):
        lazily(call, da.from_array(SQUARE, 2))


def test_other_kinds_of_chunks_and_of_arrays_are_refused():
    jnp, sparse = pytest.importorskip("jax.numpy"), pytest.importorskip("scipy.sparse")
    with pytest.raises(TypeError, match="b is a JAX array"):
        shoal.solve(da.eye(3), jnp.ones(3))
    with pytest.raises(TypeError, match=r"a has chunks of scipy\.sparse"):
        shoal.inv(da.eye(3).map_blocks(sparse.csr_matrix))


def test_only_the_tasks_ask_for_the_gpu_and_they_keep_the_budget_of_the_call(monkeypatch):
    asked = []

    def pretend(gpu):
        asked.append((gpu, _offload.current_budget()))
        return _core.Context.cpu()

    monkeypatch.setattr(_devices, "offload_context", pretend)
    a = general((4, 3, 3))
    with shoal.offload(memory_budget=1 << 20):
        lazy = shoal.inv(chunked(a, 2), device="cuda:3")
    assert not asked
    assert_gives(lazy, shoal.inv(a))
    assert set(asked) == {(3, 1 << 20)}


def test_chunks_stream_through_the_gpu(gpu):
    a, b = definite((600, 12, 12)), random((12, 2))
    assert_gives(shoal.eigh(chunked(a, (100, 12, 12)), device="cuda"), shoal.eigh(a, device="cuda"))
    assert_gives(shoal.solve(chunked(a, (100, 12, 12)), b, device="cuda"), shoal.solve(a, b), assert_close)


def test_dask_is_not_imported_until_the_caller_does():
    code = "import sys, shoal; shoal.inv([[2.0]]); shoal.pca([[[2.0]]], 0, 1); sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
