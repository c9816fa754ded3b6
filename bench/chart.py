"""Draws every row of `shoal-bench --json FILE` as a bar: Shoal's speed over that of the row's fastest peer.

The README's picture is made by: python bench/chart.py docs/bench-*.json -o docs/speed.svg
"""

import argparse
import itertools
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

FAMILIES = {
    "one": "eigh, one matrix",
    "geigh": "generalized eigh",
    "chol": "cholesky",
    "fields": "solve on fields",
    "potrf": "cholesky, lower",
    "potrf-upper": "cholesky, upper",
    "host-gemm": "matmul, host data",
    "host-sygvd": "gen. eigh, host data",
    "host-lauum": "lauum, in 2 GiB",
    "host-chol": "cholesky, in 2 GiB",
}
LIBRARIES = {
    "syevjBatched": "cuSOLVER",
    "XsyevBatched": "cuSOLVER",
    "potrf": "cuSOLVER",
    "potrf lower": "cuSOLVER, lower",
    "potrf upper": "cuSOLVER, upper",
    "lauum": "cuSOLVER",
    "Dsygvd": "cuSOLVER",
    "getrf+getrs": "cuBLAS",
    "getrf+getri": "cuBLAS",
    "copy, Dgemm": "copies and cuBLAS",
    "graph, f16": "cuBLAS and cuSOLVER",
    "graph, f32": "cuBLAS and cuSOLVER",
}
# These peers do less work than the row, and so are bounds on it.
BOUNDS = {
    "copy": "a plain copy",
    "eigh": "its own eigh",
    "contiguous": "itself on arrays",
    "on the GPU": "itself in core",
}
TYPES = {"float64": "", "float32": ", f32", "complex64": ", c64", "complex128": ", c128", "uint8": ", u8"}

FASTER, SLOWER, BOUNDED, INK, FAINT = "#1f6fb5", "#d9600a", "#8c959f", "#1f2328", "#57606a"
COLUMNS = 3
WIDTH, LINE, TICKS, LABELS = 640, 11, 18, 64  # In points.
HEADING_LINES = 1.5
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "shoal",  # The same figures then give the same file.
}


class Group(NamedTuple):
    """The bars under one heading."""

    is_bound: bool
    on_cpu: bool
    work: str
    peer: str


class Bar(NamedTuple):
    group: Group
    label: str
    speedup: float


def bar_of(row: dict[str, Any]) -> Bar:
    if not row["correct"]:
        raise ValueError(f"{row['id']} in {row['type']} gave wrong answers, so its time counts for nothing")
    on_cpu = row["id"].startswith("cpu-")
    family = re.sub(r"^cpu-|-(\d+|f32|u8|one)$", "", row["id"])
    name = min(row["peers"], key=lambda peer: peer["ns"])["name"]
    peer = (LIBRARIES | BOUNDS).get(name, name)
    if name.startswith("LAPACK"):
        peer = "LAPACK" if on_cpu else "LAPACK, all host cores"
    work = FAMILIES.get(family, family) + (" on the CPU" if on_cpu else "")
    size = f"{row['batch']} \N{MULTIPLICATION SIGN} {row['n']}" if family == "pca" else f"{row['n']:,}"
    return Bar(Group(name in BOUNDS, on_cpu, work, peer), size + TYPES[row["type"]], row["speedup"])


def machines(run: dict[str, Any]) -> list[str]:
    places = {row["id"].startswith("cpu-") for row in run["rows"]}
    cpu = f"CPU rows: {run['instruction_set']}, {run['threads']} thread{'s' * (run['threads'] != 1)}"
    return [cpu if on_cpu else f"{run['gpu']} (CUDA {run['cuda']})" for on_cpu in sorted(places)]


def in_columns(bars: Sequence[Bar]) -> list[list[list[Bar]]]:
    """Whole groups, in the order of the runs but with bounds last, so that the longest column is as short as can be."""
    groups: dict[Group, list[Bar]] = {}
    for bar in sorted(bars, key=lambda bar: bar.group.is_bound):
        groups.setdefault(bar.group, []).append(bar)
    ordered = list(groups.values())
    cuts = itertools.combinations(range(1, len(ordered)), min(COLUMNS, len(ordered)) - 1)
    choices = ([ordered[begin:end] for begin, end in itertools.pairwise((0, *cut, len(ordered)))] for cut in cuts)
    return min(choices, key=lambda columns: max(map(lines_of, columns)))


