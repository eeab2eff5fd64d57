"""The progress bar, for a caller who asks for one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, amount: int = 1, failed: int = 0) -> None:
        """Count more as done, and say how many have failed so far."""


@contextmanager
def progress_bar(wanted: bool, title: str, done: int, total: int) -> Iterator[Advance]:
    """Show a bar on standard error, if that is a terminal."""
    if not wanted or done == total:
        yield lambda amount=1, failed=0: None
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
        # What is printed goes above the bar, unless it is bound for a file.
        redirect_stdout=Console().is_terminal,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda amount=1, failed=0: bar.update(
            task, advance=amount, description=f"{title} ({failed} failed)" if failed else title
        )
