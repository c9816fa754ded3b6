"""Find the principal components of a recording, in windows of frames."""

import argparse
import contextlib
import itertools
import json
import logging
import math
import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import shoal
from shoal import _core
from shoal._cli import devices
from shoal._cli.errors import CommandError, about
from shoal._cli.failures import Failures
from shoal._cli.recordings import Recording, open_recording
from shoal._cli.writing import publishing, refuse_replacing, whole_file, write_header, write_rows
from shoal._frames import checked_band, pixel_type, projection_type

_CHUNK_BYTES = 32 << 20
_SETTINGS_BYTES = 1 << 20
_USUAL_DEPTH = 32


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's options."""
    add = parser.add_argument
    add("input", type=Path, help=".holo, .npy or TIFF")
    add("-o", "--output", type=Path, metavar="OUT.npy", help="write an array (windows, components or frames, H, W)")
    add(
        "--depth",
        type=int,
        help=f"frames in a window (default: {_USUAL_DEPTH}, or the F of an array (windows, F, H, W))",
    )
    add("--begin", type=int, help="the first component to keep, counted from the weakest (default: 0)")
    add("--end", type=int, help="one beyond the last (default: the depth)")
    add("--settings", type=Path, metavar="S.json", help='in place of those two: {"begin": 0, "end": 30}')
    add("--filter", action="store_true", help="write the frames, rebuilt from that band")
    add("--center", action="store_true", help="first subtract each frame's own mean")
    add("--plot", type=Path, metavar="P.png", help="draw the first window's spectrum and the band's strongest images")
    devices.add_option(parser)
    parser.set_defaults(run=_run)


def _depth(options: argparse.Namespace, shape: tuple[int, ...]) -> int:
    depth: int = options.depth if options.depth is not None else shape[-3] if len(shape) > 3 else _USUAL_DEPTH
    if depth < 1:
        raise CommandError(f"the depth is {depth}, expected at least 1")
    if (count := math.prod(shape[:-2])) < depth:
        raise CommandError(f"{options.input}: it has {count} frames, expected at least one window of {depth}")
    if math.prod(shape[:-3]) > 1 and shape[-3] % depth != 0:
        raise CommandError(f"{options.input}: its stacks of {shape[-3]} frames do not divide into windows of {depth}")
    return depth


def _band(options: argparse.Namespace, depth: int) -> tuple[int, int]:
    if options.settings is None:
        return checked_band(options.begin or 0, depth if options.end is None else options.end, depth)
    if options.begin is not None or options.end is not None:
        raise CommandError(f"{options.settings}: --settings gives the band, and so do --begin or --end")
    with about(options.settings), options.settings.open("rb") as file:
        if len(content := file.read(_SETTINGS_BYTES + 1)) > _SETTINGS_BYTES:
            raise ValueError(f"expected settings of at most {_SETTINGS_BYTES} bytes")
        return checked_band(*_core.band_from_json(content.decode(json.detect_encoding(content), "replace")), depth)


def _chunks(
    path: Path, recording: Recording, windows: int, buffers: NDArray[Any]
) -> Generator[NDArray[Any], None, None]:
    """Gives the windows in one of two buffers, while the next ones are read into the other."""
    step, depth = buffers.shape[1:3]

    def read(first: int) -> NDArray[Any]:
        chunk: NDArray[Any] = buffers[first // step % 2, : windows - first]
        with about(path):
            recording.read(first * depth, chunk.reshape(-1, *chunk.shape[-2:]))
        return chunk

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, 0)
        for first in range(step, windows, step):
            chunk = coming.result()
            coming = reader.submit(read, first)
            yield chunk
        yield coming.result()


Analyse = Callable[[NDArray[Any]], NDArray[np.int32]]


@contextlib.contextmanager
def _writing(
    options: argparse.Namespace, plan: shoal.PcaPlan, windows: int, buffers: NDArray[Any]
) -> Iterator[Analyse]:
    """Gives a function that computes a chunk into one of two buffers, while the other is being written."""
    turns = itertools.cycle(buffers)
    written: Future[None] | None = None

    def analyse(chunk: NDArray[Any]) -> Any:
        nonlocal written
        out = next(turns)[: len(chunk)]
        with about(options.input):
            if options.filter:
                _, status = plan.filter(chunk, out=out, return_status=True)
            else:
                _, status = plan.pca(chunk, out=(out, None, None), return_status=True)
        if written is not None:
            written.result()
        written = writer.submit(write_rows, file, out)
        return status

    with whole_file(options.output) as file, ThreadPoolExecutor(1) as writer:
        write_header(file, ((windows, *buffers.shape[2:]), buffers.dtype))
        yield analyse
        if written is not None:
            written.result()


