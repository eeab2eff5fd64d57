"""The progress bar, for a caller who asks for one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(wanted: bool, done: int, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call after each run, with the number that have failed so far."""
    if not wanted or done == total:
        yield lambda failed: None
        return

    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        disable=not console.is_terminal,
        transient=True,
        refresh_per_second=4,
        # What `on_run` prints goes above the bar, unless it is bound for a file.
        redirect_stdout=Console().is_terminal,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task("Runs", total=total, completed=done)
        yield lambda failed: bar.update(
            task, advance=1, description=f"Runs ({failed} failed)" if failed else "Runs"
        )
