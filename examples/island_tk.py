"""The island in a window: python examples/island_tk.py [PRESET|FILE|model.py] [--seed S]"""

import argparse
import sys
import tkinter as tk
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tkinter import filedialog, messagebox, ttk

from cellsim import CellsimError, render
from cellsim.cli.settings import Scenario, load_scenario
from cellsim.cli.window_island import Question, Sight, Slider, Viewer, sliders_of
from cellsim.island.config import preset_names
from cellsim.render.canvas import as_ppm
from cellsim.render.layers import layer_names
from cellsim.render.palette import RGB, measure_colour

WIDTH, MAP_HEIGHT, HEIGHT = 800, 380, 580
WHOLE = "the island"
FASTEST = 60
FRAME_MILLISECONDS = 50


class IslandWindow:
    def __init__(self, root: tk.Tk, name: str, scenario: Scenario, seed: int | None) -> None:
        self.root, self.seed = root, seed
        self.speed = tk.IntVar(root, 10)
        self.model, self.layer, self.status, self.where = (tk.StringVar(root) for _ in range(4))
        self.place: tuple[int, int] | None = None
        self.sliders: dict[str, tk.Scale] = {}
        self.swatches: dict[str, tk.PhotoImage] = {}

        root.resizable(False, False)
        root.protocol("WM_DELETE_WINDOW", self.close)
        frame = ttk.Frame(root, padding=10)
        frame.pack()
        self.build_controls(frame)
        self.build_figures(frame)
        self.build_map(frame)
        # A button that has the focus takes Space for itself, so none is given it.
        root.bind("<space>", self.command(lambda: self.viewer.start_or_pause()))
        for key in "nN":
            root.bind(key, self.command(lambda: self.viewer.step()))
        self.viewer = Viewer(scenario, seed, (MAP_HEIGHT, WIDTH))
        self.present(name, scenario)
        self.refresh()

    def build_controls(self, parent: tk.Misc) -> None:
        bar = ttk.Frame(parent)
        bar.pack(fill="x", pady=(0, 8))
        actions: dict[str, Callable[[], None]] = {
            "Start": lambda: self.viewer.start_or_pause(),
            "Step": lambda: self.viewer.step(),
            "Reset": self.reset,
            "Open...": self.open,
            "Save history...": self.save,
        }
        self.buttons = {
            name: ttk.Button(bar, text=name, command=self.command(action), takefocus=False)
            for name, action in actions.items()
        }
        self.speed_scale = tk.Scale(bar, from_=1, to=FASTEST, variable=self.speed, length=110)
        self.speed_scale.configure(orient="horizontal", command=self.set_speed)
        box = partial(ttk.Combobox, bar, state="readonly", width=14, height=20)
        self.model_box = box(textvariable=self.model, values=preset_names())
        self.model_box.bind(
            "<<ComboboxSelected>>", self.command(lambda: self.load(self.model.get()))
        )
        self.layer_box = box(textvariable=self.layer)
        self.layer_box.bind("<<ComboboxSelected>>", lambda _: self.map.focus_set())
        labelled = ("Model", self.model_box), ("Map of", self.layer_box)
        for button in self.buttons.values():
            button.pack(side="left", padx=(0, 4))
        for label, control in (*labelled, ("Ticks a second", self.speed_scale)):
            ttk.Label(bar, text=label).pack(side="left", padx=(12, 4))
            control.pack(side="left")

    def build_map(self, parent: tk.Misc) -> None:
        self.photo, self.strip = tk.PhotoImage(master=parent), tk.PhotoImage(master=parent)
        self.map = tk.Canvas(parent, width=WIDTH, height=MAP_HEIGHT, highlightthickness=0)
        self.map.create_image(0, 0, image=self.photo, anchor="nw")
        self.map.pack()
        self.map.bind("<Button-1>", self.click)
        line = ttk.Frame(parent)
        line.pack(fill="x", pady=6)
        self.low, self.high = ttk.Label(line, compound="right"), ttk.Label(line)
        self.low.pack(side="left")
        self.high.pack(side="left")
        ttk.Label(line, textvariable=self.where, width=1, anchor="e").pack(fill="x")
        self.chart = tk.Canvas(parent, width=WIDTH, background="white", highlightthickness=0)
        self.chart.pack()

    def build_figures(self, parent: tk.Misc) -> None:
        side = ttk.Frame(parent, padding=(10, 0, 0, 0))
        side.pack(side="right", fill="y")
        ttk.Label(side, textvariable=self.status, width=1).pack(fill="x", pady=(0, 4))
        self.table = ttk.Treeview(side, columns=("island", "here"), selectmode="none")
        headings = ("#0", "", 150), ("island", "On the island", 110), ("here", "Here", 70)
        for column, heading, width in headings:
            self.table.heading(column, text=heading, anchor="e")
            self.table.column(column, width=width, anchor="w" if column == "#0" else "e")
        self.table.bind("<Button-1>", self.pick_layer)
        self.table.pack()
        # A text is the simplest widget that scrolls others.
        self.panel = tk.Text(
            side, width=1, height=1, state="disabled", relief="flat", cursor="arrow"
        )
        self.panel.configure(background=self.root["background"], highlightthickness=0)
        scroll = ttk.Scrollbar(side, command=self.panel.yview)
        self.panel.configure(yscrollcommand=scroll.set)
        scroll.pack(side="right", fill="y", pady=(6, 0))
        self.panel.pack(fill="both", expand=True, pady=(6, 0))

    def command(self, action: Callable[[], None]) -> Callable[..., None]:
        """Wrap an action so that its errors pop up, and the keys go back to the map."""

        def run(*_: object) -> None:
            try:
                action()
            except Exception as error:  # A model's own code may raise anything.
                messagebox.showerror("Island", str(error), parent=self.root)
            with suppress(tk.TclError):  # The window may be closed while a dialog is open.
                self.model.set(Path(self.name).name)
                self.map.focus_set()

        return run

    def present(self, name: str, scenario: Scenario) -> None:
        """Fit the controls to a model that has just been started."""
        self.name, self.scenario, self.place = name, scenario, None
        self.changes: dict[str, float] = {}
        config = scenario.config
        self.root.title(f"Island, seed {self.viewer.island.seed}")
        self.model.set(Path(name).name)
        self.layer.set(WHOLE)
        self.layer_box.configure(values=[WHOLE, *layer_names(config)])
        self.colours = {name: key.colour for name, key in render.legend(self.viewer.island).items()}
        self.table.delete(*self.table.get_children())
        self.swatches.clear()
        if config.tick_seconds:
            self.speed.set(min(max(round(1 / config.tick_seconds), 1), FASTEST))
        self.set_speed()
        for scale in self.sliders.values():
            scale.destroy()
        self.sliders = {slider.key: self.build_slider(slider) for slider in sliders_of(config)}
        self.map.focus_set()

    def build_slider(self, slider: Slider) -> tk.Scale:
        scale = tk.Scale(self.panel, from_=slider.low, to=slider.high, resolution=slider.step)
        scale.configure(label=slider.label, orient="horizontal", length=305, width=10)
        scale.set(slider.value)
        # Tk rounds the first position, which must not change the setting.
        first = scale.get()

        def move(position: str) -> None:
            if slider.key in self.changes or float(position) != first:
                self.changes[slider.key] = slider.setting(float(position))
                self.viewer.update({slider.key: self.changes[slider.key]})

        scale.configure(command=move)
        self.panel.window_create("end", window=scale)
        return scale

    def restart(self, scenario: Scenario, seed: int | None) -> None:
        viewer = Viewer(scenario, seed, (MAP_HEIGHT, WIDTH))
        self.viewer.close()
        self.viewer = viewer
        self.set_speed()

    def reset(self) -> None:
        """Start again with the same seed, and with the sliders as they stand."""
        config = self.scenario.config.updated(self.changes)
        self.restart(Scenario(config, self.scenario.hooks), self.viewer.island.seed)

    def load(self, name: str) -> None:
        scenario = load_scenario(name)
        self.restart(scenario, self.seed)
        self.present(name, scenario)

    def open(self) -> None:
        kinds = [("Models and settings", ".py .toml"), ("All files", "*")]
        if path := filedialog.askopenfilename(parent=self.root, filetypes=kinds):
            self.load(path)

    def save(self) -> None:
        ask = filedialog.asksaveasfilename
        if path := ask(parent=self.root, defaultextension=".csv", filetypes=[("CSV", ".csv")]):
            self.viewer.clock.history.to_csv(path)

    def set_speed(self, *_: object) -> None:
        self.viewer.clock.tick_seconds = 1 / self.speed.get()

    def click(self, event: "tk.Event[tk.Canvas]") -> None:
        self.map.focus_set()
        config, height, width = self.scenario.config, self.photo.height(), self.photo.width()
        if 0 <= event.y < height and 0 <= event.x < width:
            self.place = event.y * config.height // height, event.x * config.width // width

    def pick_layer(self, event: "tk.Event[ttk.Treeview]") -> str:
        name = self.table.identify_row(event.y)
        if name in layer_names(self.scenario.config):
            self.layer.set(WHOLE if name == self.layer.get() else name)
        self.map.focus_set()
        return "break"

    def question(self) -> Question:
        return Question(None if self.layer.get() == WHOLE else self.layer.get(), self.place)

    def refresh(self) -> None:
        try:
            if sight := self.viewer.poll(self.question()):
                self.show(sight)
        finally:
            # Any sooner, and on a slow machine a frame would always be due, so Tk would never draw.
            self.timer = self.root.after(FRAME_MILLISECONDS, self.refresh)
        if trouble := self.viewer.trouble():
            messagebox.showerror("Island", trouble, parent=self.root)

    def show(self, sight: Sight) -> None:
        height, width = put(self.photo, sight.picture)
        self.map.configure(height=height)
        self.map.delete("marker")
        if sight.question.place:
            (row, col), side = sight.question.place, width / sight.config.width
            corners = col * side - 1, row * side - 1, (col + 1) * side + 1, (row + 1) * side + 1
            for colour, thickness in (("white", 5), ("black", 2)):
                self.map.create_rectangle(corners, outline=colour, width=thickness, tags="marker")
        if sight.scale:
            put(self.strip, sight.scale[1])
        self.low.configure(text=sight.scale[0] if sight.scale else sight.caption)
        self.low.configure(image=self.strip if sight.scale else "")
        self.high.configure(text=sight.scale[2] if sight.scale else "")
        for name, figures in sight.figures().items():
            if name not in self.swatches:
                self.add_row(name, name + (", kg" if name in sight.config.plants else ""))
            self.table.item(name, values=figures)
        self.where.set(sight.where)
        self.status.set(sight.status())
        self.buttons["Start"].configure(text="Pause" if sight.running else "Start")
        for name in ("Start", "Step"):
            self.buttons[name].state(["disabled" if sight.history.stopped else "!disabled"])
        self.draw_curves(sight, HEIGHT - height)

    def add_row(self, name: str, label: str) -> None:
        colour = self.colours.setdefault(name, measure_colour(len(self.swatches)))
        swatch = self.swatches[name] = tk.PhotoImage(master=self.root, width=18, height=12)
        swatch.put(colour, to=(0, 0, 12, 12))
        self.table.insert("", "end", name, text=label, image=swatch)
        self.table.configure(height=min(len(self.swatches), 17))

    def draw_curves(self, sight: Sight, height: int) -> None:
        chart, (powers, curves) = self.chart, sight.curves()
        left, top, right, bottom = 95, 15, WIDTH - 15, height - 25
        chart.configure(height=height)
        chart.delete("all")
        write = partial(chart.create_text, fill="gray30")
        for index, power in enumerate(powers):
            y = bottom + (top - bottom) * index / (len(powers) - 1)
            chart.create_line(left, y, right, y, fill="gray88")
            write(left - 6, y, text=f"{10**power:,}", anchor="e")
        write(left, bottom + 6, text=f"tick {sight.history.tick[0]:,}", anchor="nw")
        write(right, bottom + 6, text=f"{sight.last_tick():,}", anchor="ne")
        for name, shares in curves.items():
            points = (shares * (right - left, top - bottom) + (left, bottom)).ravel().tolist()
            width = 4 if name == sight.question.layer else 2
            chart.create_line(points, fill=self.colours[name], width=width, tags="curve")

    def close(self) -> None:
        self.root.after_cancel(self.timer)
        self.root.destroy()
        self.viewer.close()


def put(photo: tk.PhotoImage, picture: RGB) -> tuple[int, int]:
    height, width, _ = picture.shape
    photo.configure(data=as_ppm(picture), format="ppm", width=width, height=height)
    return height, width


def main() -> None:
    parser = argparse.ArgumentParser(description="Watch the island in a window.")
    parser.add_argument("settings", nargs="?", default="default", metavar="PRESET|FILE|model.py")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    try:
        scenario = load_scenario(args.settings)
        window = IslandWindow(tk.Tk(), args.settings, scenario, args.seed)
    except (CellsimError, OSError) as error:
        parser.error(str(error))
    except tk.TclError as error:
        sys.exit(f"cannot open a window: {error}; in a terminal, try: cellsim island --watch")
    window.root.mainloop()


if __name__ == "__main__":
    main()
