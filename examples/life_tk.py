"""Life in a window: python examples/life_tk.py"""

import json
import os
import sys
import time
import tkinter as tk
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from tkinter import filedialog, messagebox, simpledialog, ttk

import numpy as np

from cellsim import Board, CellsimError, Pattern, Rule, render
from cellsim.life import CATALOGUE

PIXELS = 500
LARGEST = 4096
FASTEST = 60
CONTROL_KEY = 0x4
# After the names come an isotropic, a hexagonal and a von Neumann rule. Any other can be typed.
RULES = [*Rule.names(), "B2-a/S12", "B2/S34H", "B13/S012V"]
HELP = "Click or drag to draw.   Space: start or pause   N: step   R: random   C: clear"
SAVE_TYPES = [("RLE", ".rle"), ("Plaintext", ".cells"), ("Life 1.06", ".lif"), ("Macrocell", ".mc")]


@dataclass
class Settings:
    """What is remembered between runs."""

    size: int = 50
    speed: int = 10
    rule: str = "Life"

    @staticmethod
    def path() -> Path:
        folder = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA")
        return Path(folder or Path.home() / ".config", "cellsim", "life_tk.json")

    @classmethod
    def load(cls) -> "Settings":
        with suppress(OSError, ValueError, TypeError, RecursionError):
            saved = cls(**json.loads(cls.path().read_bytes()))
            Rule(saved.rule)
            limits = ((saved.size, LARGEST), (saved.speed, FASTEST))
            if all(type(number) is int and 1 <= number <= most for number, most in limits):
                return saved
        return cls()

    def save(self) -> None:
        with suppress(OSError):
            self.path().parent.mkdir(parents=True, exist_ok=True)
            draft = self.path().with_suffix(".part")
            draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
            draft.replace(self.path())


def checked_size(typed: str, parent: tk.Misc) -> int | None:
    """Return the size that was typed, or say what is wrong with it and return None."""
    digits = typed.strip()
    if digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= LARGEST:
        return int(digits)
    message = f"The size must be a whole number from 1 to {LARGEST}, not {typed[:30]!r}."
    messagebox.showerror("Not a size", message, parent=parent)
    return None


def ask_size(root: tk.Tk, usual: int) -> int | None:
    """Ask until the answer is a size, or return None if the user cancels."""
    question = f"How many cells along each side? (1 to {LARGEST})"
    ask = partial(simpledialog.askstring, "Board size", question, parent=root)
    while (typed := ask(initialvalue=str(usual))) is not None:
        if size := checked_size(typed, root):
            return size
    return None


