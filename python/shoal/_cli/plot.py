"""A picture of one window's principal components."""

import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from numpy.typing import NDArray

from shoal._cli.errors import CommandError

IMAGES = 6


def format_of(path: Path) -> str:
    """The picture format that the name asks for."""
    name, known = path.suffix.lower().removeprefix(".") or "png", FigureCanvasBase.get_supported_filetypes()
    if name not in known:
        raise CommandError(f"{path}: expected the name of a picture, such as .png, .pdf or .svg")
    return name


def draw(
    file: IO[bytes], file_format: str, title: str, spectrum: NDArray[Any], band: tuple[int, int], images: NDArray[Any]
) -> None:
    """`images` are the last components of the band. The strongest is shown first."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    grid = figure.add_gridspec(2, 1 + IMAGES // 2, width_ratios=(1.3, *[1] * (IMAGES // 2)))
    axes = figure.add_subplot(grid[:, 0])
    axes.axvspan(band[0] - 0.5, band[1] - 0.5, color="0.9", label="band")
    axes.plot(np.flatnonzero(spectrum > 0), spectrum[spectrum > 0], ".-")
    axes.set(xlabel="component", ylabel="eigenvalue", yscale="log" if spectrum[-1] > 0 else "linear")
    axes.legend(loc="upper left")
    for place, image in enumerate(images[::-1]):
        shown = np.abs(image) if np.iscomplexobj(image) else image
        low, high = np.percentile(shown, (0.5, 99.5))
        row, column = divmod(place, IMAGES // 2)
        axes = figure.add_subplot(grid[row, 1 + column], xticks=[], yticks=[], title=f"component {band[1] - 1 - place}")
        axes.imshow(shown, cmap="gray", vmin=low, vmax=high)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The title has the file's name, in any script.
        figure.savefig(file, format=file_format)
