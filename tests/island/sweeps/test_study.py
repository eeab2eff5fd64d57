import pytest

from examples import predator_study


def test_the_predator_study_shows_what_the_manual_says(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    results = predator_study.study(tmp_path, replicates=2)
    monkeypatch.setattr(predator_study, "study", lambda folder: results)
    monkeypatch.setattr("sys.argv", ["predator_study.py", str(tmp_path)])
    predator_study.main()

    rows = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[2:7]]
    limits, wolves, sheep, tonnes = (
        [float(cell) for cell in column] for column in zip(*rows, strict=True)
    )
    assert limits == predator_study.LIMITS
    assert sheep == sorted(sheep, reverse=True)
    assert tonnes[0] == 0 and max(tonnes[:4]) < 9 and 40 < tonnes[4] < 56
    assert 1300 < wolves[4] < 1600
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
