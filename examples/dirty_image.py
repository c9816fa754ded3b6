"""Predicts the visibilities of three point sources through antenna gains, and plots their dirty images.

A source of flux I at (l, m) has the coherency I exp(-2 pi i (u l + v m)) on a baseline of (u, v) wavelengths. That
phase is one antenna's times the conjugate of the other's, so it goes into E. The inverse gains undo the corruption.
"""

import argparse
import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import shoal

ANTENNAS, TIMES, CHANNELS, PIXELS = 16, 24, 4, 128
PIXEL = 1e-4  # Radians.
SOURCES = ((0, 0, 1.0), (-30, 22, 0.7), (18, -37, 0.5))  # Pixels east and north of the centre, and flux.


def dirty_image(u: NDArray[np.float64], v: NDArray[np.float64], vis: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Of the total intensity, by the direct Fourier sum, which separates into its two directions."""
    offsets = PIXEL * (np.arange(PIXELS) - PIXELS // 2)
    east, north = (np.exp(2j * np.pi * np.outer(offsets, coordinate)) for coordinate in (u, v))
    intensity = np.trace(vis, axis1=-2, axis2=-1).ravel() / 2
    return np.asarray((north * intensity @ east.T).real / intensity.size)


def main() -> int:
    """Returns 0 if the corrected image has each source's flux at its place."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", nargs="?", default="dirty_image.png")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    generator = np.random.default_rng(0)

    # Positions as u + i v, over (time, ant, chan), which turn with the Earth.
    sites = 500 * generator.standard_normal((ANTENNAS, 2)) @ [1, 1j]
    turns = np.exp(1j * np.linspace(0, np.pi, TIMES, endpoint=False))
    uv = np.einsum("t,a,c->tac", turns, sites, np.linspace(1, 1.3, CHANNELS))
    first, second = np.triu_indices(ANTENNAS, 1)
    rows = np.repeat(np.arange(TIMES), first.size), np.tile(first, TIMES), np.tile(second, TIMES)
    baselines = uv[rows[0], rows[1]] - uv[rows[0], rows[2]]

    east, north, flux = np.array(SOURCES).T
    phases = np.exp(-2j * np.pi * PIXEL * (np.multiply.outer(east, uv.real) + np.multiply.outer(north, uv.imag)))
    e = shoal.jones_multiply([phases, np.sqrt(flux)], ["(source,time,ant,chan)", "(source)"], device=options.device)
    e = e.reshape(*phases.shape, 2, 2)

    drift = np.exp(0.8j * generator.standard_normal((TIMES, ANTENNAS, 2)))
    leakage = [1, 0, 0, 1] + 0.05 * generator.standard_normal((ANTENNAS, 4, 2)) @ [1, 1j]
    bandpass = generator.uniform(0.8, 1.2, (ANTENNAS, CHANNELS))
    chain, schemas = [drift, leakage, bandpass], ["(time,ant,corr)", "(ant,corr)", "(ant,chan)"]
    g = shoal.jones_multiply(chain, schemas, squeeze=True, device=options.device).reshape(*uv.shape, 2, 2)
    undo = shoal.jones_multiply(chain[::-1], schemas[::-1], squeeze=True, inverse=range(3)).reshape(g.shape)

    seen = shoal.predict_vis(*rows, dde1_jones=e, dde2_jones=e, die1_jones=g, die2_jones=g, device=options.device)
    corrected = shoal.predict_vis(*rows, die1_jones=undo, base_vis=seen, die2_jones=undo, device=options.device)

    figure = Figure(figsize=(9, 4), layout="constrained")
    images = [dirty_image(baselines.real, baselines.imag, vis) for vis in (seen, corrected)]
    for axes, image, title in zip(figure.subplots(1, 2), images, ("Through the gains", "Corrected"), strict=True):
        figure.colorbar(axes.imshow(image, origin="lower", vmin=-0.1, vmax=1), label="Flux per beam")
        axes.set(title=title, xlabel="Pixels east", ylabel="Pixels north")
    figure.savefig(options.output)
    peaks = np.array([images[1][PIXELS // 2 + y, PIXELS // 2 + x] for x, y, _ in SOURCES])
    print(f"wrote {options.output}; the fluxes {flux} appear as {peaks.round(2)}")
    return 0 if np.allclose(peaks, flux, atol=0.03) else 1


if __name__ == "__main__":
    sys.exit(main())
