"""`cellsim island`: run the ecosystem on its clock."""

import argparse
import io
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cellsim._support.checks import whole_number
from cellsim.cli import INTERRUPTED, island_files, island_report, settings
from cellsim.errors import ConfigError
from cellsim.island import Clock, Island, IslandConfig, Stats


def configure(parser: argparse.ArgumentParser) -> None:
    settings.add_arguments(parser)
    add = parser.add_argument
    add("--ticks", type=int, metavar="N", help="ticks to run (default: up to the setting `ticks`)")
    add("--seed", type=int, metavar="S", help="repeats a run (default: a new one, which is shown)")
    add("--threads", type=int, metavar="T", help="default: every core")
    add("--csv", type=Path, metavar="FILE", help="write the statistics of every tick")
    add("--plot", type=Path, metavar="FILE", help="draw the populations, as .png, .svg or .pdf")
    add("--checkpoint", type=Path, metavar="FILE", help="save at intervals, and on any ending")
    add("--resume", type=Path, metavar="FILE", help="go on from a checkpoint")
    add("--print-config", action="store_true", help="print every setting as TOML, and do not run")
    add("--watch", action="store_true", help="show a live map in the terminal")
    add("--json", action="store_true", help="print each tick as one line of JSON")


def run(args: argparse.Namespace) -> int:
    for option, least in (("ticks", 0), ("seed", 0), ("threads", 1)):
        if getattr(args, option) is not None:
            whole_number(f"--{option}", getattr(args, option), least)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # TOML is UTF-8 whatever the terminal is, and a name that it cannot show is escaped.
        sys.stdout.reconfigure(
            encoding="utf-8" if args.print_config else None, errors="backslashreplace"
        )
    if args.print_config:
        config = _resume(args)[1] if args.resume else settings.config_from(args)
        print(config.updated({} if args.ticks is None else {"ticks": args.ticks}).to_toml(), end="")
        return 0
    island_files.check_paths(args)
    if args.resume:
        island, config = _resume(args)
    else:
        config = settings.config_from(args)
        island = Island(config, seed=args.seed, threads=args.threads)
    ticks = max(island.config.ticks - island.tick, 0) if args.ticks is None else args.ticks
    if args.resume and args.ticks is None and ticks == 0:
        _note(f"{args.resume} has already made its {island.config.ticks} ticks; add --ticks N")
    with _terminate_as_interrupt():
        return _run_on_clock(island, ticks, config.tick_seconds, args)


def _note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _resume(args: argparse.Namespace) -> tuple[Island, IslandConfig]:
    """Return the saved island and the settings asked for, which may differ only in their pace."""
    island = Island.load(args.resume, threads=args.threads)
    saved = island.config
    asked = settings.config_from(args, default=saved)
    if asked.updated({"tick_seconds": saved.tick_seconds}) != saved:
        raise ConfigError(
            f"--resume goes on with the settings in {args.resume}, and only tick_seconds can be "
            "changed; leave out the settings file and --set"
        )
    if args.seed not in (None, island.seed):
        raise ConfigError(f"{args.resume} has the seed {island.seed}; leave out --seed")
    return island, asked


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A job scheduler ends a run with SIGTERM, which should keep the files as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _run_on_clock(island: Island, ticks: int, tick_seconds: float, args: argparse.Namespace) -> int:
    make_line = island_report.line_maker(island.config, island_report.shows_emoji(sys.stdout))
    last_tick = island.tick + ticks
    prints_lines = not (args.watch and sys.stdout.isatty())

    def on_tick(stats: Stats) -> None:
        if prints_lines:
            print(island_report.json_line(stats) if args.json else make_line(stats), flush=True)
        if keeper.is_due():
            keeper.save_progress(clock.history)

    if args.seed is None and not args.resume and sys.stderr.isatty():
        _note(f"Repeat this run with --seed {island.seed}")
    keeper = island_files.Keeper(island, island.run(0), args)
    clock = island.start(ticks, on_tick=on_tick, paused=True)
    clock.tick_seconds = tick_seconds
    try:
        status = _see_out(island, clock, args)
    finally:
        with island.hold():
            clock.stop()
            history = clock.history
            keeper.save_all(history)

    if not args.json:
        island_report.print_table(history, island.config, sys.stdout)
    print(island_report.ending(history, island.seed), file=sys.stderr if args.json else sys.stdout)
    if history.stopped == "stopped" and args.checkpoint:
        _note(f"Go on with: {_command_to_go_on(args, last_tick - island.tick)}")
    return status


def _command_to_go_on(args: argparse.Namespace, ticks: int) -> str:
    """Return the command that finishes a stopped run, and goes on writing its files."""
    options = {
        "--resume": args.checkpoint,
        "--checkpoint": args.checkpoint,
        "--csv": args.csv,
        "--plot": args.plot,
        "--ticks": ticks,
    }
    words = (str(word) for pair in options.items() if pair[1] is not None for word in pair)
    return f"cellsim island {shlex.join(words)}"


def _see_out(island: Island, clock: Clock, args: argparse.Namespace) -> int:
    try:
        if args.watch:
            from cellsim.cli.watch_island import watch_island

            watch_island(island, clock, title=Path(args.resume or args.settings or "island").stem)
        else:
            clock.resume()
        clock.wait()
    except KeyboardInterrupt:
        clock.stop()
        return INTERRUPTED
    return 0