def lines_of(column: Sequence[Sequence[Bar]]) -> float:
    return sum(HEADING_LINES + len(group) for group in column)


def rounded(speedup: float) -> str:
    return f"{speedup:.{0 if speedup >= 9.95 else 1 if speedup >= 2 else 2}f}"


def draw_column(axes: Axes, column: Sequence[Sequence[Bar]], left: float) -> None:
    """Lines count downwards, and the labels begin at `left`, as a fraction of the axes' width."""
    across: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center_baseline"}
    line = -0.5
    for group in column:
        line += HEADING_LINES
        axes.axhspan(line - 0.55, line + 0.5, left, 1, color="#eef1f4", linewidth=0, clip_on=False, zorder=2)
        axes.text(left + 0.01, line, group[0].group.work, weight="bold", size=8, **across)
        axes.text(0.99, line, f"vs {group[0].group.peer}", ha="right", color=FAINT, size=8, **across)
        for bar in group:
            line += 1
            colour = BOUNDED if bar.group.is_bound else FASTER if bar.speedup > 1 else SLOWER
            axes.barh(line, abs(bar.speedup - 1), 0.72, left=min(bar.speedup, 1), color=colour, zorder=2)
            axes.text(-0.02, line, bar.label, ha="right", **across)
            axes.text(1.12 * max(bar.speedup, 1), line, rounded(bar.speedup), va="center_baseline")


def chart(runs: Sequence[dict[str, Any]]) -> Figure:
    """On white of its own, so that it can be read on a dark page too."""
    bars = [bar_of(row) for run in runs for row in run["rows"]]
    if not bars:
        raise ValueError("there are no rows")
    columns = in_columns(bars)
    lines = max(map(lines_of, columns)) + 0.3
    notes = [machine for run in runs for machine in machines(run)]
    notes.append(
        "Bars are named by n, or for pca by stacks \N{MULTIPLICATION SIGN} frames, and are float64 unless marked."
    )
    top = 26 + LINE * len(notes)
    height = top + LINE * lines + TICKS
    figure = Figure((WIDTH / 72, height / 72), facecolor="white")
    figure.text(8 / WIDTH, 1 - 17 / height, "Speed-up over the fastest peer (log scale)", size=12, weight="bold")
    for number, note in enumerate(notes):
        figure.text(8 / WIDTH, 1 - (31 + LINE * number) / height, note, color=FAINT)
    kinds = {FASTER: "Shoal is faster", SLOWER: "Shoal is slower", BOUNDED: "Against a copy, or itself"}
    patches = [Patch(color=colour, label=label) for colour, label in kinds.items()]
    figure.legend(handles=patches, loc="upper right", frameon=False, labelspacing=0.25, borderpad=0.2, handlelength=1)

    least, most = min(1, *(bar.speedup for bar in bars)), max(1, *(bar.speedup for bar in bars))
    ticks = [10.0**power for power in range(math.ceil(math.log10(least)), math.floor(math.log10(most)) + 1)]
    pitch = (WIDTH - 8) / COLUMNS
    span = pitch - LABELS - 8
    for number, column in enumerate(columns):
        corner = ((8 + LABELS + number * pitch) / WIDTH, TICKS / height)
        axes = figure.add_axes((*corner, span / WIDTH, LINE * lines / height), frame_on=False, xscale="log")
        axes.set(xlim=(least / 1.1, 2 * most * (most / least) ** 0.1), ylim=(lines, 0.5), yticks=[])
        axes.set_xticks(ticks, [f"{tick:g}\N{MULTIPLICATION SIGN}" for tick in ticks])
        axes.minorticks_off()
        axes.tick_params(length=0, colors=FAINT)
        axes.grid(axis="x", color="#d8dee4", linewidth=0.5)
        axes.axvline(1, color=INK, linewidth=0.6, zorder=1.8)
        draw_column(axes, column, -LABELS / span)
    return figure


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN.json")
    parser.add_argument("-o", "--output", required=True, type=Path, help="the picture: .svg or .png")
    options = parser.parse_args(arguments)
    try:
        with matplotlib.rc_context(STYLE):
            figure = chart([json.loads(path.read_text("utf-8")) for path in options.runs])
            figure.savefig(options.output, dpi=200, metadata={"Date": None, "Creator": None})
    except KeyError as error:
        parser.error(f"{error} is missing, expected the JSON of shoal-bench")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
