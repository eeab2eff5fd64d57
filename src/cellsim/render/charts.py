"""Charts of histories and sweeps. What needs Matplotlib is in figures.py, which is loaded late."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cellsim._support.checks import suggestion
from cellsim._support.extras import needs
from cellsim._support.files import PathLike, replacing
from cellsim.errors import ConfigError
from cellsim.render.series import by_combination, series_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellsim.island import History, SweepResults

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp", "tif", "tiff", "eps")


def plot(
    x: "History | SweepResults", *, names: str | Iterable[str] | None = None, log: bool = False
) -> "Figure":
    """Return a Matplotlib figure of a history or of a sweep's results.

    Each species, plant and measure gets a panel with its own scale. For a sweep, each combination
    of values has a line for the mean of its replicates, in a band of one standard deviation. A run
    that stopped early counts only for the ticks that it reached.

    The figure does not belong to pyplot: call its `savefig`, or let a notebook show it.

    Args:
        x: A `History`, or what `sweep` returned.
        names: The species, plants and measures to show. None is all that were ever present.
        log: Use log scales. A history's curves then share one panel.
    """
    with needs("matplotlib", "render.plot"):
        import matplotlib  # noqa: F401

    from cellsim import island
    from cellsim.render import figures

    if isinstance(x, island.History):
        return figures.history_figure(x, _chosen(names, [x]), log)
    if not isinstance(x, island.SweepResults):
        raise ConfigError(
            f"plot draws a History or a sweep's results, not {type(x).__name__}; "
            "island.run() returns a history, and render.image draws boards and islands"
        )
    if not x.runs:
        raise ConfigError("the sweep has no finished runs to plot")
    chosen = _chosen(names, [run.history for run in x.runs])
    return figures.sweep_figure(by_combination(x), chosen, log)


def _chosen(names: str | Iterable[str] | None, histories: Sequence["History"]) -> list[str]:
    present: dict[str, bool] = {}
    for history in histories:
        for name, values in series_of(history).items():
            present[name] = present.get(name) or name in history.measures or bool(values.any())
    if names is None:
        chosen = [name for name in present if present[name]] or list(present)
    else:
        many = isinstance(names, Iterable) and not isinstance(names, str)
        chosen = list(dict.fromkeys(map(str, names if many else [names])))
    for name in chosen:
        if name not in present:
            raise ConfigError(
                f"there is no {name!r} to plot; the names are {', '.join(present)}"
                + suggestion(name, present)
            )
    if not chosen:
        raise ConfigError("there is nothing to plot; name a species, a plant or a measure")
    return chosen


def check_chart_path(path: PathLike) -> str:
    """Return the format that a chart's name asks for, or fail before a long run is wasted."""
    with needs("matplotlib", "a chart"):
        import matplotlib  # noqa: F401

    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise ConfigError(f"{path}: end a chart's name in one of .{', .'.join(_FORMATS)}")
    return kind


def save_chart(x: "History | SweepResults", path: PathLike) -> None:
    """Write `plot(x)` whole or not at all."""
    kind = check_chart_path(path)
    with replacing(path) as file:
        plot(x).savefig(file, format=kind)
