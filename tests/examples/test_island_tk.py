import gc
import importlib
import threading

import pytest

from cellsim import Island, IslandConfig, render
from cellsim.island.species import Wolf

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
        windows.append(window := demo.IslandWindow(user.root, Island(config, seed=1)))
        user.wait(lambda: window.sight)
        return window

    yield show
    for window in windows:
        window.close()


def tick(window):
    return int(window.status.get().split()[1])


def test_step_start_pause_and_speed(user, show):
    window = show(SMALL)
    user.click(window.step_button)
    user.press(window.map, "n")
    user.wait(lambda: tick(window) == 2)
    window.speed_scale.set(50)
    user.wait(lambda: window.clock.tick_seconds == 1 / 50)
    user.click(window.start_button)
    user.wait(lambda: tick(window) > 5 and window.start_button["text"] == "Pause")
    user.press(window.map, "space")
    user.wait(lambda: window.start_button["text"] == "Start" and not window.is_stale())
    assert (window.clock.running, tick(window)) == (False, window.island.tick)

    curves = window.chart.find_withtag("curve")
    assert [len(window.chart.coords(curve)) for curve in curves] == [2 * (tick(window) + 1)] * 16
    assert window.clock.history.population["wolf"].tolist() == (
        Island(SMALL, seed=1).run(tick(window)).population["wolf"].tolist()
    )


def test_a_click_shows_who_lives_there(user, show):
    window = show(SMALL)
    side = window.photo.width() / 10
    user.click(window.map, (int(7.5 * side), int(3.5 * side)))
    user.wait(lambda: "row 3, column 7: land" in window.where.get())
    for name, count in window.island.counts().items():
        here = window.island[3, 7].count(name)
        assert window.table.set(name) == {"island": f"{count:,}", "here": f"{here:,}"}


def test_any_species_or_plant_can_be_mapped(user, show):
    window = show(SMALL)
    assert window.layer_box["values"][1:] == (*SMALL.species, "plant")
    for name in ("rabbit", "plant"):
        x, y, _, _ = window.table.bbox(name)
        user.click(window.table, (x + 40, y + 5))
        user.wait(lambda name=name: window.sight.layer == name)
        expected = render.pixels(window.island, size=10, layer=name)[0].tolist()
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
    user.click(window.start_button)
    user.wait(begun.is_set)
    user.click(window.map, (5, 5))
    user.click(window.step_button)
    frames = set()
    user.wait(lambda: frames.add(window.timer) or len(frames) > 3)
    assert tick(window) == 0
    may_end.set()
    user.wait(lambda: tick(window) >= 1 and "row 0, column 0" in window.where.get())


def test_it_says_when_the_run_has_ended(user, show):
    window = show(SMALL.updated({"only": ["wolf"], "species.wolf.endurance": 2}))
    user.click(window.start_button)
    user.wait(lambda: window.ended)
    assert window.status.get().endswith("0 animals   Ended: all-dead")
    assert window.start_button.instate(["disabled"])


def test_a_bad_argument_gets_one_message(demo, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["island_tk.py", "rivers"])
    with pytest.raises(SystemExit, match="2"):
        demo.main()
    assert "did you mean 'river'" in capsys.readouterr().err
