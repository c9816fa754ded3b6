"""`shoal pca`."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import frames, peak_memory, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import shoal
from shoal import _cli

FRAMES = frames((43, 6, 10), "uint16")
BAND = ("--depth", "8", "--begin", "1", "--end", "6")


def holo(pixels=FRAMES, footer=b"", **changes):
    count, height, width = pixels.shape
    fields = {"version": 7, "bits": 8 * pixels.itemsize, "width": width, "height": height, "count": count}
    fields |= {"total": pixels.nbytes, "order": pixels.dtype.str[0] == ">", "kind": 0} | changes
    return (b"HOLO" + struct.pack("<HHIIIQBB", *fields.values())).ljust(64, b"\0") + pixels.tobytes() + footer


def tiff(pixels=FRAMES, **options):
    return saved(tifffile.imwrite, pixels, **options)


def pages(*images):
    def write(file):
        with tifffile.TiffWriter(file) as writer:
            for image in images:
                writer.write(image, metadata=None)

    return saved(write)


def with_thumbnail(file):
    with tifffile.TiffWriter(file) as writer:
        writer.write(np.zeros((3, 5, 3), "uint8"), subfiletype=1, metadata=None)
        writer.write(FRAMES, metadata=None)


def frame_by_frame(file):
    with tifffile.TiffWriter(file) as writer:
        for frame in FRAMES:
            writer.write(frame)


def by_pillow(file):
    first, *others = map(Image.fromarray, FRAMES)
    first.save(file, "TIFF", save_all=True, append_images=others)


def windows(pixels):
    return pixels.reshape(-1, *pixels.shape[-2:])[:40].reshape(5, 8, *pixels.shape[-2:])


@pytest.fixture(autouse=True)
def recording(run, monkeypatch):
    monkeypatch.setattr(_cli.pca, "_CHUNK_BYTES", 10000)  # Two windows.
    monkeypatch.setattr(_cli.recordings, "_PIECE_BYTES", 500)
    monkeypatch.setattr(_cli.recordings, "_MAPPED_BYTES", 2000)
    Path("in.holo").write_bytes(holo())


FILES = {
    "plain.holo": holo(),
    "footer.holo": holo(footer=b'{"info": {"pixel_pitch": 12}}'),
    "malformed footer.holo": holo(footer=b'{"info": \xff'),
    "big-endian.HOLO": holo(FRAMES.astype(">u2"), version=66),
    "œil.npy": saved(np.save, FRAMES),
    "big-endian.npy": saved(np.save, FRAMES.astype(">u2")),
    "fortran.npy": saved(np.save, np.asfortranarray(FRAMES)),
    "windows.npy": saved(np.save, windows(FRAMES)),
    "fortran windows.npy": saved(np.save, np.asfortranarray(windows(FRAMES))),
    "plain.tif": tiff(),
    "pages.tiff": pages(*FRAMES),
    "big-endian.tif": tiff(byteorder=">"),
    "bigtiff.tif": tiff(bigtiff=True),
    "deflated.tif": tiff(compression="zlib", rowsperstrip=2),
    "tiled.tif": tiff(tile=(16, 16)),
    "imagej.tif": tiff(imagej=True, metadata={"axes": "TYX"}),
    "imagej with one header.tif": tiff(imagej=True, metadata={"axes": "TYX"}, truncate=True, byteorder=">"),
    "one header.tif": tiff(truncate=True),
    "one header and one channel.TIF": tiff(FRAMES[..., None], truncate=True),
    "imagej without axes.tif": tiff(imagej=True),
    "times.ome.tif": tiff(ome=True, metadata={"axes": "TYX"}),
    "without axes.ome.tif": tiff(ome=True),
    "windows.tif": tiff(windows(FRAMES)),
    "thumbnail.tif": saved(with_thumbnail),
    "frame by frame.tif": saved(frame_by_frame),
    "pillow.tif": saved(by_pillow),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_save_frames_gives_the_same_result(run, device, name):
    Path(name).write_bytes(FILES[name])
    code, out, err = run("pca", name, *BAND, "-o", "out.npy", "--device", device)
    assert (code, err) == (0, "")
    assert "analysed 5 of 5 windows (8 frames of 10 x 6, uint16)" in out
    assert "frames/s" in out
    assert ("3 frames left over" in out) == ("windows" not in name)
    assert_array_equal(np.load("out.npy"), shoal.pca(windows(FRAMES), 1, 6, device=device).projection, strict=True)


def test_lzw_as_cameras_write_it(run):
    pytest.importorskip("imagecodecs")
    Path("in.tif").write_bytes(tiff(compression="lzw", predictor=True))
    assert run("pca", "in.tif", *BAND, "-o", "out.npy", "--device", "cpu")[0] == 0
    assert_array_equal(np.load("out.npy"), shoal.pca(windows(FRAMES), 1, 6).projection)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float64", ">c8"])
def test_filter_with_settings(run, device, dtype):
    pixels = frames(FRAMES.shape, dtype)
    name = Path("in.holo" if dtype == "uint8" else "in.npy")
    name.write_bytes(holo(pixels) if dtype == "uint8" else saved(np.save, pixels))
    Path("band.json").write_text('{\r\n"end": 7,\r\n"begin": 0}\r\n', encoding="utf-8-sig")
    options = ("--depth", "8", "--settings", "band.json", "--filter", "--center", "--device", device)
    assert run("pca", str(name), *options, "-o", "out.npy")[0] == 0
    expected = shoal.pca_filter(windows(pixels), 0, 7, center=True)
    assert_allclose(np.load("out.npy"), expected, atol=1e-5 * np.abs(pixels).max(), strict=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_settings_as_editors_and_powershell_save_them(run, encoding):
    Path("réglages 1.JSON").write_bytes('{\r\n\t"begin":  1,\r\n\t"end":  6\r\n}\r\n'.encode(encoding))
    assert run("pca", "in.holo", "--depth", "8", "--settings", "réglages 1.JSON", "-o", "out.npy")[0] == 0
    assert np.load("out.npy").shape == (5, 5, 6, 10)


@pytest.mark.parametrize("name", ["網膜.holo", os.fsdecode(b"r\xe9tine.holo")], ids=["no glyphs", "no text"])
@pytest.mark.filterwarnings("error")
def test_the_plot_takes_any_file_name_for_its_title(run, name):
    Path("in.holo").rename(name)
    assert run("pca", name, "--plot", "P.PNG")[::2] == (0, "")
    assert Path("P.PNG").read_bytes().startswith(b"\x89PNG")


def test_without_an_output_only_the_summary_is_printed(run, device):
    code, out, _ = run("pca", "in.holo", "--device", device)
    assert (code, [path.name for path in Path().iterdir()]) == (0, ["in.holo"])
    assert "analysed 1 of 1 windows (32 frames" in out
    assert "11 frames left over" in out


def test_failed_windows_are_listed_and_the_rest_written(run, device):
    pixels = FRAMES.astype("float32")
    pixels[[3, 30], 1, 1] = np.nan
    np.save("in.npy", pixels)
    code, out, _ = run("pca", "in.npy", *BAND, "-o", "out.npy", "--plot", "p.svg", "--device", device)
    assert code == 1
    assert "2 failed at index 0, 3: nonfinite" in out
    assert np.isnan(np.load("out.npy")).mean((1, 2, 3)).tolist() == [1, 0, 0, 1, 0]
    assert "in.npy: window 1" in Path("p.svg").read_text()


@pytest.mark.parametrize("pixels", [FRAMES, 0 * FRAMES, 1j * FRAMES, np.nan * FRAMES], ids=["", "dark", "1j", "nan"])
def test_the_plot_has_the_spectrum_and_the_strongest_images_of_the_band(run, pixels):
    np.save(r"$\cost$.npy", pixels)
    failed = np.isnan(pixels).any()
    assert run("pca", r"$\cost$.npy", *BAND, "--plot", "p.svg")[0] == failed
    picture = Path("p.svg").read_text()
    assert all(words in picture for words in (r"$\cost$.npy", "eigenvalue"))
    assert [f"component {k}" in picture for k in range(8)] == [1 <= k < 6 and not failed for k in range(8)]


BAD_FILES = [
    ("x.holo", b"", "does not begin with HOLO"),
    ("x.holo", holo()[:40], "truncated: the header has 40"),
    ("x.holo", holo()[:-1], "truncated: the header promises 43 frames"),
    ("x.holo", holo(count=2**32 - 1, width=2**32 - 1), "truncated: the header promises"),
    ("x.holo", holo(total=2**40), f"promises {2**40} bytes"),
    ("x.holo", holo(bits=12), "12 bits per pixel"),
    ("x.holo", holo(version=9), "the version is 9"),
    ("x.holo", holo(order=2), "the byte order is 2"),
    ("x.holo", holo(kind=2), "holds moments"),
    ("x.holo", holo(FRAMES[:5]), "it has 5 frames, expected at least one window of 8"),
    ("x.holo", holo(FRAMES[:, :0]), "with pixels"),
    ("x.npy", saved(np.save, FRAMES)[:-1], "not a whole .npy array"),
    ("x.npy", saved(np.save, FRAMES.astype(object)), "Python objects"),
    ("x.npy", saved(np.save, FRAMES.astype("U5")), "has type str"),
    ("x.npy", saved(np.save, FRAMES[0]), "expected (frames, height, width)"),
    ("x.npy", saved(np.save, FRAMES[:36].reshape(3, 12, 6, 10)), "do not divide into windows of 8"),
    ("x.tif", b"text", "not a TIFF"),
    ("x.tif", tiff()[:3000], "truncated"),
    ("x.tif", tiff()[:-100], "truncated"),
    ("x.tif", pages(*FRAMES)[:-1], "truncated"),
    ("x.tif", tiff(truncate=True)[:-1], "truncated"),
    ("x.tif", tiff(imagej=True, metadata={"axes": "TYX"}, truncate=True)[:-1], "truncated"),
    ("x.tif", pages(*FRAMES, FRAMES[0, 1:]), "page 43 is uint16 (5, 10)"),
    ("x.tif", tiff(frames((9, 6, 10, 3), "uint8"), photometric="rgb"), "one number for each pixel"),
    ("x.tif", tiff(FRAMES[:42].reshape(21, 2, 6, 10), imagej=True, metadata={"axes": "TCYX"}), "2 channels"),
    ("x.tif", tiff(FRAMES[:42].reshape(21, 2, 6, 10), ome=True, metadata={"axes": "TCYX"}), "2 channels"),
    ("x.tif", tiff(FRAMES[:42].reshape(14, 3, 6, 10), imagej=True, metadata={"axes": "TZYX"}), "3 slices"),
    ("x.tif", tiff(FRAMES[:36].reshape(3, 12, 6, 10)), "do not divide into windows of 8"),
    ("x.avi", b"", "expected a file name ending in .holo"),
]


@pytest.mark.parametrize(("name", "content", "words"), BAD_FILES, ids=lambda x: x if isinstance(x, str) else "")
def test_a_bad_file_is_refused_before_any_work(run, monkeypatch, name, content, words):
    monkeypatch.delattr(shoal.PcaPlan, "pca")
    Path(name).write_bytes(content)
    Path("out.npy").write_text("older")
    code, out, err = run("pca", name, *BAND, "-o", "out.npy")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"shoal: {name}: ")
    assert words in err
    assert (len(list(Path().iterdir())), Path("out.npy").read_text()) == (3, "older")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--depth", "0"], "the depth is 0"),
        (["--end", "33"], "the band is (0, 33)"),
        (["--settings", "absent.json"], "absent.json: No such file"),
        (["--settings", "in.holo"], "in.holo: "),
        (["--settings", "absent.json", "--begin", "0"], "and so do --begin"),
        (["--settings", "/dev/zero"], "/dev/zero: expected settings of at most"),
        (["-o", "out.npy", "--plot", "x" * 300 + ".png"], "File name too long"),
        (["-o", "in.holo"], "would replace the input"),
        (["-o", "p.png", "--plot", "p.png"], "would replace the output"),
        (["-o", "out.npy", "--plot", "p.txt"], "p.txt: expected the name of a picture"),
        (["-o", "out.npy", "--plot", "absent/p.png"], "absent/p.png: No such file"),
        (["-o", "/dev/full", "--plot", "p.png"], "/dev/full: No space left"),
    ],
)
def test_bad_options_get_one_line_and_leave_nothing(run, options, words):
    code, _, err = run("pca", "in.holo", *options)
    assert (code, err.count("\n"), [path.name for path in Path().iterdir()]) == (2, 1, ["in.holo"])
    assert words in err


@pytest.mark.parametrize("name", ["zeros.holo", "zeros.npy"])
def test_memory_is_the_same_for_a_file_ten_times_longer(device, name):
    def peak(count):
        if name.endswith(".npy"):
            np.lib.format.open_memmap(name, "w+", "uint8", (count, 320, 512))  # Sparse on disk.
        else:
            with Path(name).open("wb") as file:
                file.write(holo(np.empty((0, 320, 512), "uint8"), count=count, total=count * 320 * 512))
                file.truncate(64 + count * 320 * 512)
        return peak_memory(
            f"of {count // 32} windows", "pca", name, "--end", "2", "-o", "/dev/null", "--device", device
        )

    assert peak(6400) < 1.05 * peak(640)
