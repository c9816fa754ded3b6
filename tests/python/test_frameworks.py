"""PyTorch, CuPy and JAX arrays go in as they are, and the same kind comes back."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TYPES, assert_close, assert_eigenpairs, definite, frames, general, hermitian, imported
from numpy.testing import assert_array_equal

import shoal


@pytest.fixture
def torch():
    return imported("torch")


@pytest.fixture
def cupy(gpu):
    return imported("cupy")


@pytest.fixture
def jax():
    module = imported("jax")
    module.config.update("jax_enable_x64", True)
    return module


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"])
def kind(request):
    name, place = request.param.split("-")
    if place == "cuda":
        request.getfixturevalue("gpu")
    module = request.getfixturevalue(name)
    make, fetch = {
        "torch": (lambda a: module.tensor(a, device=place), lambda x: x.cpu().numpy()),
        "cupy": (lambda a: module.asarray(a), lambda x: x.get()),
        "jax": (lambda a: module.device_put(a, module.devices(place)[0]), np.asarray),
    }[name]
    return SimpleNamespace(name=name, place=place, make=make, fetch=fetch)


@pytest.mark.parametrize("dtype", [*TYPES, "int32"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 5, 12, 12), (3, 35, 35), (0, 4, 4), (2, 0, 0)])
def test_the_same_kind_comes_back(kind, shape, dtype):
    a = (9 * hermitian(shape, dtype if dtype in TYPES else float)).astype(dtype)
    x = kind.make(a)
    (w, v), status = shoal.eigh(x, return_status=True)
    assert {(type(y), str(y.device)) for y in (w, v, status)} == {(type(x), str(x.device))}
    assert kind.fetch(v).dtype == (dtype if dtype in TYPES else "float64")
    assert_array_equal(kind.fetch(status), np.zeros(shape[:-2], np.int32), strict=True)
    assert_eigenpairs(a, kind.fetch(w), kind.fetch(v))
    assert_array_equal(kind.fetch(x), a)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [5, 180])
def test_nonsymmetric_and_generalized_problems(kind, dtype, n):
    a, h, b = general((2, n, n), dtype), hermitian((2, n, n), dtype), definite((2, n, n), dtype)
    x = kind.make(a)
    w, v = shoal.eig(x)
    abscissa = shoal.spectral_abscissa(x)
    values = shoal.eigvalsh(kind.make(h), b=kind.make(b))
    assert {(type(y), str(y.device)) for y in (w, v, abscissa, values)} == {(type(x), str(x.device))}
    w, v = kind.fetch(w), kind.fetch(v)
    assert_close(a @ v, v * w[:, None, :])
    assert_close(kind.fetch(abscissa), w.real.max(-1))
    assert_close(kind.fetch(values), shoal.eigvalsh(h, b=b))


def test_views(kind):
    a = hermitian((6, 7, 5, 5), "complex64")
    views = [lambda x: x[::2, 1::3], lambda x: x.swapaxes(0, 1).swapaxes(2, 3), lambda x: x[..., 1:4, 1:4].conj()]
    if kind.name != "torch":
        views.append(lambda x: x[::-1, :, ::-1, ::-1])
    for view in views:
        assert_eigenpairs(view(a), *map(kind.fetch, shoal.eigh(view(kind.make(a)))))


def test_failures_raise_and_results_share_no_memory(kind):
    a = hermitian((4, 3, 3))
    a[2, 1, 0] = np.nan
    with pytest.raises(shoal.LinAlgError, match=r"1 of 4 matrices .* index 2"):
        shoal.eigvalsh(kind.make(a))
    statuses = [shoal.eigvalsh(kind.make(a[i]), return_status=True)[1] for i in (1, 2, 3)]
    assert [int(status) for status in statuses] == [0, 1, 0]


def test_out(kind):
    a = hermitian((4, 3, 3))
    x, out = kind.make(a), (kind.make(np.zeros((3, 4))).T, kind.make(np.zeros_like(a)))
    if kind.name == "jax":
        with pytest.raises(TypeError, match="JAX arrays cannot be written"):
            shoal.eigh(x, out=out)
        return
    assert shoal.eigh(x, out=out).eigenvalues is out[0]
    assert_eigenpairs(a, *map(kind.fetch, out))
    with pytest.raises(ValueError, match=r"out\[1\] overlaps a"):
        shoal.eigh(x, out=(None, x))
    with pytest.raises(TypeError, match=r"out is a ndarray, expected a (PyTorch|CuPy) array"):
        shoal.eigvalsh(x, out=np.empty((4, 3)))


def test_device_argument(gpu, kind):
    a = hermitian((4, 3, 3))
    x = kind.make(a)
    w, v = shoal.eigh(x, device="cuda:0")
    assert str(w.device) == str(x.device)
    assert_eigenpairs(a, kind.fetch(w), kind.fetch(v))
    if kind.place == "cuda":
        with pytest.raises(ValueError, match="device is 'cpu', but a is on cuda:0"):
            shoal.eigh(x, device="cpu")


def test_torch_gradients_are_not_dropped_silently(torch):
    x = torch.eye(3, requires_grad=True)
    with pytest.raises(ValueError, match="requires gradients"):
        shoal.eigh(x)
    with torch.no_grad():
        assert shoal.eigvalsh(x).tolist() == [1, 1, 1]


def test_torch_out_on_another_device(gpu, torch):
    with pytest.raises(ValueError, match="out is on cpu, expected cuda:0"):
        shoal.eigvalsh(torch.eye(3, device="cuda"), out=torch.empty(3))


@pytest.mark.parametrize("n", [3, 20, 40])
def test_torch_current_stream_orders_the_work(gpu, torch, n):
    a = hermitian((100, n, n))
    source = torch.tensor(a, device="cuda")
    x = torch.full_like(source, torch.nan)
    shoal.eigh(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        x.copy_(source)
        (w, v), _ = shoal.eigh(x, return_status=True)
        assert_eigenpairs(a, w.cpu().numpy(), v.cpu().numpy())


def test_torch_graph_capture_shows_that_nothing_waits(gpu, torch):
    x = torch.zeros(100, 9, 9, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        (w, v), _ = shoal.eigh(x, return_status=True)
    a = hermitian((100, 9, 9), "float32")
    x.copy_(torch.tensor(a))
    graph.replay()
    assert_eigenpairs(a, w.cpu().numpy(), v.cpu().numpy())


def test_cupy_graph_capture_shows_that_its_stream_is_used(cupy):
    a = hermitian((100, 9, 9))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(a.shape)
        stream.begin_capture()
        (w, v), _ = shoal.eigh(x, return_status=True)
        graph = stream.end_capture()
        x.set(a)
        graph.launch()
        assert_eigenpairs(a, w.get(), v.get())


def test_jax_tracing_is_refused(jax):
    with pytest.raises(TypeError, match="being traced"):
        jax.jit(shoal.eigvalsh)(jax.numpy.eye(3))


@pytest.mark.parametrize("n", [3, 40])
def test_the_other_functions_take_the_same_kinds(kind, n):
    a, b, dt = definite((4, n, n), "complex128"), general((n, 2), "float32"), np.arange(1.0, 5.0)
    x, sides = kind.make(a), kind.make(b)
    solution = np.linalg.solve(a, b)
    for found, expected in (
        (shoal.solve(x, sides, scale=kind.make(dt)), solution / dt[:, None, None]),
        (shoal.lu_solve(shoal.lu_factor(x), sides), solution),
        (shoal.cho_solve(shoal.cholesky(x), sides), solution),
        (shoal.inv(x), np.linalg.inv(a)),
        (shoal.slogdet(x).logabsdet, np.linalg.slogdet(a).logabsdet),
        (shoal.matmul(x, sides), a @ b),
    ):
        assert (type(found), str(found.device)) == (type(x), str(x.device))
        assert_close(kind.fetch(found), expected)
    with pytest.raises(TypeError, match="b is a ndarray, expected a"):
        shoal.solve(x, b)


def test_a_field_may_be_of_any_kind(kind):
    a, b = general((6, 7, 2, 2)), general((6, 7, 2))
    entries = [[kind.make(a[..., i, j])[1:, 2:] for j in range(2)] for i in range(2)]
    x = shoal.solve(entries, [kind.make(b[..., i])[1:, 2:] for i in range(2)])
    assert_close(np.stack([kind.fetch(entry) for entry in x], -1), np.linalg.solve(a, b[..., None])[1:, 2:, :, 0])


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "complex64"])
def test_frames_may_be_of_any_kind(kind, dtype):
    stack = frames((2, 9, 6, 8), dtype)
    x = kind.make(stack)
    sums = shoal.GramAccumulator(9, dtype)
    sums.add(x[0])
    projection, w, v = shoal.pca(x, 2, 9)
    for found, expected in (
        (projection, shoal.pca(stack, 2, 9).projection),
        (shoal.PcaPlan(x, 0, 7).filter(x), shoal.pca_filter(stack, 0, 7)),
        (shoal.project_frames(x, v), kind.fetch(projection)),
        (w[0], sums.components(2, 9).eigenvalues),
    ):
        assert (type(found), str(found.device)) == (type(x), str(x.device))
        assert_close(kind.fetch(found), expected)


def test_a_pca_plan_is_captured_in_a_torch_graph(gpu, torch):
    x = torch.zeros(2, 32, 20, 24, dtype=torch.uint8, device="cuda")
    plan = shoal.PcaPlan(x, 0, 30)
    out = torch.empty(x.shape, device="cuda")
    assert plan.capturable
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        plan.filter(x, out=out, return_status=True)
    stack = frames(x.shape, "uint8")
    x.copy_(torch.tensor(stack))
    graph.replay()
    assert_close(out.cpu().numpy(), shoal.pca_filter(stack, 0, 30))


def test_jones_chains_and_predictions_give_the_same_kind(kind):
    e, x = general((2, 1, 3, 5, 2, 2), "complex64"), general((2, 4, 5, 2, 2), "complex64", 1)
    rows, flags = (np.zeros(4, int), np.array([0, 0, 1, 2]), np.array([1, 2, 2, 2])), x[0].real > 0.5
    terms, schemas = [e.reshape(6, 5, 4), x[0, 0, :, 0].real], ["(ant,chan,corr)", "(chan,corr)"]
    product = shoal.jones_multiply([kind.make(term) for term in terms], schemas)
    assert_close(kind.fetch(product), shoal.jones_multiply(terms, schemas))
    extras = {"flags": flags, "observed": x[1]}
    found = shoal.predict_vis(*map(kind.make, (*rows, e, x, e)), **{k: kind.make(v) for k, v in extras.items()})
    vis, chi_squared = shoal.predict_vis(*rows, e, x, e, **extras)
    assert {type(y) for y in (product, *found)} == {type(kind.make(e))}
    assert_close(kind.fetch(found[0]), vis)
    assert kind.fetch(found[1]) == pytest.approx(chi_squared, rel=1e-5)
