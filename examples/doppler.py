"""Power Doppler on a simulated recording of a retina: vessels appear once the clutter is removed.

Tissue is bright and moves as a whole, so it fills only the strongest few components of each window. Blood gives a
fluctuation of a few counts that is new in every frame, and so spreads over all the others.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, gaussian_filter

import shoal

WINDOWS, DEPTH, HEIGHT, WIDTH = 4, 32, 200, 320
CLUTTER = 4


def grow_vessels(generator: np.random.Generator) -> NDArray[np.bool_]:
    """Trees that branch out from one point. Places are complex numbers, x + iy."""
    centres = np.zeros((4, HEIGHT, WIDTH), bool)  # Of the branches of each generation.
    branches = [(0.3 * WIDTH + 0.5j * HEIGHT, angle, 0) for angle in (0.1, 0.9, 2.2, -0.8, -2.3)]
    while branches:
        start, angle, generation = branches.pop()
        angles = angle + generator.normal(0, 0.05, 75 - 10 * generation).cumsum()
        path = start + np.exp(1j * angles).cumsum()
        seen = path[(path.real >= 0) & (path.real < WIDTH) & (path.imag >= 0) & (path.imag < HEIGHT)]
        centres[generation, seen.imag.astype(int), seen.real.astype(int)] = True
        if generation + 1 < len(centres):
            branches += [(path[-1], angles[-1] + turn, generation + 1) for turn in (-0.5, 0.4)]
    near = [distance_transform_edt(~line) < 3.5 - 0.7 * k for k, line in enumerate(centres)]
    return np.asarray(np.any(near, axis=0))


def record(generator: np.random.Generator, vessels: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """`[windows, frames, H, W]` of speckle that trembles by a fraction of a pixel, with blood and sensor noise."""
    speckle = gaussian_filter(generator.normal(size=vessels.shape), 1.2)
    tissue = 128 + 25 * speckle / speckle.std()
    time = np.arange(WINDOWS * DEPTH).reshape(WINDOWS, DEPTH, 1, 1)
    down, across = np.gradient(tissue)
    moved = tissue + 0.9 * np.sin(0.21 * time) * down + 0.7 * np.cos(0.34 * time) * across
    counts = moved * (1 + 0.02 * np.sin(0.5 * time)) + generator.normal(size=moved.shape) * np.where(vessels, 2, 1)
    frames: NDArray[np.uint8] = np.rint(counts).clip(0, 255).astype(np.uint8)
    return frames


def contrast(power: NDArray[Any], vessels: NDArray[np.bool_]) -> float:
    """How far the vessels stand out, in standard deviations of the background."""
    return float((power[vessels].mean() - power[~vessels].mean()) / power[~vessels].std())


def draw(path: Path, images: dict[str, NDArray[Any]]) -> None:
    """Side by side, under their names."""
    figure = Figure(figsize=(10, 2.4), dpi=90, layout="constrained")
    for axes, (title, image) in zip(figure.subplots(1, len(images)), images.items(), strict=True):
        axes.imshow(image, cmap="gray", vmax=np.percentile(image, 99))
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path)


def main() -> int:
    """Returns 0 if the filter brings out vessels that were hidden."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="cpu (default) or cuda")
    parser.add_argument("--picture", type=Path, default="doppler.png")
    options = parser.parse_args()
    generator = np.random.default_rng(0)
    vessels = grow_vessels(generator)
    frames = record(generator, vessels)

    blood = shoal.pca_filter(frames, 0, DEPTH - CLUTTER, device=options.device)

    before, after = frames.var(1).mean(0), np.square(blood).mean((0, 1))
    titles = ("One frame", "Variance over time", f"Power without the strongest {CLUTTER}")
    draw(options.picture, dict(zip(titles, (frames[0, 0], before, after), strict=True)))
    hidden, shown = contrast(before, vessels), contrast(after, vessels)
    print(f"vessels stand out by {hidden:.1f} standard deviations before the filter, and {shown:.1f} after it")
    print("the picture is in", options.picture)
    return 0 if hidden < 1 and shown > 5 else 1


if __name__ == "__main__":
    sys.exit(main())
