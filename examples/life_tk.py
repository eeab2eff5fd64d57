"""Life in a window: python examples/life_tk.py"""

import sys
import time
import tkinter as tk
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tkinter import filedialog, messagebox, simpledialog, ttk

from cellsim import Board, CellsimError, Pattern, Rule
from cellsim.cli.window_life import FASTEST, LARGEST, Editor, Preferences, own_board, require_fit
from cellsim.life import CATALOGUE
from cellsim.render.camera import ARROWS
from cellsim.render.canvas import as_ppm

PIXELS = 500
CONTROL_KEY = 0x4
# After the names come an isotropic, a hexagonal and a von Neumann rule. Any other can be typed.
RULES = [*Rule.names(), "B2-a/S12", "B2/S34H", "B13/S012V"]
HELP = (
    "Click or drag to draw.   Space: start or pause   N: step   R: random   C: clear\n"
    "Wheel, + and -: zoom   Right button or arrows: pan   1 to 9: the state to draw"
)
HOLDING = "Click to place the pattern.\nT: turn   F: flip   Escape: put it away"
SAVE_TYPES = [("RLE", ".rle"), ("Plaintext", ".cells"), ("Life 1.06", ".lif"), ("Macrocell", ".mc")]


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
    def __init__(self, root: tk.Tk, preferences: Preferences) -> None:
        self.root, self.preferences = root, preferences
        self.editor = Editor(preferences.size, preferences.rule)
        self.timer: str | None = None
        self.size, self.rule, self.pen, self.edges = (tk.StringVar(root) for _ in range(4))
        self.status, self.help = tk.StringVar(root), tk.StringVar(root)
        self.speed = tk.IntVar(root, preferences.speed)
        self.density = tk.IntVar(root, 30)
        self.ages = tk.BooleanVar(root, False)

        root.title("Life")
        root.resizable(False, False)
        root.protocol("WM_DELETE_WINDOW", self.close)
        frame = ttk.Frame(root, padding=10)
        frame.pack()
        self.build_board(frame)
        self.build_controls(frame)
        self.build_menus()
        ttk.Label(frame, textvariable=self.status, width=1).grid(columnspan=2, sticky="ew", pady=6)
        ttk.Label(frame, textvariable=self.help, foreground="gray40").grid(columnspan=2, sticky="w")
        self.show_settings()

    @property
    def board(self) -> Board:
        return self.editor.board

    def build_board(self, parent: tk.Misc) -> None:
        self.photo = tk.PhotoImage(master=parent)
        canvas = self.canvas = tk.Canvas(parent, width=PIXELS, height=PIXELS, highlightthickness=1)
        canvas.configure(highlightbackground="gray70", highlightcolor="gray30")
        canvas.create_image(1, 1, image=self.photo, anchor="nw")
        canvas.grid(row=0, column=0, sticky="n")
        canvas.bind("<Button-1>", lambda e: self.do(partial(self.editor.press, self.cell_at(e))))
        canvas.bind("<B1-Motion>", self.drag)
        canvas.bind("<Motion>", self.point)
        # The right button is 2 on a Mac, and the wheel is 4 and 5 on X11.
        for button in "23":
            canvas.bind(f"<Button-{button}>", self.point)
            canvas.bind(f"<B{button}-Motion>", self.pull)
        for wheel in ("<MouseWheel>", "<Button-4>", "<Button-5>"):
            canvas.bind(wheel, self.zoom)
        canvas.bind("<Key>", self.press)

    def build_controls(self, parent: tk.Misc) -> None:
        panel = ttk.Frame(parent, padding=(12, 0, 0, 0))
        panel.grid(row=0, column=1, sticky="n")
        grid = ttk.Frame(panel)
        grid.pack(fill="x")
        grid.columnconfigure((0, 1), weight=1)
        actions = {
            "Start": self.start_or_pause,
            "Step": self.paused(self.editor.step),
            "Rewind": self.paused(self.editor.rewind),
            "Undo": self.paused(self.editor.undo),
            "Random": lambda: self.editor.randomize(self.density.get() / 100),
            "Clear": self.paused(self.editor.clear),
        }
        self.buttons = {}
        for index, (name, action) in enumerate(actions.items()):
            self.buttons[name] = ttk.Button(grid, text=name, command=partial(self.do, action))
            self.buttons[name].grid(row=index // 2, column=index % 2, sticky="ew", padx=1, pady=2)
        editor, camera = self.editor, self.editor.camera
        self.keys: dict[str, Callable[[], None]] = {
            **{"space": actions["Start"], "n": actions["Step"], "home": actions["Rewind"]},
            **{"r": actions["Random"], "c": actions["Clear"], "t": editor.turn, "f": editor.flip},
            "escape": partial(setattr, editor, "held", None),
            **dict.fromkeys(("plus", "equal", "kp_add"), partial(camera.zoom, 1)),
            **dict.fromkeys(("minus", "kp_subtract"), partial(camera.zoom, -1)),
            **{key: partial(camera.nudge, *way) for key, way in ARROWS.items()},
            **{digit: partial(editor.set_pen, digit) for digit in "123456789"},
        }

        def labelled(label: str, control: tk.Widget) -> None:
            ttk.Label(panel, text=label).pack(anchor="w", pady=(10, 0))
            control.pack(fill="x")

        scale = partial(tk.Scale, panel, from_=1, orient="horizontal", highlightthickness=0)
        labelled("Generations a second", scale(to=FASTEST, variable=self.speed))
        labelled("Random density, %", scale(to=100, variable=self.density))
        sizes = ["20", "50", "100", "250", "500", "1000"]
        self.size_box = ttk.Combobox(panel, textvariable=self.size, values=sizes)
        self.rule_box = ttk.Combobox(panel, textvariable=self.rule, values=RULES, height=len(RULES))
        self.pen_box = ttk.Combobox(panel, textvariable=self.pen)
        boxes = {"Board size": self.size_box, "Rule": self.rule_box, "State to draw": self.pen_box}
        for label, box in boxes.items():
            labelled(label, box)
            for event in ("<Return>", "<KP_Enter>", "<<ComboboxSelected>>"):
                box.bind(event, lambda _: self.do(self.draw))
        self.swatch = tk.Frame(panel, height=8)
        self.swatch.pack(fill="x")
        self.wrap_box = ttk.Checkbutton(panel, text="Wrap the edges", variable=self.edges)
        self.wrap_box.configure(onvalue="wrap", offvalue="dead")
        self.wrap_box.configure(
            command=lambda: self.do(partial(editor.set_edges, self.edges.get()))
        )
        self.wrap_box.pack(anchor="w", pady=(14, 4))
        self.ages_box = ttk.Checkbutton(panel, text="Colour by age", variable=self.ages)
        self.ages_box.configure(command=partial(self.do, self.draw))
        self.ages_box.pack(anchor="w")

    def build_menus(self) -> None:
        bar = tk.Menu(self.root, tearoff=False)
        self.root.configure(menu=bar)

        def cascade(parent: tk.Menu, label: str) -> tk.Menu:
            parent.add_cascade(label=label, menu=(menu := tk.Menu(parent, tearoff=False)))
            return menu

        self.file_menu, self.edit_menu = cascade(bar, "File"), cascade(bar, "Edit")
        self.shortcuts = {}
        for menu, label, key, action in (
            (self.file_menu, "Open...", "o", self.open),
            (self.file_menu, "Save as...", "s", self.save),
            (self.edit_menu, "Undo", "z", self.paused(self.editor.undo)),
            (self.edit_menu, "Redo", "y", self.paused(self.editor.redo)),
            (self.edit_menu, "Copy RLE", "c", self.copy),
            (self.edit_menu, "Paste RLE", "v", self.paste),
        ):
            self.shortcuts[key] = action
            shortcut = f"Ctrl+{key.upper()}"
            menu.add_command(label=label, accelerator=shortcut, command=partial(self.do, action))
        self.file_menu.add_command(label="Quit", command=self.close)
        self.pattern_menu = cascade(bar, "Patterns")
        for family in dict.fromkeys(entry.family for entry in CATALOGUE.values()):
            menu = cascade(self.pattern_menu, family.capitalize())
            for name in Pattern.names(family):
                menu.add_command(label=name, command=partial(self.do, partial(self.choose, name)))

    def do(self, action: Callable[[], None]) -> None:
        """Take up what was typed, and act. Errors pop up, and the keys go back to the board."""
        try:
            if self.take_typed():
                action()
        except (CellsimError, OSError) as error:
            messagebox.showerror("Life", str(error), parent=self.root)
        with suppress(tk.TclError):  # The window may be closed while a dialog is open.
            self.show_settings()
            self.canvas.focus_set()
            self.remember()

    def take_typed(self) -> bool:
        """Obey the boxes, whether or not Enter was pressed. Return whether all was accepted."""
        size, rule, pen = self.size.get(), self.rule.get(), self.pen.get()
        shown_pen = str(self.editor.pen)
        if rule != self.preferences.rule:
            self.editor.set_rule(rule)
        if pen != shown_pen:
            self.editor.set_pen(pen)
        if size == str(self.preferences.size):
            return True
        side = checked_size(size, self.root)
        return side is not None and self.resize(side)

    def show_settings(self) -> None:
        self.preferences.size, self.preferences.rule = (
            max(self.board.shape),
            self.editor.rule_name(),
        )
        self.size.set(str(self.preferences.size))
        self.rule.set(self.preferences.rule)
        self.pen.set(str(self.editor.pen))
        self.pen_box.configure(values=[str(state) for state in range(1, self.board.rule.states)])
        self.swatch.configure(background=self.editor.pen_colour())
        self.edges.set(self.board.edges)
        self.help.set(HELP if self.editor.held is None else HOLDING)
        self.buttons["Start"].configure(text="Pause" if self.timer else "Start")
        self.draw()

    def draw(self) -> None:
        picture = self.editor.picture(PIXELS, self.ages.get())
        height, width, _ = picture.shape
        self.photo.configure(data=as_ppm(picture), format="ppm", width=width, height=height)
        self.status.set(self.editor.status())

    def cell_at(self, event: "tk.Event[tk.Canvas]") -> tuple[int, int]:
        # The canvas has a border of one pixel, and a pixel's middle is half of one further on.
        down, across = (event.y - 0.5) / self.photo.height(), (event.x - 0.5) / self.photo.width()
        return self.editor.cell_at(down, across)

    def drag(self, event: "tk.Event[tk.Canvas]") -> None:
        self.editor.drag(self.cell_at(event))
        self.draw()

    def point(self, event: "tk.Event[tk.Canvas]") -> None:
        self.editor.pointer = self.cell_at(event)
        if self.editor.held is not None:
            self.draw()

    def pull(self, event: "tk.Event[tk.Canvas]") -> None:
        row, col = cell = self.cell_at(event)
        grabbed = self.editor.pointer or cell
        self.editor.camera.pan(grabbed[0] - row, grabbed[1] - col)
        self.draw()

    def zoom(self, event: "tk.Event[tk.Canvas]") -> None:
        self.editor.camera.zoom(1 if event.num == 4 or event.delta > 0 else -1, self.cell_at(event))
        self.draw()

    def press(self, event: "tk.Event[tk.Canvas]") -> None:
        keys = self.shortcuts if int(event.state) & CONTROL_KEY else self.keys
        if action := keys.get(event.keysym.lower()):
            self.do(action)

    def paused(self, action: Callable[[], None]) -> Callable[[], None]:
        def run() -> None:
            self.pause()
            action()

        return run

    def pause(self) -> None:
        if self.timer:
            self.root.after_cancel(self.timer)
            self.timer = None

    def start_or_pause(self) -> None:
        (self.pause if self.timer else self.keep_running)()

    def keep_running(self) -> None:
        due = time.monotonic() + 1 / self.speed.get()
        self.editor.step()
        self.draw()
        self.root.update_idletasks()
        wait = max(round(1000 * (due - time.monotonic())), 1)
        self.timer = self.root.after(wait, self.keep_running)

    def resize(self, side: int) -> bool:
        board = self.editor.resized(side)
        lost = self.board.population - board.population
        if agreed := not lost or self.agrees(f"That cuts off {lost:,} of the cells. Go on?"):
            self.editor.adopt(board)
        return agreed

    def agrees(self, question: str) -> bool:
        return messagebox.askyesno("Board size", question, parent=self.root)

    def make_room(self, pattern: Pattern, room: tuple[int, int]) -> bool:
        """Offer a larger board if this one has less than `room`. Return whether it fits."""
        require_fit(pattern.shape)
        shape = rows, cols = self.board.shape
        side, fits = min(max(*room, *shape), LARGEST), pattern.shape[0] <= rows
        fits &= pattern.shape[1] <= cols
        if (room[0] > rows or room[1] > cols) and side > min(shape):
            trouble = "needs more room to work" if fits else "does not fit"
            if self.agrees(f"The pattern {trouble}. Enlarge the board to {side}×{side}?"):
                return self.resize(side)
        return fits

    def choose(self, name: str) -> None:
        if self.make_room(pattern := Pattern.named(name), CATALOGUE[name].room):
            self.editor.hold(pattern)

    def copy(self) -> None:
        self.root.clipboard_clear()
        self.root.clipboard_append(self.editor.rle())

    def paste(self) -> None:
        try:
            pattern = Pattern.parse(self.root.clipboard_get())
        except tk.TclError:
            messagebox.showerror("Life", "Copy a pattern's RLE first.", parent=self.root)
            return
        if self.make_room(pattern, pattern.shape):
            self.editor.hold(pattern)

    def open(self) -> None:
        if not (path := filedialog.askopenfilename(parent=self.root)):
            return
        if path.lower().endswith(".rule"):
            self.editor.set_rule(Rule.load(path))
            return
        pattern = Pattern.load(path)
        board = own_board(pattern)
        rows, cols = pattern.shape if board is None else board.shape
        if board is None:
            # A file does not say how much room it needs, so allow a quarter more each way.
            if self.make_room(pattern, (rows + rows // 2 + 2, cols + cols // 2 + 2)):
                self.editor.show_alone(pattern)
        elif (rows <= self.board.shape[0] and cols <= self.board.shape[1]) or self.agrees(
            f"The pattern has its own grid. Enlarge the board to {cols}×{rows}?"
        ):
            self.editor.adopt(board, anew=True)

    def save(self) -> None:
        ask = filedialog.asksaveasfilename
        if path := ask(parent=self.root, defaultextension=".rle", filetypes=SAVE_TYPES):
            self.board.to_pattern().save(path)

    def remember(self) -> None:
        self.preferences.speed = self.speed.get()
        self.preferences.save()

    def close(self) -> None:
        self.remember()
        self.pause()
        self.root.destroy()


def main() -> None:
    try:
        root = tk.Tk()
    except tk.TclError as error:
        sys.exit(f"cannot open a window: {error}; in a terminal, try: cellsim life acorn --watch")
    root.withdraw()
    preferences = Preferences.load()
    if size := ask_size(root, preferences.size):
        preferences.size = size
        window = LifeWindow(root, preferences)
        window.remember()
        root.deiconify()
        window.canvas.focus_force()
        root.mainloop()


if __name__ == "__main__":
    main()
