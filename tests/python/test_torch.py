"""`shoal.torch`: gradients against finite differences, and the operators under compilation and in graphs."""

import numpy as np
import pytest
from helpers import assert_close, definite, general, hermitian, imported, random

import shoal

torch = imported("torch")
st = imported("shoal.torch")

SCHEMAS = ["(corr,ant)", "(chan,ant,corr)", "(time)", "(time,corr,ant)", "(corr)"]
SHAPES = [(4, 2), (3, 2, 2), (2,), (2, 4, 2), (1,)]


def chain(*terms, **options):
    return st.jones_multiply(terms, SCHEMAS, **options)


def chain_terms(dtype):
    return [random(shape, dtype, seed) for seed, shape in enumerate(SHAPES)]


def nearly_hermitian(dtype):
    """The triangle that is not read holds something else."""
    return [hermitian((2, 3, 3), dtype) + 0.1 * random((2, 3, 3), dtype, 1)]


CASES = {
    "eigh": (st.eigh, nearly_hermitian),
    "eigh-upper": (lambda a: st.eigh(a, "U"), nearly_hermitian),
    "eigvalsh": (lambda a: st.eigvalsh(a, "U"), nearly_hermitian),
    "solve": (st.solve, lambda dtype: [general((2, 1, 3, 3), dtype), general((2, 3, 2), dtype)]),
    "solve-vector": (st.solve, lambda dtype: [general((2, 3, 3), dtype), general((3,), "float64")]),
    "inv": (st.inv, lambda dtype: [general((2, 3, 3), dtype)]),
    "slogdet": (st.slogdet, lambda dtype: [general((2, 3, 3), dtype)]),
    "cholesky": (st.cholesky, lambda dtype: [definite((2, 3, 3), dtype)]),
    "cholesky-upper": (lambda a: st.cholesky(a, upper=True), lambda dtype: [definite((3, 3), dtype)]),
    "jones": (chain, chain_terms),
    "jones-options": (lambda *terms: chain(*terms, squeeze=True, adjoint=[0, 1, 2], inverse=[0, 2, -2]), chain_terms),
}


def leaves(arrays, device):
    return [torch.tensor(array, device=device, requires_grad=True) for array in arrays]


