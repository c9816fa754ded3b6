"""Tests of the Shoal that pip has installed for this Python. scripts/check-install runs them outside the checkout."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import shoal

HERE = Path(__file__).parent
PACKAGE = Path(shoal.__file__).parent
PLUGIN = PACKAGE / "lib/libshoal_cuda.so"
FILES = [Path(file.locate()).resolve() for file in metadata.files("shoal")]
LIBRARIES = [path for path in FILES if ".so" in path.suffixes]
REPAIRED = "manylinux" in metadata.distribution("shoal").read_text("WHEEL")


def run(*command, **environment):
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def dependencies(library):
    found = re.findall(r"(\S+) => (/\S+|not found)", run("ldd", library))
    return {name: Path(path).resolve() for name, path in found}


def test_the_package_is_the_installed_one():
    assert PACKAGE.is_relative_to(sys.prefix)
    assert shoal.__version__ == metadata.version("shoal")
    assert (PACKAGE / "py.typed").exists()


@pytest.mark.parametrize("n", [3, 200])
def test_the_command_solves_a_file(tmp_path, n):
    a = np.random.default_rng(n).normal(size=(4, n, n))
    np.save(tmp_path / "a.npy", a)
    run(Path(sys.prefix) / "bin/shoal", "eigh", tmp_path / "a.npy", "-o", tmp_path / "out.npz")
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["eigenvalues"], np.linalg.eigvalsh(a), atol=1e-11)


def test_the_blas_is_its_own_and_chooses_kernels_at_run_time():
    assert "DYNAMIC_ARCH" in run(Path(sys.prefix) / "bin/shoal", "info")
    blas = [path for name, path in dependencies(PACKAGE / "lib/libshoal.so").items() if re.search("blas|lapack", name)]
    assert blas == [(PACKAGE / "lib/libscipy_openblas_shoal.so").resolve()]


def test_the_blas_has_no_symbol_that_a_program_might_define():
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", PACKAGE / "lib/libscipy_openblas_shoal.so")
    assert "scipy_dgemm_" in symbols.split()
    assert [name for name in symbols.split() if not name.startswith(("scipy_", "shoal_"))] == []


def test_it_works_after_a_program_has_loaded_an_ilp64_blas(tmp_path):
    trap = tmp_path / "libilp64.so"
    run("cc", "-shared", "-fPIC", "-o", trap, HERE.parent / "libaccel/ilp64_blas.c")
    program = "import numpy, shoal; print(round(shoal.eigvalsh(numpy.ones((200, 200)))[-1], 6))"
    assert run(sys.executable, "-c", program, LD_PRELOAD=str(trap)) == "200.0\n"


def test_a_batch_holds_the_blas_to_one_thread_while_it_runs():
    blas = ctypes.CDLL(str(PACKAGE / "lib/libscipy_openblas_shoal.so"))
    blas.scipy_openblas_set_num_threads(3)
    seen = set()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(shoal.eigh, np.random.default_rng(0).normal(size=(256, 100, 100)))
        while not call.done():
            seen.add(blas.scipy_openblas_get_num_threads())
        call.result()
    assert 1 in seen
    assert blas.scipy_openblas_get_num_threads() == 3


@pytest.mark.skipif(REPAIRED, reason="a wheel cannot know where it will be put")
def test_a_lone_copy_of_libaccel_cuda_finds_the_library(tmp_path):
    copy = shutil.copy(PACKAGE / "lib/libaccel_cuda.so", tmp_path)
    program = "import ctypes as c, sys; e = c.c_int(1); c.CDLL(sys.argv[1]).cuda_init(c.byref(e)); print(e.value)"
    assert run(sys.executable, "-c", program, copy, SHOAL_DEVICE="cpu") == "0\n"


@pytest.mark.skipif(not REPAIRED, reason="the wheel was built for this machine alone")
def test_run_paths_are_relative():
    paths = re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "--dynamic", *LIBRARIES))
    assert paths
    assert [entry for path in paths for entry in path.split(":") if not entry.startswith("$ORIGIN")] == []


def test_programs_build_against_the_package():
    run(HERE / "test-consumers", PACKAGE)


def test_licences_come_with_what_is_bundled():
    expected = {"OpenBLAS"}
    if REPAIRED:
        expected |= {"GCC-runtime", "nanobind", "nlohmann-json", "xsimd"}
        expected |= {"CUDA-runtime", "NVTX"} if PLUGIN.exists() else set()
    assert {path.stem for path in FILES if path.parent.name == "bundled" and path.stat().st_size > 1000} == expected


@pytest.mark.skipif(not REPAIRED, reason="the wheel was built for this machine alone")
def test_a_repaired_wheel_needs_only_the_c_and_cpp_libraries():
    found = [item for library in LIBRARIES if library != PLUGIN.resolve() for item in dependencies(library).items()]
    outside = {name.split(".")[0] for name, path in found if path not in LIBRARIES}
    assert outside <= {"libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++"}


@pytest.mark.skipif(not PLUGIN.exists(), reason="Shoal was built without CUDA")
def test_nvidia_libraries_all_come_from_pip_or_all_from_the_search_path(tmp_path):
    def folders(search_path):
        listing = run("ldd", PLUGIN, LD_LIBRARY_PATH=str(search_path))
        return {Path(folder).resolve() for folder in re.findall(r"=> (\S+)/lib(?:cu|nv)", listing)}

    from_pip = (PACKAGE.parent / "nvidia/cu13/lib").resolve()
    assert folders("") == {from_pip}
    assert "did not load" not in shoal.system_info().cuda

    for library in from_pip.iterdir():
        (tmp_path / library.name).symlink_to(library)
    assert folders(tmp_path) == {tmp_path.resolve()}
