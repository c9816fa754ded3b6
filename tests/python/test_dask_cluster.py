"""Two worker processes on loopback, of which one is killed in the middle of each job."""

import os
import signal

import numpy as np
import pytest
from dask_helpers import da, dask
from helpers import assert_close, definite, frames, general
from numpy.testing import assert_allclose, assert_array_equal
from test_predict import observation

import shoal

distributed = pytest.importorskip("distributed")

PATIENCE = 600  # In seconds. Nothing waits this long unless it is broken.
CHUNKS_BEFORE_DEATH = 3


@pytest.fixture(scope="module")
def cluster_client(tmp_path_factory):
    settings = {
        "temporary-directory": tmp_path_factory.mktemp("workers"),
        "distributed.comm.timeouts.connect": PATIENCE,
        "distributed.comm.timeouts.tcp": PATIENCE,
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its other pages would take a fixed port.
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
        client.wait_for_workers(2, timeout=PATIENCE)  # A worker that is still starting does not close cleanly.


@pytest.fixture
def client(cluster_client):
    """With both workers, as a dead one is replaced."""
    cluster_client.wait_for_workers(2, timeout=PATIENCE)
    return cluster_client


class Trap:
    """The first worker to have made a few chunks of an array is killed as it finishes another."""

    def __init__(self, client, folder):
        self._client, self._folder = client, folder

    def set_on(self, array):
        assert array.npartitions > 2 * CHUNKS_BEFORE_DEATH  # So one of two workers must make more.
        folder, limit = self._folder, CHUNKS_BEFORE_DEATH

        def pass_or_die(chunk, block_id=None):
            (folder / f"{os.getpid()} {block_id}").touch()
            if len(list(folder.glob(f"{os.getpid()} *"))) > limit:
                try:
                    (folder / "victim").symlink_to(f"{os.getpid()} {block_id}")  # Only one can succeed.
                except FileExistsError:
                    return chunk
                os.kill(os.getpid(), signal.SIGKILL)
            return chunk

        return array.map_blocks(pass_or_die, meta=array)

    def compute(self, *arrays):
        workers = set(self._client.run(os.getpid).values())
        results = dask.compute(*arrays, scheduler=self._client)
        victim, chunk = str((self._folder / "victim").readlink()).split(" ", 1)
        assert len(workers - {os.getpid()}) == 2
        assert int(victim) in workers - set(self._client.run(os.getpid).values())
        assert len(list(self._folder.glob(f"* {chunk}"))) >= 2  # Another process made it again.
        return results


@pytest.fixture
def trap(client, tmp_path):
    return Trap(client, tmp_path)


def test_a_failure_on_a_worker_reaches_the_caller_whole(client):
    a = general((40, 3, 3))
    a[27] = 0
    with pytest.raises(shoal.LinAlgError, match="index 27 of the whole batch: singular") as raised:
        shoal.inv(da.from_array(a, (5, 3, 3))).compute(scheduler=client)
    assert (raised.value.count, raised.value.index, raised.value.status) == (1, (27,), shoal.Status.SINGULAR)


def test_it_is_the_workers_that_look_for_the_gpu(client):
    lazy = shoal.det(da.eye(3), device="cuda:999")
    with pytest.raises((RuntimeError, ValueError), match="GPU"):
        lazy.compute(scheduler=client)


def test_eigh_outlives_a_worker(trap):
    a = definite((240, 6, 6))
    values, vectors = shoal.eigh(da.from_array(a, (15, 6, 6)))
    for found, expected in zip(trap.compute(values, trap.set_on(vectors)), shoal.eigh(a), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("step", ["summing", "projecting"])
def test_pca_outlives_a_worker(trap, step):
    stack = frames((8, 40, 48), "uint16")
    lazy = da.from_array(stack, (8, 10, 12))
    projection, *pairs = shoal.pca(trap.set_on(lazy) if step == "summing" else lazy, 0, 6, center=True)
    results = trap.compute(trap.set_on(projection) if step == "projecting" else projection, *pairs)
    for found, expected in zip(results, shoal.pca(stack, 0, 6, center=True), strict=True):
        assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def test_predict_vis_outlives_a_worker(trap):
    indices, terms = observation((2, 2), rows=40, channels=4, sources=12)
    terms["observed"] = terms["base_vis"][::-1]
    lazy = terms | {
        "source_coh": trap.set_on(da.from_array(terms["source_coh"], (1, 10, 4, 2, 2))),
        "dde1_jones": da.from_array(terms["dde1_jones"], (1, 1, 11, 4, 2, 2)),
    }
    results = trap.compute(*shoal.predict_vis(*(da.from_array(index, 10) for index in indices), **lazy))
    for found, expected in zip(results, shoal.predict_vis(*indices, **terms), strict=True):
        assert_close(found, expected)