def results_and_gradients(function, inputs):
    results = function(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    loss = sum((result + 1).abs().square().sum() for result in results)
    return [x.detach() for x in (*results, *torch.autograd.grad(loss, inputs))]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", CASES)
def test_first_and_second_derivatives_match_finite_differences(device, name, dtype):
    function, make = CASES[name]
    inputs = leaves(make(dtype), device)
    assert torch.autograd.gradcheck(function, inputs, fast_mode=device == "cuda")
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("n", [1, 40])
@pytest.mark.parametrize("name", ["eigvalsh", "inv", "slogdet", "cholesky"])
def test_gradients_through_a_hermitian_matrix_are_those_of_pytorch(device, name, n):
    inputs = leaves([general((3, n, n), "complex128")], device)
    found, expected = (
        results_and_gradients(lambda x, module=module: getattr(module, name)(x @ x.mH), inputs)
        for module in (st, torch.linalg)
    )
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("spread", [0, 3, 30, 1000])
def test_repeated_eigenvalues_give_the_gradients_of_what_is_well_defined(device, dtype, spread):
    """`spread` counts rounding errors. The cluster is the first three eigenvalues."""
    epsilon = np.finfo(dtype).eps
    wide = np.result_type(dtype, "float64")
    basis = np.linalg.qr(random((20, 5, 5), wide))[0]
    values = np.array([1, 1 + 3 * spread * epsilon, 1 + 7 * spread * epsilon, 2, 3])
    a = (basis * values) @ basis.conj().swapaxes(-1, -2)
    weights, direction = (torch.tensor(hermitian((5, 5), wide, seed), device=device) for seed in (1, 2))

    def projected(v):
        return ((v @ v.mH) * weights).real.sum((-2, -1))

    for loss in (
        lambda w, v: w.square().sum(-1),
        lambda w, v: projected(v[..., 3:4]),
        lambda w, v: projected(v[..., :3]) + w[..., :3].sum(-1),
    ):
        (x,) = leaves([a.astype(dtype)], device)
        (gradient,) = torch.autograd.grad(loss(*st.eigh(x)).sum(), x)
        above, below = (loss(*torch.linalg.eigh(torch.tensor(a, device=device) + h * direction)) for h in (1e-6, -1e-6))
        slope = (gradient.conj() * direction).real.sum((-2, -1))
        torch.testing.assert_close(slope, (above - below) / 2e-6, rtol=0, atol=max(1e-6, 2000 * epsilon))


@pytest.mark.parametrize("fill", [0, 1])
def test_any_loss_of_a_multiple_of_the_identity_has_a_finite_gradient(device, fill):
    assert results_and_gradients(st.eigh, leaves([fill * np.eye(4)], device))[-1].isfinite().all()


def test_a_failed_matrix_is_nan_alone_and_gets_its_status(device):
    (a,) = leaves([np.array([np.eye(2), np.zeros((2, 2))])], device)
    inverse, status = st.inv(a, return_status=True)
    inverse[0].sum().backward()
    assert status.tolist() == [shoal.Status.OK, shoal.Status.SINGULAR]
    assert a.grad[0].tolist() == [[-1, -1], [-1, -1]]
    assert inverse[1].isnan().all()


def test_results_are_those_of_the_plain_functions_for_integers_and_empty_batches_too(device):
    a, b = np.array([[2, 1], [1, 3]]), np.float32([1, 2])
    assert_close(st.solve(*(torch.tensor(x, device=device) for x in (a, b))).cpu().numpy(), shoal.solve(a, b))
    for shape in ((0, 3, 3), (2, 0, 0)):
        assert results_and_gradients(st.eigh, leaves([np.ones(shape)], device))[-1].shape == shape


def test_misuse_is_named():
    with pytest.raises(shoal.LinAlgError, match="expected square matrices"):
        st.inv(torch.ones(2, 3))
    with pytest.raises(TypeError, match="is a ndarray, expected a PyTorch tensor"):
        st.inv(np.eye(2))
    with pytest.raises(ValueError, match='term 0 has the axis "antenna"'):
        st.jones_multiply([torch.ones(2)], ["(antenna)"])


def everything(a, *terms):
    (w, v), definite = st.eigh(a), a @ a.mH
    linear = st.solve(a, a[0, 0]), st.inv(a), *st.slogdet(a), st.cholesky(definite)
    return w, v, st.eigvalsh(definite), *linear, chain(*terms, adjoint=[1], inverse=[0])


def inputs_of_everything(batch, dtype, device):
    return leaves([general((batch, 4, 4), dtype, batch), *chain_terms(dtype)], device)


@pytest.mark.filterwarnings("ignore:Torchinductor does not support code generation for complex")
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_compiled_code_has_no_breaks_and_serves_any_batch(device, dtype):
    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, dynamic=True)
    for batch, stance in ((5, "default"), (7, "fail_on_recompile")):
        inputs = inputs_of_everything(batch, dtype, device)
        with torch.compiler.set_stance(stance):
            found = results_and_gradients(compiled, inputs)
        torch.testing.assert_close(found, results_and_gradients(everything, inputs))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: (st.inv(a), *st.slogdet(a)),
        lambda a: (st.inv(a.mH), *st.slogdet(a)),
        lambda a: (*st.eigh(a), st.eigvalsh(a)),
        lambda a: (st.eigh(a).eigenvectors.detach(), st.eigvalsh(a)),
    ],
    ids=["inv", "inv-adjoint", "eigh", "eigh-detached"],
)
def test_a_compiled_backward_pass_keeps_results_that_it_also_computes_itself(device, function):
    torch.compiler.reset()
    inputs = leaves([general((5, 4, 4), "float64")], device)
    found = results_and_gradients(torch.compile(function, fullgraph=True, dynamic=True), inputs)
    torch.testing.assert_close(found, results_and_gradients(function, inputs))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_calls_that_take_a_workspace_are_captured_in_a_cuda_graph(gpu, dtype):
    def everything_with_a_workspace(a):
        results = st.eigh(a, return_status=True)[0], shoal.pca(a[:, :8, None], 0, 4, return_status=True)[0]
        return *results, shoal.lauum(a, return_status=True)[0]

    a = torch.tensor(general((3, 200, 200), dtype), device="cuda")
    graph = torch.cuda.CUDAGraph()
    everything_with_a_workspace(a)
    with torch.cuda.graph(graph):
        found = everything_with_a_workspace(a)
    for seed in 1, 2:
        a.copy_(torch.tensor(general(a.shape, dtype, seed)))
        graph.replay()
        torch.testing.assert_close(found, everything_with_a_workspace(a))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_both_passes_are_captured_in_a_cuda_graph(gpu, dtype):
    inputs = inputs_of_everything(5, dtype, "cuda")
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        results_and_gradients(everything, inputs)
    with torch.cuda.graph(graph, stream=stream):
        found = results_and_gradients(everything, inputs)
    inputs[0].data.copy_(torch.tensor(general((5, 4, 4), dtype, 1)))
    graph.replay()
    torch.testing.assert_close(found, results_and_gradients(everything, inputs))
