import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cellsim import Board, Pattern, Plane
from cellsim.cli import main, watch_life

TICKER = Path("/usr/share/golly/Patterns/Life/Guns/golly-ticker.rle")


@pytest.fixture
def life(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        assert main(["life", *line.split(), "--json"]) == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        return json.loads(printed.out)

    return run


@pytest.mark.skipif(not TICKER.exists(), reason="needs Debian's golly package")
def test_the_golly_ticker(life):
    assert life(f"{TICKER} --size 4096x4096 --edges wrap --steps 1000")["population"] == 5146


def test_the_summary(capsys):
    assert main(["life", "glider", "--size", "10x7", "--edges", "wrap", "--settle"]) == 0
    assert capsys.readouterr().out == (
        "B3/S23 on a board of 10x7 (edges wrap)\n"
        "generation 0: population 5, a cycle of period 280\n"
    )


def test_the_plane_is_used_without_a_size(life):
    facts = life("r-pentomino --settle")
    assert (facts["generation"], facts["population"], facts["outcome"]) == (1103, 116, "settled")


@pytest.mark.parametrize(
    ("steps", "count"),
    [("2^40", 2**40), ("2**70", 2**70), ("1e30", 10**30), ("2.5E3", 2500), ("1,000", 1000)],
)
def test_step_counts(life, steps, count):
    facts = life(f"glider --steps {steps}")
    assert (facts["generation"], facts["bounds"][0]) == (count, count // 4)


def test_a_random_board_is_the_librarys(life):
    facts = life("random --rule HighLife:K30*,20 --density 0.3 --steps 9 --out end.rle")
    board = Board.random((20, 30), density=0.3, seed=facts["seed"], rule="B36/S23", edges="K30*,20")
    board.step(9)
    assert Board.from_pattern(Pattern.load("end.rle")) == board
    assert (facts["width"], facts["height"], facts["population"]) == (30, 20, board.population)


@pytest.mark.parametrize("suffix", ["rle", "mc"])
def test_a_files_grid_name_and_generation_are_kept(life, suffix):
    start = Pattern.named("glider").replace(grid="T8,8", comments=["mine"], generation=3)
    start.save(f"in.{suffix}")
    assert life(f"in.{suffix} --steps 32 --out out.rle.gz")["generation"] == 35
    end = Pattern.load("out.rle.gz")
    assert (end, end.name, end.comments) == (start, "glider", ("mine",))


def test_ctrl_c_in_the_replay_of_a_settled_run_keeps_its_outcome(capsys, monkeypatch):
    def interrupted(world, steps, *, threads, title):
        assert (world.generation, steps, threads) == (0, 130, 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(watch_life, "watch_life", interrupted)
    assert main(["life", "diehard", "--size=48", "--settle", "--watch", "--threads=1"]) == 130
    assert capsys.readouterr().out.endswith("generation 130: population 0, extinct\n")


def test_a_macrocell_file_is_never_listed(life):
    population = life("gosper-gun --steps 1e20 --out far.mc")["population"]
    assert life("far.mc --steps 0 --out copy.mc")["population"] == population > 10**19
    assert Plane.load("copy.mc").generation == 10**20


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("glidr", "did you mean 'glider'"),
        ("missing.rle", "missing.rle: No such file"),
        (".", "directory"),
        ("glider --rule B9/S2", "9"),
        ("glider --rule B0/S2", "--size"),
        ("glider --size 0x4", "1 or more"),
        ("gosper-gun --size 20x20", "at least 36x9"),
        ("glider --size 9999999x9999999", "memory"),
        ("glider --edges wrap", "--size"),
        ("glider --size 9 --edges warp", "did you mean 'wrap'"),
        ("glider --edges wrap --rule Life:T9", "drop one"),
        ("glider --steps -1", "whole number"),
        ("glider --steps 1.5", "whole number"),
        ("glider --steps 9^9999", "whole number"),
        ("glider --seed 1", "random"),
        ("glider --threads 0", "--threads"),
        ("random --density 50", "0.5"),
        ("glider --size 20x10 --edges T10,20", "this one is 20 wide and 10 high"),
        ("random --rule /2/3 --steps 1e30 --out end.cells", "3 states"),
        ("random --rule /2/3 --out end.lif.gz", "3 states"),
        ("random --steps 1e30 --out end.doc", ".png"),
        ("random --steps 1e30 --out nowhere/end.rle", "nowhere"),
    ],
)
def test_bad_input(capsys, line, words):
    try:
        status = main(["life", *line.split()])
    except SystemExit as refusal:
        status = refusal.code
    printed = capsys.readouterr()
    assert (status, printed.out) == (2, "")
    assert words in printed.err
    assert len(printed.err.splitlines()) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_and_ctrl_c_keeps_its_result(tmp_path):
    screen, terminal = os.openpty()
    line = f"-m cellsim life random --seed 1 --steps 1e30 --json --out {tmp_path}/end.rle"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"stepping" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        facts = json.loads(process.communicate()[0])
    os.close(screen)
    assert process.returncode == 130
    end = Pattern.load(tmp_path / "end.rle")
    assert (end.generation, end.population) == (facts["generation"], facts["population"])
    assert end.generation > 0
