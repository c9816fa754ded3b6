"""The `shoal` command."""

import io
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_eigenpairs, hermitian, peak_memory, saved
from numpy.testing import assert_array_equal

import shoal

A = hermitian((3, 5, 4, 4))


def files():
    return [path.name for path in Path().iterdir()]


@pytest.fixture(autouse=True)
def input_file(run):
    np.save("a.npy", A)


def assert_solved(a, file="out.npz", device="cpu"):
    (w, v), status = shoal.eigh(a, device=device, return_status=True)
    with np.load(file) as written:
        assert sorted(written) == ["eigenvalues", "eigenvectors", "status"]
        assert_array_equal(written["eigenvalues"], w, strict=True)
        assert_array_equal(written["eigenvectors"], v, strict=True)
        assert_array_equal(written["status"], status, strict=True)


def test_info(run):
    code, out, _ = run("info")
    info = shoal.system_info()
    assert code == 0
    assert all(word in out for word in (shoal.__version__, info.instruction_set, info.lapack, info.cuda))
    assert all(gpu.name in out for gpu in info.gpus)


@pytest.mark.parametrize(
    "a",
    [
        A,
        A[0, 0],
        np.asfortranarray(A),
        np.asfortranarray(A[0]),
        A.astype(">f4"),
        (9 * A).astype(">i2"),
        hermitian((9, 3, 3), "complex64"),
        hermitian((20, 40, 40)),
        np.empty((0, 3, 3)),
        np.empty((2, 0, 0)),
    ],
    ids=lambda a: f"{a.dtype}{a.shape}{'F' * a.flags.f_contiguous}",
)
@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_arrays_however_saved_give_the_bits_of_one_call(run, device, a, save):
    name = "données 1.npy" if save is np.save else "données 1.npz"
    save(name, a)
    assert run("eigh", name, "-o", "out.npz", "--device", device)[0] == 0
    assert_solved(a, device=device)


def test_options_and_the_default_device(run):
    np.savez("many.npz", a=A, upper=np.triu(2 * A))
    code, out, _ = run("eigh", "many.npz", "-o", "out.npz")
    assert code == 0
    assert f"15 of 15 matrices (4 x 4, float64) on {'cuda' if shoal.system_info().gpus else 'cpu'}" in out
    assert_eigenpairs(A, np.load("out.npz")["eigenvalues"], np.load("out.npz")["eigenvectors"])
    run("eigh", "many.npz", "--array", "upper", "--uplo", "U", "--subset", "1", "3", "--device", "cpu", "-o", "out.npz")
    assert_array_equal(np.load("out.npz")["eigenvalues"], shoal.eigh(2 * A, subset=(1, 3)).eigenvalues)


def test_without_output_only_the_summary_appears(run):
    code, out, err = run("eigh", "a.npy")
    assert (code, err, files()) == (0, "", ["a.npy"])
    assert f"eigenvalues from {np.linalg.eigvalsh(A).min():.6g} to" in out


def test_failed_matrices_are_listed_and_the_rest_written(run, device):
    a = A.copy()
    a[0, 1, 2, 2] = a[2, 4, 3, 0] = np.nan
    np.save("a.npy", a)
    code, out, _ = run("eigh", "a.npy", "-o", "out.npz", "--device", device)
    assert code == 1
    assert "solved 13 of 15" in out
    assert "2 failed at index (0, 1), (2, 4): nonfinite" in out
    assert_solved(a, device=device)


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        ("absent.npy", None, [], "No such file"),
        ("x.txt", b"1 2\n2 1\n", [], "expected a file name ending in .npy"),
        ("x.npy", b"", [], "not a whole .npy array"),
        ("x.npy", b"1 2\n2 1\n", [], "not a whole .npy array"),
        ("x.npy", saved(np.save, A)[:-8], [], "not a whole .npy array"),
        ("x.npy", saved(np.save, A).replace(b"}", b" ", 1), [], "not a whole .npy array"),
        ("x.npy", saved(np.save, A.astype(object)), [], "Python objects"),
        ("x.npy", saved(np.save, A.astype("float16")), [], "has type float16"),
        ("x.npy", saved(np.save, A[..., 1:]), [], "(3, 5, 4, 3), expected square"),
        ("x.npy", saved(np.save, A), ["--subset", "2", "9"], "subset is (2, 9)"),
        ("x.npy", saved(np.save, A), ["--array", "a"], "only a .npz file"),
        ("x.npz", saved(np.savez, A)[:-30], [], "not a readable .npz"),
        ("x.npz", saved(np.savez, A).replace(A.tobytes()[:8], bytes(8)), [], "Bad CRC"),
        ("x.npz", saved(np.savez, p=A, q=A), [], "choose with --array among: p, q"),
        ("x.npz", saved(np.savez), [], "(none)"),
        ("x.mtx", b"%%MatrixMarket matrix array real general\n2 2\n1\n", [], "not a readable Matrix Market"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_keeps_an_older_output(run, tmp_path, name, content, options, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    (tmp_path / "out.npz").write_text("older")
    before = set(files())
    code, out, err = run("eigh", name, "-o", "out.npz", *options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"shoal: {name}: ")
    assert words in err
    assert (set(files()), (tmp_path / "out.npz").read_text()) == (before, "older")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "absent/out.npz"], "absent/out.npz: No such file"),
        (["-o", "."], ".: Is a directory"),
        (["-o", "a.npy"], "a.npy: the output would replace the input"),
        (["--device", "tpu"], "device is 'tpu'"),
        (["--device", "cuda:99"], "GPU"),
        (["--fast"], "unrecognized arguments: --fast"),
    ],
)
def test_bad_options_get_one_line(run, options, words):
    code, _, err = run("eigh", "a.npy", *options)
    assert (code, err.count("\n"), files()) == (2, 1, ["a.npy"])
    assert words in err
    assert_array_equal(np.load("a.npy"), A)


def test_a_pipe_is_written_through_and_not_replaced(run, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        assert run("eigh", "a.npy", "-o", "pipe", "--device", "cpu")[0] == 0
        assert_solved(A, io.BytesIO(received.result(60)))
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_a_link_is_followed_and_permissions_are_kept(run, tmp_path):
    (tmp_path / "real.npz").touch(0o640)
    (tmp_path / "out.npz").symlink_to("real.npz")
    run("eigh", "a.npy", "-o", "out.npz", "--device", "cpu")
    assert (tmp_path / "out.npz").is_symlink()
    assert stat.S_IMODE((tmp_path / "real.npz").stat().st_mode) == 0o640
    assert_solved(A, "real.npz")


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_kib(count):
        np.lib.format.open_memmap(tmp_path / "zeros.npy", "w+", float, (count, 8, 8))  # Sparse on disk.
        return peak_memory(f"solved {count} of {count}", "eigh", tmp_path / "zeros.npy", "--device", "cpu")

    assert peak_kib(2_000_000) < 1.2 * peak_kib(400_000)
