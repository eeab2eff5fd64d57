"""The files that `cellsim island` writes while it runs and when it ends."""

import argparse
import io
import time
from contextlib import ExitStack
from pathlib import Path

from cellsim._support.files import decode_text, require_writable
from cellsim.errors import ConfigError
from cellsim.island import History, Island

LEAST_SECONDS_BETWEEN_SAVES = 2.0
# Saving takes at most about one part in this many of the time.
SAVING_SHARE = 50


def check_paths(args: argparse.Namespace) -> None:
    """Refuse before the run what would fail after it, or would overwrite an input."""
    inputs = {"the settings file": args.settings, "--resume": args.resume}
    taken = {Path(p).resolve(): what for what, p in inputs.items() if p and Path(p).is_file()}
    for option in ("checkpoint", "csv", "plot"):
        if (path := getattr(args, option)) is None:
            continue
        require_writable(path)
        other = taken.get(path.resolve())
        if other and (option, other) != ("checkpoint", "--resume"):
            raise ConfigError(f"--{option} {path} would overwrite {other}; choose another name")
        taken[path.resolve()] = f"--{option}"
    if args.plot:
        from cellsim.render.charts import check_chart_path

        check_chart_path(args.plot)


def _csv_text(history: History) -> str:
    text = io.StringIO()
    history._write_csv(text)
    return text.getvalue()


def _earlier_rows(path: Path, start: History) -> str:
    """Return the rows before the resumed tick, if the file is that of the run being resumed."""
    if not path.is_file():
        return ""
    header, first_rows = _csv_text(start).split("\n", 1)
    before, found, _ = decode_text(path.read_bytes()).partition("\n" + first_rows)
    same_run = found and before.startswith(header + "\n")
    return before[len(header) + 1 :] + "\n" if same_run else ""


class Keeper:
    def __init__(self, island: Island, start: History, args: argparse.Namespace) -> None:
        self._island = island
        self._checkpoint: Path | None = args.checkpoint
        self._csv: Path | None = args.csv
        self._plot: Path | None = args.plot
        self._earlier = _earlier_rows(args.csv, start) if args.resume and args.csv else ""
        self._due = time.monotonic() + LEAST_SECONDS_BETWEEN_SAVES

    def is_due(self) -> bool:
        return self._checkpoint is not None and time.monotonic() >= self._due

    def save_progress(self, history: History) -> None:
        began = time.monotonic()
        # The CSV goes first, so that it always reaches the tick of the checkpoint.
        if self._csv and (self._csv.is_file() or not self._csv.exists()):
            history._save_csv(self._csv, self._earlier)
        if self._checkpoint:
            self._island.save(self._checkpoint)
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS_BETWEEN_SAVES, SAVING_SHARE * (now - began))

    def save_all(self, history: History) -> None:
        """Write each file, even if another fails."""
        with ExitStack() as last_first:
            if self._plot:
                last_first.callback(_save_plot, history, self._plot)
            if self._checkpoint:
                last_first.callback(self._island.save, self._checkpoint)
            if self._csv:
                last_first.callback(history._save_csv, self._csv, self._earlier)


def _save_plot(history: History, path: Path) -> None:
    from cellsim.render.charts import save_chart

    save_chart(history, path)
