"""The island in a window: python examples/island_tk.py [PRESET|FILE] [--seed S]"""

import argparse
import math
import sys
import tkinter as tk
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tkinter import messagebox, ttk
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsim import CellsimError, History, Island, IslandConfig, render

WIDTH, MAP_HEIGHT, CHART_HEIGHT = 1000, 260, 360
EVERYONE = "all species"
FASTEST = 60
FRAME_MILLISECONDS = 50
CURVE_POINTS = 300


@dataclass(frozen=True)
class Sight:
    """All that the window shows of one tick."""

    layer: str
    picture: NDArray[np.uint8]
    caption: str
    history: History
    place: tuple[int, int] | None
    terrain: str
    here: dict[str, float]
    running: bool


class IslandWindow:
    """A call to the island may wait for a tick, so all go through a worker and Tk never waits."""

    def __init__(self, root: tk.Tk, island: Island) -> None:
        self.root, self.island = root, island
        self.keys = render.legend(island)
        self.clock = island.start(sys.maxsize, paused=True)
        self.worker = ThreadPoolExecutor(1)
        self.place: tuple[int, int] | None = None
        self.sight: Sight | None = None
        self.ended = False

        seconds = island.config.tick_seconds or 0.1
        self.speed = tk.IntVar(root, min(max(round(1 / seconds), 1), FASTEST))
        self.layer = tk.StringVar(root, EVERYONE)
        self.status, self.caption, self.where = (tk.StringVar(root) for _ in range(3))

        root.title(f"Island, seed {island.seed}")
        root.resizable(False, False)
        root.protocol("WM_DELETE_WINDOW", self.close)
        frame = ttk.Frame(root, padding=10)
        frame.pack()
        self.build_controls(frame)
        self.build_map(frame)
        self.build_figures(frame)
        self.set_speed()
        self.refresh(None)

    def build_controls(self, parent: tk.Misc) -> None:
        bar = ttk.Frame(parent)
        bar.pack(fill="x", pady=(0, 8))
        self.start_button = ttk.Button(bar, text="Start", command=self.start_or_pause)
        self.step_button = ttk.Button(bar, text="Step", command=self.step)
        self.speed_scale = tk.Scale(bar, from_=1, to=FASTEST, variable=self.speed, length=150)
        self.speed_scale.configure(orient="horizontal", command=self.set_speed)
        layers = [EVERYONE, *self.keys, *(["terrain"] if self.island.config.map else [])]
        self.layer_box = ttk.Combobox(bar, textvariable=self.layer, values=layers, height=20)
        self.layer_box.configure(state="readonly", width=14)
        for widget in (
            self.start_button,
            self.step_button,
            ttk.Label(bar, text="   Ticks a second"),
            self.speed_scale,
            ttk.Label(bar, text="   Map of"),
            self.layer_box,
        ):
            widget.pack(side="left", padx=(0, 6))
        ttk.Label(bar, textvariable=self.status, width=1, anchor="e").pack(fill="both", expand=True)

    def build_map(self, parent: tk.Misc) -> None:
        self.photo = tk.PhotoImage(master=parent)
        self.map = tk.Canvas(parent, width=WIDTH, height=MAP_HEIGHT, highlightthickness=0)
        self.map.create_image(0, 0, image=self.photo, anchor="nw")
        self.map.pack()
        self.map.bind("<Button-1>", self.click)
        self.map.bind("<space>", self.start_or_pause)
        for key in "nN":
            self.map.bind(key, self.step)
        self.map.focus_set()
        line = ttk.Frame(parent)
        line.pack(fill="x", pady=6)
        ttk.Label(line, textvariable=self.caption).pack(side="left")
        ttk.Label(line, textvariable=self.where, width=1, anchor="e").pack(fill="x")

    def build_figures(self, parent: tk.Misc) -> None:
        self.chart = tk.Canvas(parent, width=WIDTH - 350, height=CHART_HEIGHT, background="white")
        self.chart.pack(side="left")
        self.table = ttk.Treeview(parent, columns=("island", "here"), selectmode="none")
        headings = ("#0", "", 150), ("island", "On the island", 110), ("here", "Here", 80)
        for column, heading, width in headings:
            self.table.heading(column, text=heading, anchor="e")
            self.table.column(column, width=width, anchor="w" if column == "#0" else "e")
        self.swatches = {}
        for name, key in self.keys.items():
            swatch = self.swatches[name] = tk.PhotoImage(master=parent, width=18, height=12)
            swatch.put(key.colour, to=(0, 0, 12, 12))
            unit = ", kg" if name in self.island.config.plants else ""
            self.table.insert("", "end", name, text=name + unit, image=swatch)
        self.table.bind("<Button-1>", self.pick_layer)
        self.table.pack(side="right", fill="y")

    def start_or_pause(self, *_: object) -> None:
        clock = self.clock
        self.order(lambda: clock.pause() if clock.running else clock.resume())

    def step(self, *_: object) -> None:
        self.order(self.clock.step)

    def order(self, work: Callable[[], object]) -> None:
        self.worker.submit(work)
        self.map.focus_set()

    def set_speed(self, *_: object) -> None:
        self.clock.tick_seconds = 1 / self.speed.get()

    def click(self, event: "tk.Event[tk.Canvas]") -> None:
        self.map.focus_set()
        config, height, width = self.island.config, self.photo.height(), self.photo.width()
        if 0 <= event.y < height and 0 <= event.x < width:
            self.place = event.y * config.height // height, event.x * config.width // width

    def pick_layer(self, event: "tk.Event[ttk.Treeview]") -> None:
        if name := self.table.identify_row(event.y):
            self.layer.set(EVERYONE if name == self.layer.get() else name)

    def look(self, layer: str, place: tuple[int, int] | None) -> Sight:
        """Read one whole tick. This runs on the worker."""
        island, shown = self.island, None if layer == EVERYONE else layer
        with island.hold():
            picture = render.pixels(island, size=(MAP_HEIGHT, WIDTH), layer=shown)
            here = {name: float(island.grid(name)[place]) for name in self.keys} if place else {}
            terrain = island[place].terrain if place else ""
            caption = "" if shown else "Each location shows its most over-represented species."
            if layer in self.keys:
                caption = f"White is none, and the darkest is {island.grid(layer).max():,.0f}."
            history, running = self.clock.history, self.clock.running
            return Sight(layer, picture, caption, history, place, terrain, here, running)

    def refresh(self, asked: Future[Sight] | None) -> None:
        if asked is not None and asked.done():
            self.show(asked.result())
            asked = None
        if asked is None and self.is_stale():
            asked = self.worker.submit(self.look, self.layer.get(), self.place)
        self.timer = self.root.after(FRAME_MILLISECONDS, self.refresh, asked)
        if self.sight and self.sight.history.stopped and not self.ended:
            self.end()

    def is_stale(self) -> bool:
        old, history = self.sight, self.clock.history
        now = self.layer.get(), self.place, self.clock.running, len(history), history.stopped
        return not old or now != (
            (old.layer, old.place, old.running, len(old.history), old.history.stopped)
        )

    def show(self, sight: Sight) -> None:
        self.sight, history = sight, sight.history
        height, width, _ = sight.picture.shape
        data = b"P6 %d %d 255 " % (width, height) + sight.picture.tobytes()
        self.photo.configure(data=data, format="ppm", width=width, height=height)
        self.map.configure(width=width, height=height)
        self.map.delete("marker")
        if sight.place:
            (row, col), side = sight.place, width / self.island.config.width
            corners = col * side - 1, row * side - 1, (col + 1) * side + 1, (row + 1) * side + 1
            for colour, thickness in (("white", 5), ("black", 2)):
                self.map.create_rectangle(corners, outline=colour, width=thickness, tags="marker")
            self.where.set(f"Here is row {row}, column {col}: {sight.terrain}")
        else:
            self.where.set("Click a location to see who lives there.")
        series: dict[str, NDArray[Any]] = {**history.population, **history.plants}
        for name, values in series.items():
            here = f"{sight.here[name]:,.0f}" if sight.here else ""
            self.table.item(name, values=(f"{values[-1]:,.0f}", here))
        animals = sum(counts[-1] for counts in history.population.values())
        ending = f"   Ended: {history.stopped}" if history.stopped else ""
        self.status.set(f"Tick {history.tick[-1]:,}   {animals:,} animals{ending}")
        self.caption.set(sight.caption)
        self.start_button.configure(text="Pause" if sight.running else "Start")
        self.draw_curves(history.tick, series, sight.layer)

    def draw_curves(self, ticks: NDArray[Any], series: dict[str, NDArray[Any]], bold: str) -> None:
        """Draw on a log scale, since caterpillars outnumber bears by hundreds to one."""
        chart = self.chart
        left, top, right, bottom = 95, 15, chart.winfo_reqwidth() - 15, CHART_HEIGHT - 25
        picks = np.linspace(0, len(ticks) - 1, min(max(len(ticks), 2), CURVE_POINTS)).astype(int)
        powers = {name: np.log10(np.maximum(values[picks], 1)) for name, values in series.items()}
        present = [curve for curve in powers.values() if curve.any()] or [np.zeros(1)]
        low = math.floor(np.min(present))
        high = max(math.ceil(np.max(present)), low + 1)
        chart.delete("all")
        for power in range(low, high + 1):
            y = float(np.interp(power, (low, high), (bottom, top)))
            chart.create_line(left, y, right, y, fill="gray88")
            chart.create_text(left - 6, y, text=f"{10**power:,}", anchor="e", fill="gray30")
        last = max(ticks[-1], ticks[0] + 10)
        chart.create_text(left, bottom + 6, text=f"tick {ticks[0]:,}", anchor="nw", fill="gray30")
        chart.create_text(right, bottom + 6, text=f"{last:,}", anchor="ne", fill="gray30")
        across = np.interp(ticks[picks], (ticks[0], last), (left, right))
        for name, curve in powers.items():
            if curve.any():
                down = np.interp(curve, (low, high), (bottom, top))
                points = np.column_stack([across, down]).ravel().tolist()
                colour, width = self.keys[name].colour, 4 if name == bold else 2
                chart.create_line(points, fill=colour, width=width, capstyle="round", tags="curve")

    def end(self) -> None:
        self.ended = True
        for button in (self.start_button, self.step_button):
            button.state(["disabled"])
        try:
            self.clock.wait()
        except (CellsimError, MemoryError) as error:
            messagebox.showerror("The run has stopped", str(error), parent=self.root)

    def close(self) -> None:
        self.root.after_cancel(self.timer)
        self.root.destroy()
        self.clock.stop()
        self.worker.shutdown(cancel_futures=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Watch the island in a window.")
    parser.add_argument("settings", nargs="?", default="default", metavar="PRESET|FILE")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    try:
        is_file = Path(args.settings).is_file() or Path(args.settings).suffix
        config = (IslandConfig.load if is_file else IslandConfig.preset)(args.settings)
        island = Island(config, seed=args.seed)
        root = tk.Tk()
    except (CellsimError, OSError) as error:
        parser.error(str(error))
    except tk.TclError as error:
        sys.exit(f"cannot open a window: {error}; in a terminal, try: cellsim island --watch")
    IslandWindow(root, island)
    root.mainloop()


if __name__ == "__main__":
    main()