class LifeWindow:
    def __init__(self, root: tk.Tk, settings: Settings) -> None:
        self.root, self.settings = root, settings
        self.board = Board(settings.size, rule=settings.rule)
        self.outcomes = self.board.evolve()
        self.timer: str | None = None
        self.pen, self.pen_at = 1, (0, 0)

        self.size = tk.StringVar(root, str(settings.size))
        self.rule = tk.StringVar(root, settings.rule)
        self.speed = tk.IntVar(root, settings.speed)
        self.density = tk.IntVar(root, 30)
        self.edges = tk.StringVar(root, "dead")
        self.ages = tk.BooleanVar(root, False)
        self.status = tk.StringVar(root)

        root.title("Life")
        root.resizable(False, False)
        root.protocol("WM_DELETE_WINDOW", self.close)
        frame = ttk.Frame(root, padding=10)
        frame.pack()
        self.build_board(frame)
        self.build_controls(frame)
        self.build_menus()
        ttk.Label(frame, textvariable=self.status, width=1).grid(columnspan=2, sticky="ew", pady=6)
        ttk.Label(frame, text=HELP, foreground="gray40").grid(columnspan=2, sticky="w")
        self.draw()

    def build_board(self, parent: tk.Misc) -> None:
        self.photo = tk.PhotoImage(master=parent)
        self.canvas = tk.Canvas(parent, width=PIXELS, height=PIXELS, highlightthickness=1)
        self.canvas.configure(highlightbackground="gray70", highlightcolor="gray30")
        self.canvas.create_image(1, 1, image=self.photo, anchor="nw")
        self.canvas.grid(row=0, column=0, sticky="n")
        self.canvas.bind("<Button-1>", self.click)
        self.canvas.bind("<B1-Motion>", self.drag)
        self.canvas.bind("<Key>", self.press)

    def build_controls(self, parent: tk.Misc) -> None:
        panel = ttk.Frame(parent, padding=(12, 0, 0, 0))
        panel.grid(row=0, column=1, sticky="n")
        self.buttons = {}
        actions = {"Start": self.start_or_pause, "Step": self.step}
        for name, action in (actions | {"Random": self.randomize, "Clear": self.clear}).items():
            self.buttons[name] = ttk.Button(panel, text=name, command=self.command(action))
            self.buttons[name].pack(fill="x", pady=(0, 4))

        def labelled(label: str, control: tk.Widget) -> None:
            ttk.Label(panel, text=label).pack(anchor="w", pady=(10, 0))
            control.pack(fill="x")

        scale = partial(tk.Scale, panel, from_=1, orient="horizontal", highlightthickness=0)
        labelled("Generations a second", scale(to=FASTEST, variable=self.speed))
        labelled("Random density, %", scale(to=100, variable=self.density))
        sizes = ["20", "50", "100", "250", "500", "1000"]
        self.size_box = ttk.Combobox(panel, textvariable=self.size, values=sizes)
        self.rule_box = ttk.Combobox(panel, textvariable=self.rule, values=RULES, height=len(RULES))
        boxes = ("Board size", self.size_box, self.resize), ("Rule", self.rule_box, self.set_rule)
        for label, box, action in boxes:
            labelled(f"{label} (pick, or type and Enter)", box)
            for event in ("<Return>", "<KP_Enter>", "<<ComboboxSelected>>"):
                box.bind(event, self.command(action))
        self.wrap_box = ttk.Checkbutton(panel, text="Wrap the edges", variable=self.edges)
        self.wrap_box.configure(onvalue="wrap", offvalue="dead", command=self.command(self.wrap))
        self.wrap_box.pack(anchor="w", pady=(14, 4))
        self.ages_box = ttk.Checkbutton(panel, text="Colour by age", variable=self.ages)
        self.ages_box.configure(command=self.command(self.draw))
        self.ages_box.pack(anchor="w")

    def build_menus(self) -> None:
        bar = tk.Menu(self.root, tearoff=False)
        self.root.configure(menu=bar)
        self.file_menu = tk.Menu(bar, tearoff=False)
        self.file_menu.add_command(label="Open...", command=self.command(self.open))
        self.file_menu.add_command(label="Save as...", command=self.command(self.save))
        self.file_menu.add_command(label="Quit", command=self.close)
        bar.add_cascade(label="File", menu=self.file_menu)
        self.pattern_menu = tk.Menu(bar, tearoff=False)
        bar.add_cascade(label="Patterns", menu=self.pattern_menu)
        for family in dict.fromkeys(entry.family for entry in CATALOGUE.values()):
            menu = tk.Menu(self.pattern_menu, tearoff=False)
            self.pattern_menu.add_cascade(label=family.capitalize(), menu=menu)
            for name in Pattern.names(family):
                menu.add_command(label=name, command=self.command(partial(self.choose, name)))

    def command(self, action: Callable[[], None]) -> Callable[..., None]:
        """Wrap an action so that its errors pop up, and the keys go back to the board."""

        def run(*_: object) -> None:
            try:
                action()
            except (CellsimError, OSError) as error:
                messagebox.showerror("Life", str(error), parent=self.root)
            with suppress(tk.TclError):  # The window may be closed while a dialog is open.
                self.size.set(str(self.settings.size))
                self.rule.set(self.settings.rule)
                self.edges.set(self.board.edges)
                self.canvas.focus_set()
                self.remember()

        return run

    def draw(self, news: str = "") -> None:
        board, ages = self.board, self.ages.get()
        board.track_ages = ages
        picture = render.pixels(board, size=PIXELS, ages=ages, lines=True)
        height, width, _ = picture.shape
        data = b"P6 %d %d 255 " % (width, height) + picture.tobytes()
        self.photo.configure(data=data, format="ppm", width=width, height=height)
        edges = "" if board.edges in ("dead", "wrap") else f"Edges {board.edges}"
        parts = [f"Generation {board.generation:,}", f"Population {board.population:,}", news]
        self.status.set("     ".join(filter(None, [*parts, edges])))

    def cell_at(self, event: "tk.Event[tk.Canvas]") -> tuple[int, int]:
        rows, cols = self.board.shape
        # The canvas has a border of one pixel.
        row, col = (event.y - 1) * rows, (event.x - 1) * cols
        return row // self.photo.height(), col // self.photo.width()

    def on_board(self, row: int, col: int) -> bool:
        return 0 <= row < self.board.shape[0] and 0 <= col < self.board.shape[1]

    def click(self, event: "tk.Event[tk.Canvas]") -> None:
        self.canvas.focus_set()
        self.pen, self.pen_at = 1, self.cell_at(event)
        if self.on_board(*self.pen_at):
            self.board.toggle(*self.pen_at)
            self.pen = self.board[self.pen_at]
            self.draw()

    def drag(self, event: "tk.Event[tk.Canvas]") -> None:
        """Go on as the click began, through every cell that a quick mouse has skipped."""
        start, self.pen_at = self.pen_at, self.cell_at(event)
        length = max(abs(start[0] - self.pen_at[0]), abs(start[1] - self.pen_at[1]))
        for row, col in np.linspace(start, self.pen_at, length + 1).round().astype(int).tolist():
            if self.on_board(row, col):
                self.board[row, col] = self.pen
        self.draw()

    def press(self, event: "tk.Event[tk.Canvas]") -> None:
        keys = {"space": self.start_or_pause, "n": self.step, "r": self.randomize, "c": self.clear}
        # Ctrl-C, typed from habit, must not clear the drawing.
        if (action := keys.get(event.keysym.lower())) and not int(event.state) & CONTROL_KEY:
            action()

    def advance(self) -> None:
        outcome = next(self.outcomes)
        news = {
            "extinct": "Died out",
            "still": "Still",
            "cycle": f"Cycle of period {outcome.period}",
        }
        # An empty board needs no repeat to prove it, unless the rule gives birth on empty ground.
        is_dead = not self.board.population and 0 not in self.board.rule.birth
        said = news.get("extinct" if is_dead else outcome.kind)
        self.draw(f"{said} since generation {outcome.generation:,}" if said else "")

    def step(self) -> None:
        if self.timer:
            self.start_or_pause()
        self.advance()

    def start_or_pause(self) -> None:
        if self.timer:
            self.root.after_cancel(self.timer)
            self.timer = None
        else:
            self.keep_running()
        self.buttons["Start"].configure(text="Pause" if self.timer else "Start")

    def keep_running(self) -> None:
        due = time.monotonic() + 1 / self.speed.get()
        self.advance()
        self.root.update_idletasks()
        wait = max(round(1000 * (due - time.monotonic())), 1)
        self.timer = self.root.after(wait, self.keep_running)

    def randomize(self) -> None:
        self.board.randomize(density=self.density.get() / 100)
        self.draw()

    def clear(self) -> None:
        self.board.clear()
        self.draw()

    def wrap(self) -> None:
        self.board.edges = self.edges.get()
        self.draw()

    def set_rule(self) -> None:
        rule = Rule(self.rule.get())
        # Dying cells cannot stay under a rule that lacks their states.
        if rule.states < self.board.rule.states:
            self.board[self.board.to_array() >= rule.states] = 0
        self.board.rule = rule
        self.settings.rule = self.rule.get().strip()
        self.draw()

    def resize(self) -> None:
        if size := checked_size(self.size.get(), self.root):
            board = self.board.copy()
            board.resize(size)
            lost = self.board.population - board.population
            if not lost or self.agrees(f"That cuts off {lost:,} of the cells. Go on?"):
                self.adopt(board)

    def agrees(self, question: str) -> bool:
        return messagebox.askyesno("Board size", question, parent=self.root)

    def adopt(self, board: Board) -> None:
        if board.rule != self.board.rule:
            named = (name for name in Rule.names() if Rule(name) == board.rule)
            self.settings.rule = next(named, str(board.rule))
        self.board, self.outcomes = board, board.evolve()
        self.settings.size = max(board.shape)
        self.draw()

    def choose(self, name: str) -> None:
        self.load(Pattern.named(name).replace(rule=self.board.rule), CATALOGUE[name].room)

    def load(self, pattern: Pattern, room: tuple[int, int]) -> None:
        """Show a pattern alone, and offer a larger board if this one has less than `room`."""
        shape = rows, cols = self.board.shape
        side = min(max(*room, *shape), LARGEST)
        if (room[0] > rows or room[1] > cols) and side > min(shape):
            fits = pattern.shape[0] <= rows and pattern.shape[1] <= cols
            trouble = "needs more room to work" if fits else "does not fit"
            if self.agrees(f"The pattern {trouble}. Enlarge the board to {side}×{side}?"):
                shape = side, side
            elif not fits:
                return
        board = Board(self.board.shape, edges=self.board.edges)
        board.resize(shape)
        self.adopt(Board.from_pattern(pattern, shape=shape, edges=board.edges))

    def open(self) -> None:
        if not (path := filedialog.askopenfilename(parent=self.root)):
            return
        pattern = Pattern.load(path)
        on_grid = Board.from_pattern(pattern) if pattern.grid else None
        rows, cols = on_grid.shape if on_grid else pattern.shape
        if max(rows, cols) > LARGEST:
            message = f"The pattern is {cols:,}×{rows:,}, and this window stops at {LARGEST}."
            advice = "To see it, run: cellsim life FILE --watch"
            messagebox.showerror("Life", message, detail=advice, parent=self.root)
        elif on_grid is None:
            # A file does not say how much room it needs, so allow a quarter more each way.
            self.load(pattern, (rows + rows // 2 + 2, cols + cols // 2 + 2))
        elif (rows <= self.board.shape[0] and cols <= self.board.shape[1]) or self.agrees(
            f"The pattern has its own grid. Enlarge the board to {cols}×{rows}?"
        ):
            self.adopt(on_grid)

    def save(self) -> None:
        ask = filedialog.asksaveasfilename
        if path := ask(parent=self.root, defaultextension=".rle", filetypes=SAVE_TYPES):
            self.board.to_pattern().save(path)

    def remember(self) -> None:
        self.settings.speed = self.speed.get()
        self.settings.save()

    def close(self) -> None:
        self.remember()
        if self.timer:
            self.root.after_cancel(self.timer)
        self.root.destroy()


def main() -> None:
    try:
        root = tk.Tk()
    except tk.TclError as error:
        sys.exit(f"cannot open a window: {error}; in a terminal, try: cellsim life acorn --watch")
    root.withdraw()
    settings = Settings.load()
    if size := ask_size(root, settings.size):
        settings.size = size
        window = LifeWindow(root, settings)
        window.remember()
        root.deiconify()
        window.canvas.focus_force()
        root.mainloop()


if __name__ == "__main__":
    main()
