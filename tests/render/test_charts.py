import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cellsim import Board, ConfigError, Island, IslandConfig, Pattern, render, search, sweep
from cellsim.island import SweepResults, SweepRun
from cellsim.render.charts import save_chart

pytest.importorskip("matplotlib")
pytestmark = pytest.mark.filterwarnings("error")

SMALL = IslandConfig(width=3, height=2, only=["wolf", "rabbit"])
AWKWARD = r"_cost $\nosuch{$"


def history(seed=1, ticks=6, **hooks):
    return Island(SMALL, seed=seed).run(ticks, **hooks)


def sweep_of(*runs):
    return SweepResults([SweepRun(values, 0, 1, history) for values, history in runs], [], 1)


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_each_species_and_plant_has_a_panel_with_its_numbers():
    run = history()
    panels = render.plot(run).axes
    assert [panel.get_title() for panel in panels] == ["wolf", "rabbit", "plant, kg"]
    for panel, values in zip(panels, [*run.population.values(), run.plants["plant"]], strict=True):
        assert np.array_equal(panel.lines[0].get_xydata(), np.column_stack([run.tick, values]))
        assert panel.get_ylim()[0] == 0


def test_a_log_scale_shares_one_panel():
    figure = render.plot(history(), names=["rabbit", "wolf"], log=True)
    assert [panel.get_yscale() for panel in figure.axes] == ["log"]
    assert legend_of(figure) == ["rabbit", "wolf"]


def test_a_species_that_was_never_there_is_shown_only_if_asked_for(meadow):
    run = meadow.run(0)
    assert "duck" not in [panel.get_title() for panel in render.plot(run).axes]
    figure = render.plot(run, names="duck", log=True)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert legend_of(figure) == ["duck"]


@pytest.mark.parametrize("log", [False, True])
def test_names_stay_text(log):
    run = history(before_tick=lambda _: {AWKWARD: 1, "wolf": -2})
    figure = render.plot(run, names=[AWKWARD, "wolf (measure)"], log=log)
    figure.savefig(io.BytesIO())
    assert AWKWARD in (legend_of(figure) if log else figure.axes[0].get_title())


def test_a_sweep_shows_means_and_one_standard_deviation():
    runs = [history(seed) for seed in range(3)]
    results = sweep_of(*(({AWKWARD: [2]}, run) for run in runs), ({AWKWARD: AWKWARD}, history()))
    figure = render.plot(results, names="rabbit")
    figure.savefig(io.BytesIO())
    (panel,) = figure.axes
    rabbits = np.array([run.population["rabbit"] for run in runs])
    mean, spread = rabbits.mean(axis=0), rabbits.std(axis=0, ddof=1)
    assert np.allclose(panel.lines[0].get_ydata(), mean)
    band = panel.collections[0].get_paths()[0].vertices
    last = band[band[:, 0] == 6, 1]
    assert np.allclose([last.min(), last.max()], [mean[-1] - spread[-1], mean[-1] + spread[-1]])
    assert legend_of(figure) == ["[2]", AWKWARD]


def test_a_real_sweep_has_a_line_for_each_combination():
    vary = {"species.wolf.count": [0, 12], "width": [2, 3]}
    with ThreadPoolExecutor(1) as executor:
        results = sweep(SMALL, vary, replicates=2, ticks=2, seed=1, executor=executor)
    figure = render.plot(results)
    assert legend_of(figure) == ["0, 2", "0, 3", "12, 2", "12, 3"]
    assert [line.get_ydata()[0] for line in figure.axes[0].lines] == [0, 0, 12, 12]


def test_a_run_that_stopped_early_counts_only_while_it_lasted():
    short, long = history(1, ticks=2), history(2)
    line = render.plot(sweep_of(({}, short), ({}, long)), names="rabbit").axes[0].lines[0]
    assert line.get_ydata()[2] == (short.population["rabbit"][2] + long.population["rabbit"][2]) / 2
    assert np.array_equal(line.get_ydata()[3:], long.population["rabbit"][3:])


def test_a_long_legend_is_cut_short_and_says_so():
    run = history()
    figure = render.plot(sweep_of(*(({"n": n}, run) for n in range(60))), names="wolf")
    assert len(figure.axes[0].lines) == 60
    assert legend_of(figure)[::23] == ["0", "59"]
    assert "24 of 60" in figure.legends[0].get_title().get_text()


