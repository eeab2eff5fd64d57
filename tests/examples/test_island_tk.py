import gc
import importlib
import threading
from pathlib import Path

import pytest

from cellsim import Island, IslandConfig, render
from cellsim.cli.settings import Scenario
from cellsim.cli.window_island import sliders_of
from cellsim.island.species import Wolf

MODELS = Path(__file__).parents[2] / "examples" / "models"
SMALL = IslandConfig(width=10, height=5)


@pytest.fixture
def demo(user):
    return importlib.import_module("examples.island_tk")


@pytest.fixture
def show(user, demo):
    # Earlier windows must go now, and not on the threads that this one starts.
    gc.collect()
    windows = []

    def show(config):
        windows.append(window := demo.IslandWindow(user.root, "mine", Scenario(config), 1))
        user.wait(lambda: window.viewer.sight)
        return window

    yield show
    for window in windows:
        window.close()


def tick(window):
    return int(window.status.get().split()[1])


def test_step_start_pause_and_speed(user, show):
    window = show(SMALL)
    user.click(window.buttons["Step"])
    user.press(window.map, "n")
    user.wait(lambda: tick(window) == 2)
    window.speed_scale.set(50)
    user.wait(lambda: window.viewer.clock.tick_seconds == 1 / 50)
    user.click(window.buttons["Start"])
    user.wait(lambda: tick(window) > 5 and window.buttons["Start"]["text"] == "Pause")
    user.press(window.map, "space")
    user.wait(
        lambda: (
            window.buttons["Start"]["text"] == "Start"
            and not window.viewer.is_stale(window.question())
        )
    )
    assert (window.viewer.clock.running, tick(window)) == (False, window.viewer.island.tick)

    curves = window.chart.find_withtag("curve")
    assert [len(window.chart.coords(curve)) for curve in curves] == [2 * (tick(window) + 1)] * 16
    assert window.viewer.clock.history.population["wolf"].tolist() == (
        Island(SMALL, seed=1).run(tick(window)).population["wolf"].tolist()
    )


def test_a_click_shows_who_lives_there(user, show):
    window = show(SMALL)
    side = window.photo.width() / 10
    user.click(window.map, (int(7.5 * side), int(3.5 * side)))
    user.wait(lambda: "row 3, column 7: land" in window.where.get())
    for name, count in window.viewer.island.counts().items():
        here = window.viewer.island[3, 7].count(name)
        assert window.table.set(name) == {"island": f"{count:,}", "here": f"{here:,}"}


def test_any_species_or_plant_can_be_mapped(user, show):
    window = show(SMALL)
    assert window.layer_box["values"][1:] == (*SMALL.species, "plant", "terrain", "leaders")
    for name in ("rabbit", "plant"):
        x, y, _, _ = window.table.bbox(name)
        user.click(window.table, (x + 40, y + 5))
        user.wait(lambda name=name: window.viewer.sight.question.layer == name)
        expected = render.pixels(window.viewer.island, size=10, layer=name)[0].tolist()
        side = window.photo.width() // 10
        assert [list(window.photo.get(col * side + 5, 5)) for col in range(10)] == expected


def test_the_window_answers_in_the_middle_of_a_tick(user, show):
    begun, may_end = threading.Event(), threading.Event()

    class SlowWolf(Wolf):
        def live(self, here):
            begun.set()
            if not may_end.wait(20):
                raise TimeoutError("the window waited for the tick")

    window = show(SMALL.with_species(SlowWolf))
    user.click(window.buttons["Start"])
    user.wait(begun.is_set)
    user.click(window.map, (5, 5))
    user.click(window.buttons["Step"])
    frames = set()
    user.wait(lambda: frames.add(window.timer) or len(frames) > 3)
    assert tick(window) == 0
    may_end.set()
    user.wait(lambda: tick(window) >= 1 and "row 0, column 0" in window.where.get())


