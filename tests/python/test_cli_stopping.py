"""A command that cannot finish says so in one line, leaves nothing of its own, and keeps older files."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import frames, hermitian

from shoal._cli import writing

SHOAL = (sys.executable, "-B", "-m", "shoal")
EIGH = ("eigh", "a.npz", "-o", "disk/out.npz", "--device", "cpu")
PCA = ("pca", "frames.npy", "-o", "disk/out.npy", "--plot", "disk/p.png", "--device", "cpu")
OLDER = {"out.npy": "older", "out.npz": "older", "p.png": "older"}


@pytest.fixture(autouse=True)
def disk(run, tmp_path, monkeypatch):
    """The folder for outputs and for temporary files."""
    np.savez_compressed("a.npz", hermitian((1000, 4, 4)))  # 128 kB, and 164 kB of results.
    np.save("frames.npy", frames((32, 16, 16), "uint8"))  # 33 kB of results, and a larger picture.
    Path("disk").mkdir()
    for name, text in OLDER.items():
        Path("disk", name).write_text(text)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "disk"))


def contents(folder="disk"):
    return {path.name: path.read_text("latin-1") for path in Path(folder).iterdir()}


def process(*command, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, text=True, timeout=300, **options)


SIGNALLING = """
import os, pkgutil, signal, sys, threading
from shoal._cli import main

place, number, disposition, *arguments = sys.argv[1:]
signal.signal(int(number), getattr(signal, disposition))
owner, name = pkgutil.resolve_name(place.rpartition(".")[0]), place.rpartition(".")[2]
original = getattr(owner, name)

def signalled(*arguments, **options):
    assert any(name.endswith(".partial") for name in os.listdir("disk"))
    os.kill(os.getpid(), int(number))
    if disposition != "SIG_IGN":
        threading.Event().wait()  # Like a very large matrix.
    return original(*arguments, **options)

setattr(owner, name, signalled)
sys.exit(main(arguments))
"""


@pytest.mark.parametrize(
    ("arguments", "place", "number"),
    [
        (EIGH, "shoal.eigh", signal.SIGINT),
        (EIGH, "os.fsync", signal.SIGTERM),
        (PCA, "shoal.PcaPlan.pca", signal.SIGHUP),
        (PCA, "shoal._cli.plot.draw", signal.SIGINT),
    ],
)
def test_a_signal_ends_the_command_wherever_it_is(arguments, place, number):
    done = process(sys.executable, "-c", SIGNALLING, place, str(number.value), "SIG_DFL", *arguments)
    assert (done.returncode, done.stdout, done.stderr) == (-number, "", f"shoal: interrupted by {number.name}\n")
    assert contents() == OLDER


SIGNALLING_IN_AN_IMPORT = """
import signal, sys
from importlib import metadata

module, handler = sys.argv[1:]
signal.signal(signal.SIGINT, getattr(signal, handler))
sys.addaudithook(lambda event, about: event == "import" and about[0] == module and signal.raise_signal(signal.SIGINT))
sys.argv[1:] = ["--version"]
(command,) = metadata.entry_points(group="console_scripts", name="shoal")
sys.exit(command.load()())
"""


@pytest.mark.parametrize("module", ["numpy", "tqdm"])
@pytest.mark.parametrize(("handler", "code"), [("default_int_handler", -signal.SIGINT), ("SIG_IGN", 0)])
def test_ctrl_c_during_the_imports_leaves_no_traceback(module, handler, code):
    done = process(sys.executable, "-c", SIGNALLING_IN_AN_IMPORT, module, handler)
    assert (done.returncode, done.stderr) == (code, "")


def test_under_nohup_a_hangup_is_ignored():
    done = process(sys.executable, "-c", SIGNALLING, "shoal.eigh", str(signal.SIGHUP.value), "SIG_IGN", *EIGH)
    assert (done.returncode, done.stderr) == (0, "")
    with np.load("disk/out.npz") as written:
        assert written["eigenvalues"].shape == (1000, 4)


@pytest.fixture(scope="module")
def private_mounts(tmp_path_factory):
    """The start of a command line that may mount file systems which no other process sees."""
    prefix = ("unshare", "--map-root-user", "--mount")
    mount = ("mount", "-t", "tmpfs", "none", tmp_path_factory.mktemp("mount"))
    if not shutil.which("unshare") or process(*prefix, *mount).returncode:
        pytest.skip("this user cannot mount a small file system")
    return prefix


@pytest.mark.parametrize(
    ("arguments", "kibibytes", "line"),
    [
        (EIGH, 64, "a.npz: No space left on device while unpacking it into the temporary folder; TMPDIR names another"),
        (EIGH, 200, "disk/out.npz: No space left on device"),
        (EIGH, 320, "disk/out.npz: No space left on device"),
        (PCA, 24, "disk/out.npy: No space left on device"),
        (PCA, 56, "disk/p.png: No space left on device"),
    ],
    ids=["unpacking", "the first array", "the last arrays", "the frames", "the picture"],
)
def test_a_disk_that_is_really_full(private_mounts, arguments, kibibytes, line):
    script = f"""mv disk before && mkdir disk && mount -t tmpfs -o size={kibibytes}k none disk && cp before/* disk
        "$@"; code=$?; cp -r disk after; exit $code"""
    done = process(*private_mounts, "sh", "-c", script, "sh", *SHOAL, *arguments)
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"shoal: {line}\n")
    assert contents("after") == OLDER


@pytest.mark.parametrize(("arguments", "synced"), [(EIGH, 0), (PCA, 0), (PCA, 1)])
def test_a_network_disk_that_reports_its_quota_only_at_the_end(run, monkeypatch, arguments, synced):
    allowed = iter(range(synced))

    def fsync(_):
        if next(allowed, None) is None:
            raise OSError(122, "Disk quota exceeded")

    monkeypatch.setattr(writing.os, "fsync", fsync)
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n"), contents()) == (2, "", 1, OLDER)
    assert err.endswith(": Disk quota exceeded\n")


def test_a_limit_on_the_size_of_files():
    np.save("a.npy", hermitian((1000, 4, 4)))
    done = process("sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *SHOAL, "eigh", "a.npy", *EIGH[2:])
    assert (done.returncode, done.stderr, contents()) == (2, "shoal: disk/out.npz: File too large\n", OLDER)


def test_a_summary_that_cannot_be_printed():
    with Path("/dev/full").open("w") as full:
        done = process(*SHOAL, "info", stdout=full)
    assert (done.returncode, done.stderr) == (2, "shoal: standard output: No space left on device\n")


def test_a_summary_that_nobody_reads():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = process(*SHOAL, "info", stdout=pipe)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_closed_error_stream(run, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    code, out, _ = run(*EIGH)
    assert (code, out.startswith("solved 1000 of 1000")) == (0, True)
