"""What `cellsim island` prints: a line for each tick, and a closing table."""

import json
import os
from collections import Counter
from collections.abc import Callable
from typing import TextIO

from cellsim.island import History, IslandConfig, Stats

_CAUSES = ("eaten", "starved", "aged", "removed")
_ENDINGS = {
    "ticks": "Finished",
    "stopped": "Stopped",
    "all-dead": "Every animal is dead (all-dead)",
    "any-extinct": "A species died out (any-extinct)",
    "predators-extinct": "The predators died out (predators-extinct)",
    "herbivores-extinct": "The herbivores died out (herbivores-extinct)",
}


def shows_emoji(stream: TextIO) -> bool:
    unicode = (stream.encoding or "").lower().startswith("utf")
    return stream.isatty() and unicode and os.environ.get("TERM") not in ("linux", "dumb")


def _icons(config: IslandConfig) -> dict[str, str]:
    """Return each emoji that tells its species or plant from all others."""
    icons = {name: kind.emoji for name, kind in config.species.items()}
    icons |= {name: plant.emoji for name, plant in config.plants.items()}
    uses = Counter(icons.values())
    return {name: icon for name, icon in icons.items() if uses[icon] == 1}


def _brief(number: float) -> str:
    """Return a number in at most four characters, as in 950, 9.5k and 950k."""
    for unit in ("", "k", "M", "G", "T"):
        if number < 999.5:
            return f"{number:.1f}{unit}" if unit and number < 9.95 else f"{number:.0f}{unit}"
        number /= 1000
    return f"{number:.0f}P"


def json_line(stats: Stats) -> str:
    return json.dumps(vars(stats))


def _plain_line(stats: Stats) -> str:
    died = sum(sum(getattr(stats, cause).values()) for cause in _CAUSES)
    parts = [
        f"tick {stats.tick}",
        f"animals {sum(stats.population.values())} (+{sum(stats.born.values())} -{died})",
        *(f"{name} {count}" for name, count in stats.population.items()),
        *(f"{name} {kilograms:.0f} kg" for name, kilograms in stats.plants.items()),
    ]
    return "  ".join(parts)


def line_maker(config: IslandConfig, emoji: bool) -> Callable[[Stats], str]:
    """Return what turns statistics into a line: exact with names, or brief with emoji."""
    icons = _icons(config)

    def emoji_line(stats: Stats) -> str:
        parts = [
            f"tick {stats.tick:<4}",
            *(f"{icons.get(n, n + ' ')}{_brief(c):<4}" for n, c in stats.population.items()),
            *(f"{icons.get(n, n + ' ')}{_brief(kg)} kg" for n, kg in stats.plants.items()),
        ]
        return " ".join(parts)

    return emoji_line if emoji else _plain_line


def ending(history: History, seed: int) -> str:
    ever = [name for name, counts in history.population.items() if counts.any()]
    gone = [name for name in ever if history.population[name][-1] == 0]
    lost = f" Extinct: {', '.join(gone)}." if gone else ""
    return (
        f"{_ENDINGS[history.stopped or 'stopped']} at tick {history.tick[-1]}, with "
        f"{len(ever) - len(gone)} of {len(ever)} species alive.{lost} Seed {seed}."
    )


def print_table(history: History, config: IslandConfig, stream: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rare = [f for f in ("added", "removed") if any(c.any() for c in getattr(history, f).values())]
    events = ["born", "eaten", "starved", "aged", *rare]
    icons = _icons(config) if shows_emoji(stream) else {}
    rows = {
        name: [counts[0], *(getattr(history, e)[name][1:].sum() for e in events), counts[-1]]
        for name, counts in history.population.items()
    }
    table = Table(
        box=box.SIMPLE if icons else None, show_edge=False, pad_edge=False, show_footer=True
    )
    table.add_column("species", "all", no_wrap=True)
    for place, heading in enumerate(["start", *events, "end"]):
        total = sum(row[place] for row in rows.values())
        table.add_column(heading, f"{total:,}", justify="right", no_wrap=True)
    for name, row in rows.items():
        table.add_row(Text(f"{icons.get(name, '')} {name}".strip()), *(f"{n:,}" for n in row))
    # Wide enough that no figure is ever cut short. It is captured, since rich would otherwise
    # end the program by itself on a closed pipe.
    console = Console(file=stream, width=400, highlight=False)
    with console.capture() as captured:
        console.print(table)
    print("\n" + captured.get().strip("\n"), file=stream)
    for name, kilograms in history.plants.items():
        print(f"{name}: {kilograms[0]:,.0f} kg to {kilograms[-1]:,.0f} kg", file=stream)
