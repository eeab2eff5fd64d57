import json

from cellsim import search
from cellsim.cli import main


def test_the_table_gives_a_seed_for_what_is_rare(capsys):
    assert main(["search", "--soups", "300", "--root", "k_cellsim"]) == 0
    census = search(300, "k_cellsim")
    rows = {words[-1]: words for words in map(str.split, capsys.readouterr().out.splitlines()[4:])}
    assert list(rows) == list(census.counts)
    blocks = census.counts["xs4_33"]
    assert rows["xs4_33"][:-1] == ["block", f"{blocks:,}", f"{blocks / census.counts.total():.3%}"]
    rarest = list(census.counts)[-1]
    assert rows[rarest][-2] == census.samples[rarest][0]


def test_json_and_going_on(capsys, tmp_path):
    options = ["--rule", "HighLife", "--symmetry", "C2_4", "--out", str(tmp_path), "--json"]
    assert main(["search", "--soups", "10", "--root", "k_", *options]) == 0
    capsys.readouterr()
    assert main(["search", "--soups", "30", *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    census = search(30, "k_", rule="HighLife", symmetry="C2_4")
    assert (printed["soups"], printed["root"], printed["rule"]) == (30, "k_", "B36/S23")
    assert (printed["counts"], printed["samples"]) == (census.counts, census.samples)


def test_bad_input(capsys):
    assert main(["search", "--soups", "5", "--rule", "B0/S"]) == 2
    assert "B0" in capsys.readouterr().err