@contextlib.contextmanager
def _plotting(options: argparse.Namespace, band: tuple[int, int]) -> Iterator[Callable[[int, NDArray[Any]], None]]:
    """Gives a function that takes the window to draw. Without one, the picture has an empty spectrum."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # It works without its caches, but says so at length.
    from shoal._cli import plot  # Slow to import.

    file_format = plot.format_of(options.plot)
    title, spectrum, images = "no window could be analysed", np.zeros(1), np.zeros(0)

    def take(number: int, window: NDArray[Any]) -> None:
        nonlocal title, spectrum, images
        with about(options.input):
            result = shoal.pca(window, 0, len(window), center=options.center, device=options.device)
        title, spectrum = f"window {number}", result.eigenvalues
        images = result.projection[band[0] : band[1]][-plot.IMAGES :].copy()

    with whole_file(options.plot) as file:
        yield take
        name = os.fsencode(options.input.name).decode(errors="replace")  # A file's name need not be text.
        plot.draw(file, file_format, f"{name}: {title}", spectrum, band, images)


def _run(options: argparse.Namespace) -> int:
    options.device = devices.settle(options.device)
    with contextlib.ExitStack() as resources:
        recording = resources.enter_context(open_recording(options.input))
        depth = _depth(options, recording.shape)
        begin, end = band = _band(options, depth)
        for target in (options.output, options.plot):
            refuse_replacing(target, [path for path in (options.input, options.settings) if path])
        if options.plot and options.output and options.plot.resolve() == options.output.resolve():
            raise CommandError(f"{options.plot}: the picture would replace the output")

        height, width = recording.shape[-2:]
        windows, left_over = divmod(math.prod(recording.shape[:-2]), depth)
        with about(options.input):
            pixel_type(recording.dtype.name)
            out_type = np.dtype(projection_type(recording.dtype.name))
            out_depth = 0 if options.output is None else depth if options.filter else end - begin
            # A window also has a Gram matrix and eigenvectors, which outweigh small frames.
            window_bytes = height * width * (depth * recording.dtype.itemsize + out_depth * out_type.itemsize)
            step = min(max(1, _CHUNK_BYTES // (window_bytes + 32 * depth**2)), windows)
            inputs = devices.buffer(options.device, (2, step, depth, height, width), recording.dtype)
            outputs = devices.buffer(options.device, (2, step, out_depth, height, width), out_type)
            plan = shoal.PcaPlan(inputs[0], *band, center=options.center, device=options.device)

        def find_components(chunk: NDArray[Any]) -> Any:
            with about(options.input):
                return plan.components(chunk, return_status=True)[1]

        resources.enter_context(publishing())
        draw = resources.enter_context(_plotting(options, band)) if options.plot else None
        analyse = (
            resources.enter_context(_writing(options, plan, windows, outputs)) if options.output else find_components
        )
        progress = resources.enter_context(
            tqdm(total=windows * depth, unit=" frames", unit_scale=True, leave=False, disable=None)
        )
        failures, started, first = Failures((windows,)), time.perf_counter(), 0
        for chunk in resources.enter_context(contextlib.closing(_chunks(options.input, recording, windows, inputs))):
            status = analyse(chunk)
            failures.add(first, status)
            if draw is not None and not status.all():
                draw(first + int(status.argmin()), chunk[status.argmin()])
                draw = None
            first += len(chunk)
            progress.update(len(chunk) * depth)

    seconds = time.perf_counter() - started
    print(
        f"analysed {windows - failures.total} of {windows} windows ({depth} frames of {width} x {height}, "
        f"{recording.dtype}) on {options.device} in {seconds:.3f} s: {windows * depth / seconds:.0f} frames/s"
    )
    if left_over:
        print(f"{left_over} {'frame' if left_over == 1 else 'frames'} left over after the last whole window")
    for line in failures.lines():
        print(line)
    return 1 if failures.total else 0
