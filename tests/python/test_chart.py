"""bench/chart.py, and the picture that it makes for the README."""

import json
import runpy
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from manual import ROOT
from matplotlib.colors import to_hex

script = SimpleNamespace(**runpy.run_path(str(ROOT / "bench" / "chart.py")))
SOURCES = sorted((ROOT / "docs").glob("bench-*.json"))


def row(name, n, peers, dtype="float64", correct=True):
    """Shoal takes one nanosecond."""
    timings = [{"name": peer, "ns": time} for peer, time in peers.items()]
    fields = {"type": dtype, "n": n, "batch": 8, "speedup": min(peers.values()), "correct": correct}
    return {"id": name, **fields, "peers": timings}


def run_of(*rows):
    return {"gpu": "Some card", "cuda": "13.0", "instruction_set": "avx2", "threads": 2, "rows": rows}


def texts(picture):
    return [text.text for text in ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text")]


def bars(figure):
    """The two ends and the colour of each."""
    found = [bar for axes in figure.axes for container in axes.containers for bar in container]
    return [(bar.get_x(), bar.get_x() + bar.get_width(), to_hex(bar.get_facecolor())) for bar in found]


def test_bars_run_from_one_on_one_log_scale_and_losses_stand_out():
    win, loss = row("eigh-3", 3, {"XsyevBatched": 300, "syevjBatched": 200}), row("chol-8", 8, {"potrf": 0.5})
    figure = script.chart([run_of(row("matmul-3", 3, {"copy": 0.75}), win, loss)])
    assert bars(figure) == [(1, 200, script.FASTER), (0.5, 1, script.SLOWER), (0.75, 1, script.BOUNDED)]
    ((scale, (least, most)),) = {(axes.get_xscale(), axes.get_xlim()) for axes in figure.axes}
    assert scale == "log"
    assert least < 0.5 < 200 < most
    assert figure.get_facecolor() == (1, 1, 1, 1)


def test_it_names_the_machines_the_fastest_peers_and_the_types(tmp_path):
    on_gpu = run_of(row("solve-3", 3, {"getrf+getrs": 31.2}, "float32"), row("inv-3", 3, {"a new peer": 1.024}))
    on_cpu = run_of(row("cpu-eigh-8", 8, {"LAPACK evd": 9, "Eigen": 7.54}))
    for name, run in {"gpu": on_gpu, "cpu": on_cpu}.items():
        (tmp_path / name).write_text(json.dumps(run))
    script.main([str(tmp_path / "gpu"), str(tmp_path / "cpu"), "-o", str(tmp_path / "out.svg")])
    written = "|".join(texts(tmp_path / "out.svg"))
    assert "Some card (CUDA 13.0)|CPU rows: avx2, 2 threads" in written
    assert "solve|vs cuBLAS|3, f32|31|" in written
    assert "inv|vs a new peer|3|1.02|" in written
    assert "eigh on the CPU|vs Eigen|8|7.5|" in written


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (run_of(row("eigh-3", 3, {"syevjBatched": 200}, correct=False)), "eigh-3 in float64 gave wrong answers"),
        (run_of(), "there are no rows"),
        ({}, "'rows' is missing"),
    ],
)
def test_it_draws_nothing_from_a_wrong_or_empty_run(content, words, tmp_path, capsys):
    (tmp_path / "run").write_text(json.dumps(content))
    with pytest.raises(SystemExit, match="2"):
        script.main([str(tmp_path / "run"), "-o", str(tmp_path / "out.svg")])
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out.svg").exists()


def test_the_readme_shows_every_row_of_the_recorded_runs(tmp_path):
    runs = [json.loads(source.read_text("utf-8")) for source in SOURCES]
    drawn = sorted(left * right for left, right, _ in bars(script.chart(runs)))  # One end is 1.
    assert drawn == pytest.approx(sorted(row["speedup"] for run in runs for row in run["rows"]))
    script.main([*map(str, SOURCES), "-o", str(tmp_path / "speed.svg")])
    assert texts(ROOT / "docs" / "speed.svg") == texts(tmp_path / "speed.svg"), script.__doc__