def test_a_figure_can_be_pickled():
    assert len(pickle.loads(pickle.dumps(render.plot(history()))).axes) == 3


def test_bad_arguments(tmp_path):
    with pytest.raises(ConfigError, match="did you mean 'rabbit'"):
        render.plot(history(), names=["rabit"])
    with pytest.raises(ConfigError, match="nothing to plot"):
        render.plot(history(), names=[])
    with pytest.raises(ConfigError, match="not Board"):
        render.plot(Board(3))
    with pytest.raises(ConfigError, match="no finished runs"):
        render.plot(sweep_of())
    with pytest.raises(ConfigError, match=r"\.png, \.svg"):
        save_chart(history(), tmp_path / "chart.doc")


def test_the_food_web_has_an_arrow_up_from_each_prey_to_its_killer():
    run = Island(IslandConfig(width=4, height=4), seed=1).run(10)
    figure = render.plot(run, kind="web")
    figure.savefig(io.BytesIO())
    (panel,) = figure.axes
    assert {arrow.get_label() for arrow in panel.patches} == {
        f"{prey} to {killer}: {deaths.sum():,}"
        for prey, causes in run.causes.items()
        for killer, deaths in causes.items()
        if killer in run.population
    }
    height = {text.get_text(): text.get_position()[1] for text in panel.texts}
    assert height["caterpillar"] < height["mouse"] < height["fox"]
    assert height["deer"] < height["wolf"]


def test_the_causes_of_death_are_stacked_up_to_all_the_deaths():
    run = history(ticks=20)
    figure = render.plot(run, kind="causes", names="rabbit")
    bands = {band.get_label(): band.get_data() for band in figure.axes[0].patches}
    assert legend_of(figure) == list(bands) == list(run.causes["rabbit"])
    assert np.array_equal(bands["wolf"].values - bands["wolf"].baseline, run.eaten["rabbit"][1:])
    assert np.array_equal([*bands.values()][-1].values, sum(run.causes["rabbit"].values())[1:])


@pytest.mark.parametrize("kind", ["web", "causes"])
def test_a_run_with_no_deaths_still_draws(meadow, kind):
    assert render.plot(meadow.run(0), kind=kind)._repr_png_().startswith(b"\x89PNG")


def test_an_islands_layers_get_their_scales(meadow):
    figure = render.plot(meadow, names=["caterpillar", "terrain"])
    figure.savefig(io.BytesIO())
    amounts, scale, terrain = figure.axes
    assert (amounts.get_title(), scale.get_ylim()) == ("caterpillar", (0, 500))
    assert [text.get_text() for text in terrain.get_legend().get_texts()] == ["land", "river"]
    assert len(render.plot(meadow).axes[0].get_legend().get_texts()) == 3


def test_a_census_is_a_sheet_of_objects():
    counts = Pattern.named("r-pentomino").census()
    panels = render.plot(counts).axes
    assert [panel.get_title() for panel in panels[:2]] == ["block\n8", "glider\n6"]
    assert len(panels) == len(counts)
    census = search(20, root="k_a", threads=1)
    (panel,) = render.plot(census, names="beehive").axes
    assert panel.get_title() == f"beehive\n{census.counts['xs6_696']}"
    with pytest.raises(ConfigError, match="did you mean 'beehive'"):
        render.plot(census, names="beehiv")


def test_options_that_do_not_apply(meadow):
    with pytest.raises(ConfigError, match="did you mean 'causes'"):
        render.plot(history(), kind="cause")
    with pytest.raises(ConfigError, match="draws one History"):
        render.plot(meadow, kind="web")
    with pytest.raises(ConfigError, match="only curves"):
        render.plot(history(), kind="web", log=True)


def test_measures_that_share_a_panel_differ_in_colour():
    run = history(measure=lambda island: {"a": 1, "b": 2})
    lines = render.plot(run, log=True).axes[0].lines
    assert len({line.get_color() for line in lines}) == len(lines) == 5


def test_chosen_settings_are_labelled_by_key_and_not_by_order():
    run = history()
    chosen = [{}, {"a": 1, "b": 2}, {"b": 1, "a": 2}, {"b": 2, "a": 1}, {"b": 3}]
    figure = render.plot(sweep_of(*((values, run) for values in chosen)))
    assert figure.legends[0].get_title().get_text() == "a,\nb"
    assert legend_of(figure) == ["(config), (config)", "1, 2", "2, 1", "(config), 3"]