def test_it_says_when_the_run_has_ended(user, show):
    window = show(SMALL.updated({"only": ["wolf"], "species.wolf.endurance": 2}))
    user.click(window.buttons["Start"])
    user.wait(lambda: "Ended" in window.status.get())
    assert window.status.get().endswith("0 animals   Ended: all-dead")
    assert window.buttons["Start"].instate(["disabled"])
    user.click(window.buttons["Reset"])
    user.wait(lambda: tick(window) == 0 and window.buttons["Start"].instate(["!disabled"]))


def test_a_bad_argument_gets_one_message(demo, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["island_tk.py", "rivers"])
    with pytest.raises(SystemExit, match="2"):
        demo.main()
    assert "did you mean 'river'" in capsys.readouterr().err


def choose(box, value):
    box.focus_force()
    box.set(value)
    box.event_generate("<<ComboboxSelected>>")


def test_the_keys_work_after_a_species_is_picked(user, show):
    window = show(SMALL)
    user.press(window.map, "n")
    x, y, _, _ = window.table.bbox("rabbit")
    user.click(window.table, (x + 40, y + 5))
    user.root.focus_get().event_generate("<Key-n>")
    user.wait(lambda: tick(window) == 2)
    choose(window.layer_box, "wolf")
    user.wait(lambda: window.high["text"] == str(window.viewer.island.grid("wolf").max()))
    user.root.focus_get().event_generate("<space>")
    user.wait(lambda: tick(window) > 3)


def test_sliders_act_on_the_run_and_outlast_a_reset(user, show, tmp_path):
    config = SMALL.updated({"params": {"rate": 0.123456, "many": 3, "list": [1, 2]}})
    window = show(config)
    assert list(window.sliders) == ["params.rate", "params.many", "plants.plant.growth"]
    changes = {"params.many": 7, "plants.plant.growth": 0}
    user.press(window.map, "n")
    for key, value in changes.items():
        window.sliders[key].set(value)
    user.wait(lambda: window.viewer.island.config == config.updated(changes))
    assert type(window.viewer.island.config.params["many"]) is int

    user.click(window.buttons["Reset"])
    for _ in range(3):
        user.press(window.map, "n")
    user.wait(lambda: tick(window) == 3)
    user.will_answer(("file", tmp_path / "saved"))
    user.click(window.buttons["Save history..."])
    Island(config.updated(changes), seed=1).run(3).to_csv(tmp_path / "expected.csv")
    assert (tmp_path / "saved.csv").read_text("utf-8") == (tmp_path / "expected.csv").read_text(
        "utf-8"
    )


def test_growth_has_a_slider_wherever_it_has_an_effect():
    river = IslandConfig.preset("river")
    keys = [slider.key for slider in sliders_of(river)]
    assert (len(keys), "plants.plant.growth" in keys) == (8, False)
    assert river.updated({keys[0]: 7}).terrain["forest"].growth == {"plant": 7, "berries": 60}


def test_a_preset_or_a_model_file_can_be_chosen(user, show):
    window = show(SMALL)
    choose(window.model_box, "wolf-sheep")
    user.wait(lambda: window.table.get_children() == ("wolf", "sheep", "plant"))
    user.will_answer(("file", MODELS / "forest_fire.py"))
    user.click(window.buttons["Open..."])
    user.press(window.map, "n")
    user.wait(lambda: tick(window) == 1 and window.table.exists("burnt"))
    assert window.viewer.island.grid("burnt").any()
    assert (window.model_box.get(), list(window.sliders)) == ("forest_fire.py", ["params.density"])


@pytest.mark.parametrize(
    ("code", "message", "model"),
    [
        ("1 / 0", "line 3: ZeroDivisionError", "mine"),
        ("def before_tick(i): 1 / 0", "ZeroDiv", "m.py"),
    ],
)
def test_a_models_error_pops_up(user, show, tmp_path, code, message, model):
    (tmp_path / "m.py").write_text(
        f"import cellsim\nconfig = cellsim.IslandConfig(width=2)\n{code}"
    )
    window = show(SMALL)
    user.will_answer(("file", tmp_path / "m.py"), ("popup", "ok"))
    user.click(window.buttons["Open..."])
    user.click(window.buttons["Step"])
    user.wait(lambda: user.read)
    assert (message in user.read[0], window.model_box.get()) == (True, model)
