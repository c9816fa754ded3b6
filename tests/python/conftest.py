import os

import pytest
from hypothesis import settings

import shoal
from shoal import _cli

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("NUMBA_OPT", "0")  # codex-africanus is compiled anew for each combination of terms.
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def gpu():
    info = shoal.system_info()
    if not info.gpus:
        (pytest.fail if "SHOAL_REQUIRE_GPU" in os.environ else pytest.skip)(info.cuda)


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_cli.batch, "_CHUNK_BYTES", 512)  # So that small files take several chunks.

    def run(*arguments):
        try:
            code = _cli.main(arguments)
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run
