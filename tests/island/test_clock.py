import pickle
import threading
import time

import pytest

from cellsim import ConfigError, Island
from cellsim.island import clock as clock_module
from tests.island.helpers import contents, small

PATIENCE = 30


def test_a_watched_run_is_the_same_run():
    island, twin = Island(small(), seed=1), Island(small(), seed=1)
    clock = island.start(20, before_tick=lambda i: {"shot": i.remove("deer", count=1)})
    assert clock.wait() == twin.run(20, before_tick=lambda i: {"shot": i.remove("deer", count=1)})
    assert contents(island) == contents(twin)
    assert (clock.running, clock.finished, clock.step()) == (False, True, None)


def test_pause_step_resume_and_stop():
    island, ticked = Island(small(stop="never"), seed=1), threading.Semaphore(0)
    clock = island.start(10**9, on_tick=lambda _: ticked.release())
    assert ticked.acquire(timeout=PATIENCE)
    assert clock.running
    clock.pause()
    paused_at, so_far = island.tick, clock.history
    time.sleep(0.05)
    assert (island.tick, clock.running, so_far.stopped) == (paused_at, False, None)
    assert [clock.step().tick, clock.step().tick] == [paused_at + 1, paused_at + 2]
    assert (island.tick, so_far.tick[-1]) == (paused_at + 2, paused_at)
    while ticked.acquire(blocking=False):
        pass
    clock.resume()
    assert ticked.acquire(timeout=PATIENCE)
    clock.stop()
    assert clock.wait().stopped == "stopped"
    assert clock.history.tick.tolist() == list(range(island.tick + 1))


def test_ticks_start_at_a_fixed_rate_and_a_delay_brings_no_burst(monkeypatch):
    now, starts, work = [0.0], [], iter([0.3, 0.9, 5, 0.1, 0.1])

    def before_tick(_):
        starts.append(now[0])
        now[0] += next(work)

    class Changes(threading.Condition):
        def wait(self, seconds):
            if threading.current_thread() is threading.main_thread():
                super().wait(seconds)
            else:
                now[0] += seconds + 0.01

    monkeypatch.setattr(clock_module, "time", type("Time", (), {"monotonic": lambda: now[0]}))
    fakes = {"Condition": Changes, "Thread": threading.Thread}
    fakes["current_thread"] = threading.current_thread
    monkeypatch.setattr(clock_module, "threading", type("Threading", (), fakes))
    Island(small(tick_seconds=1), seed=1).start(5, before_tick=before_tick).wait()
    assert starts == pytest.approx([0, 1.01, 2.01, 7.01, 8.02])


def test_a_new_pace_and_a_stop_take_effect_at_once():
    clock = Island(small(tick_seconds=3600), seed=1).start(3)
    with pytest.raises(TimeoutError):
        clock.wait(0.05)
    with pytest.raises(ConfigError, match="tick_seconds"):
        clock.tick_seconds = -1
    clock.tick_seconds = 0
    assert clock.wait(PATIENCE).stopped == "ticks"
    with Island(small(tick_seconds=3600), seed=1).start(3) as clock:
        pass
    assert clock.wait(PATIENCE).stopped == "stopped"


def test_wait_raises_what_a_tick_raised_and_the_history_is_kept():
    clock = Island(small(), seed=1).start(9, on_tick=lambda stats: 1 / (stats.tick - 3))
    with pytest.raises(ZeroDivisionError):
        clock.wait()
    assert (clock.history.tick[-1], clock.running) == (3, False)


def test_a_hook_may_stop_the_clock_but_not_wait_for_it():
    island = Island(small(), seed=1)
    clock = island.start(on_tick=lambda _: (clock.pause(), clock.stop()), paused=True)
    clock.resume()
    assert clock.wait(PATIENCE).tick.tolist() == [0, 1]
    clock = island.start(on_tick=lambda _: clock.wait(), paused=True)
    clock.resume()
    with pytest.raises(ConfigError, match="for ever"):
        clock.wait(PATIENCE)


def test_one_clock_at_a_time():
    island = Island(small(), seed=1)
    with island.start(paused=True) as clock:
        with pytest.raises(ConfigError, match="already has a clock"):
            island.start()
        with pytest.raises(TypeError, match="clock"):
            pickle.dumps(clock)
        assert pickle.loads(pickle.dumps(island)).tick == 0


def test_other_threads_see_only_whole_ticks():
    island, seen = Island(small(width=12, stop="never"), seed=1, threads=2), {}
    with island.start(10**9) as clock:
        while len(seen) < 30:
            with island.hold():
                seen[island.tick] = (island.grid("mouse").sum(), len(island.table("duck")))
    population = clock.history.population
    assert seen == {tick: (population["mouse"][tick], population["duck"][tick]) for tick in seen}
