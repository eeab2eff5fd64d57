import importlib
import json

import numpy as np
import pytest

from cellsim import Board, Pattern, Rule, render
from cellsim.life import CATALOGUE

WHITE, BLACK = (255, 255, 255), (0, 0, 0)


@pytest.fixture
def demo(user):
    return importlib.import_module("examples.life_tk")


@pytest.fixture
def window(user, demo):
    return demo.LifeWindow(user.root, demo.Preferences(size=20, speed=60))


def middle(row, col):
    return 25 * col + 13, 25 * row + 13


def seen(window, row, col):
    return window.photo.get(*middle(row, col))


def choose(window, name):
    families = window.pattern_menu
    family = families.entrycget(CATALOGUE[name].family.capitalize(), "menu")
    families.nametowidget(family).invoke(name)


def test_it_asks_for_the_size_until_it_is_one(user, demo, monkeypatch):
    bad = ["abc", "", "0", "-5", "2.5", "1e3", "²", "4097", "9" * 5000]
    answers = [answer for text in bad for answer in (("ask", text), ("popup", "ok"))]
    user.will_answer(*answers, ("ask", " 25 "))
    monkeypatch.setattr("tkinter.Tk", lambda: user.root)
    monkeypatch.setattr(user.root, "mainloop", lambda: user.wait(user.root.winfo_viewable))
    demo.main()
    assert len(user.read) == len(bad)
    assert user.read[0] == "The size must be a whole number from 1 to 4096, not 'abc'."
    assert (user.root.title(), demo.Preferences.load().size) == ("Life", 25)


def test_cancelling_the_question_gives_no_size(user, demo):
    user.will_answer(("ask", None))
    assert demo.ask_size(user.root, 50) is None


def test_it_opens_as_one_empty_image_with_dead_edges(window):
    assert (window.photo.width(), window.photo.height()) == (500, 500)
    assert [window.canvas.type(item) for item in window.canvas.find_all()] == ["image"]
    assert (window.board, seen(window, 3, 3)) == (Board(20, edges="dead"), WHITE)


def test_a_click_toggles(user, window):
    user.click(window.canvas, middle(2, 19))
    assert (window.board[2, 19], seen(window, 2, 19)) == (1, BLACK)
    assert window.status.get().split() == ["Generation", "0", "Population", "1"]
    user.click(window.canvas, middle(2, 19))
    assert (window.board.population, seen(window, 2, 19)) == (0, WHITE)


def test_a_quick_drag_leaves_no_gaps_and_stops_at_the_edge(user, window):
    user.click(window.canvas, middle(5, 10), middle(5, -8))
    assert np.argwhere(window.board).tolist() == [[5, col] for col in range(11)]


@pytest.mark.parametrize("by_key", [False, True])
def test_buttons_and_keys(user, window, by_key):
    def do(button, key):
        user.press(window.canvas, key) if by_key else user.click(window.buttons[button])

    window.density.set(80)
    do("Random", "r")
    assert 270 < window.board.population < 370
    do("Step", "N")
    assert window.board.generation == 1
    do("Start", "space")
    assert window.buttons["Start"]["text"] == "Pause"
    user.wait(lambda: window.board.generation > 5)
    do("Start", "space")
    assert (window.timer, window.buttons["Start"]["text"]) == (None, "Start")
    do("Clear", "c")
    assert (window.board.generation, window.board.population) == (0, 0)


def test_control_c_does_not_clear(user, window):
    user.press(window.canvas, "r")
    window.canvas.event_generate("<Control-c>")
    assert window.board.population > 0


def test_keys_typed_into_a_box_do_not_reach_the_board(user, window):
    user.press(window.rule_box, "r")
    assert window.board.population == 0


@pytest.mark.parametrize(
    ("cells", "news"),
    [
        ([(5, 5)], "Died out since generation 1"),
        ([(5, 5), (5, 6), (6, 5)], "Still since generation 1"),
        ([(5, 4), (5, 5), (5, 6)], "Cycle of period 2 since generation 0"),
    ],
)
def test_it_says_how_the_board_has_settled(user, window, cells, news):
    for cell in cells:
        user.click(window.canvas, middle(*cell))
    for _ in range(3):
        user.press(window.canvas, "n")
    assert window.status.get().endswith(news)
    user.click(window.canvas, middle(15, 15))
    assert "since" not in window.status.get()


def test_every_family_of_rules_runs_and_keeps_the_drawing(user, window, demo):
    for rule in [*demo.RULES, "MAPARYXfg", "Life"]:
        user.press(window.canvas, "r")
        cells = window.board.to_array()
        user.enter(window.rule_box, rule)
        expected = Board.from_array(cells, rule=rule)
        assert window.board == expected
        user.press(window.canvas, "n")
        expected.step()
        colours = render.pixels(expected, size=20)[7].tolist()
        assert [list(seen(window, 7, col)) for col in range(20)] == colours


def test_dying_cells_go_when_the_rule_has_no_state_for_them(user, window):
    user.enter(window.rule_box, "Star Wars")
    window.board[0, :4] = [0, 1, 2, 3]
    user.enter(window.rule_box, "Maze")
    assert (window.board.rule, window.board[0, :4].tolist()) == (Rule("Maze"), [0, 1, 0, 0])


def test_a_bad_rule_or_size_pops_up_and_changes_nothing(user, window):
    for box, text, before in ((window.rule_box, "B9/S", "Life"), (window.size_box, "big", "20")):
        user.will_answer(("popup", "ok"))
        user.enter(box, text)
        assert text in user.read[-1]
        assert (box.get(), window.board) == (before, Board(20))


def test_shrinking_asks_before_it_cuts_cells_off(user, window):
    user.click(window.canvas, middle(0, 0))
    user.enter(window.size_box, "500")
    assert (window.board.shape, window.photo.get(240, 240)) == ((500, 500), BLACK)
    for answer, size, population in (("no", 500, 1), ("yes", 10, 0)):
        user.will_answer(("popup", answer))
        user.enter(window.size_box, "10")
        assert (window.board.shape[0], window.board.population) == (size, population)


def test_wrapping_and_ages(user, window):
    user.click(window.canvas, middle(0, 4), middle(0, 6))
    user.click(window.wrap_box)
    user.click(window.ages_box)
    user.press(window.canvas, "n")
    assert len({seen(window, 19, 5), seen(window, 0, 5), WHITE, BLACK}) == 4


def test_the_menu_has_the_whole_catalogue(user, window):
    user.enter(window.size_box, "80")
    for name in Pattern.names():
        choose(window, name)
        user.click(window.canvas, (253, 253))
        assert window.board == Board.from_pattern(Pattern.named(name), shape=80)
        window.edit_menu.invoke("Undo")


@pytest.mark.parametrize(
    ("size", "answer", "trouble", "after", "population"),
    [
        (20, "yes", "does not fit", 48, 36),
        (20, "no", "does not fit", 20, 0),
        (40, "yes", "needs more room", 48, 36),
        (40, "no", "needs more room", 40, 36),
    ],
)
def test_the_gun_offers_a_larger_board(user, window, size, answer, trouble, after, population):
    user.enter(window.size_box, str(size))
    user.will_answer(("popup", answer))
    choose(window, "gosper-gun")
    if population:
        user.click(window.canvas, (250, 250))
    assert window.editor.held is None
    assert trouble in user.read[0]
    assert "48×48" in user.read[0]
    assert (window.size_box.get(), window.board.population) == (str(after), population)


def test_what_is_saved_opens_again(user, window, tmp_path):
    user.enter(window.rule_box, "HighLife")
    user.click(window.wrap_box)
    user.press(window.canvas, "r")
    saved = window.board.copy()
    user.will_answer(("file", tmp_path / "mine"))
    window.file_menu.invoke("Save as...")
    user.press(window.canvas, "c")
    user.enter(window.rule_box, "Life")
    user.click(window.wrap_box)
    user.will_answer(("file", tmp_path / "mine.rle"))
    window.file_menu.invoke("Open...")
    assert (window.board, window.rule_box.get(), window.edges.get()) == (saved, "HighLife", "wrap")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x = 3, y = 1\n3o?!", "line 2"),
        ("x = 1, y = 1\no9999bo!", "stops at 4096"),
        ("x = 1, y = 1, rule = B3/S23:T5000,9\no!", "stops at 4096"),
    ],
)
def test_a_file_that_cannot_be_shown_leaves_the_drawing(user, window, tmp_path, content, message):
    (tmp_path / "bad.rle").write_text(content)
    user.click(window.canvas, middle(1, 1))
    user.will_answer(("file", tmp_path / "bad.rle"), ("popup", "ok"))
    window.file_menu.invoke("Open...")
    assert message in user.read[0]
    assert np.argwhere(window.board).tolist() == [[1, 1]]


def test_a_file_brings_its_own_grid(user, window, tmp_path):
    (tmp_path / "klein.rle").write_text("x = 3, y = 1, rule = 345/2/4:K10*,5\nABC!")
    user.will_answer(("file", tmp_path / "klein.rle"))
    window.file_menu.invoke("Open...")
    assert (window.photo.height(), window.rule_box.get()) == (250, "Star Wars")
    assert window.status.get().endswith("Edges K10*,5")
    user.click(window.canvas, (490, 240))
    user.click(window.canvas, (490, 400))
    assert (window.board[4, 9], window.board.population) == (1, 4)


def test_size_speed_and_rule_are_remembered(user, window, demo):
    user.enter(window.size_box, "33")
    user.enter(window.rule_box, "B36/S125")
    window.speed.set(7)
    user.press(window.canvas, "space")
    window.close()
    assert demo.Preferences.load() == demo.Preferences(size=33, speed=7, rule="B36/S125")


def test_damaged_settings_give_the_defaults(demo):
    path = demo.Preferences.path()
    path.parent.mkdir()
    wrong = [[], None, {"size": 0}, {"size": "9"}, {"speed": 1.5}, {"rule": "B9"}, {"rule": 3}]
    for content in [b"", b"\xff\x00{", b"[" * 10**5, *(json.dumps(w).encode() for w in wrong)]:
        path.write_bytes(content)
        assert demo.Preferences.load() == demo.Preferences()


def test_it_says_so_in_the_generation_that_the_last_cell_dies(user, window):
    user.click(window.canvas, middle(5, 5))
    user.press(window.canvas, "n")
    assert window.status.get().endswith("Died out since generation 1")


def test_two_gliders_can_be_set_to_collide(user, window):
    choose(window, "glider")
    user.click(window.canvas, middle(4, 4), middle(9, 9))
    choose(window, "glider")
    for key in "tt":
        user.press(window.canvas, key)
    window.canvas.event_generate("<Motion>", x=middle(14, 14)[0], y=middle(14, 14)[1])
    assert window.board.population == 5
    assert seen(window, 13, 13) not in (WHITE, BLACK)
    user.click(window.canvas, middle(14, 14))
    glider = Pattern.named("glider")
    both = glider.shift(3, 3) | glider.rotate(2).shift(13, 13)
    assert np.argwhere(window.board).tolist() == both.coords.tolist()


def test_a_held_pattern_stays_on_the_board_and_can_be_put_away(user, window):
    choose(window, "block")
    user.click(window.canvas, middle(0, 0))
    assert window.board[:2, :2].all()
    choose(window, "block")
    user.press(window.canvas, "Escape")
    user.click(window.canvas, middle(9, 9))
    assert window.board.population == 5


def test_undo_redo_and_rewind(user, window):
    user.click(window.canvas, middle(5, 4), middle(5, 8))
    drawn = window.board.copy()
    for _ in range(3):
        user.press(window.canvas, "n")
    ran = window.board.copy()
    user.click(window.canvas, middle(15, 15))
    user.press(window.canvas, "n")
    user.click(window.buttons["Rewind"])
    assert (window.board, window.board.generation) == (drawn, 0)
    generations = []
    for _ in range(3):
        window.canvas.event_generate("<Control-z>")
        generations.append(window.board.generation)
    assert (generations, window.board) == ([4, 3, 3], ran)
    for _ in range(5):
        user.click(window.buttons["Undo"])
    assert window.board == Board(20)
    window.edit_menu.invoke("Redo")
    assert window.board == drawn


def test_rewinding_goes_to_the_latest_start(user, window):
    for key in "rnr":
        user.press(window.canvas, key)
    start = window.board.copy()
    for key in ("n", "n", "Home"):
        user.press(window.canvas, key)
    user.click(window.canvas, middle(0, 0))
    start.toggle(0, 0)
    for key in ("n", "Home"):
        user.press(window.canvas, key)
    assert window.board == start


def test_rle_is_copied_and_pasted(user, window):
    user.root.clipboard_clear()
    user.root.clipboard_append("x = 3, y = 1, rule = B36/S23\r\n3o!")
    window.edit_menu.invoke("Paste RLE")
    user.click(window.canvas, middle(7, 7))
    assert (window.board[7, 6:9].tolist(), window.rule_box.get()) == ([1, 1, 1], "HighLife")
    user.click(window.canvas, middle(8, 6))
    window.edit_menu.invoke("Copy RLE")
    copied = Pattern.parse(user.root.clipboard_get())
    assert (render.text(copied), copied.rule) == ("OOO\nO..", Rule("HighLife"))
    user.root.clipboard_clear()
    user.will_answer(("popup", "ok"))
    window.edit_menu.invoke("Paste RLE")
    assert window.editor.held is None


def test_old_cells_look_old_when_ages_are_turned_on_in_mid_run(user, window):
    choose(window, "block")
    user.click(window.canvas, middle(0, 0))
    for _ in range(40):
        window.editor.step()
    user.click(window.canvas, middle(9, 9))
    user.click(window.ages_box)
    (red, _, blue), (new_red, _, new_blue) = seen(window, 0, 0), seen(window, 9, 9)
    assert blue > red
    assert new_red > new_blue


def test_clear_pauses(user, window):
    for key in ("r", "space", "c"):
        user.press(window.canvas, key)
    assert (window.timer, window.buttons["Start"]["text"]) == (None, "Start")


def test_a_rule_typed_without_enter_is_used(user, window):
    window.rule.set("Seeds")
    user.click(window.buttons["Step"])
    assert (window.board.rule, window.board.generation) == (Rule("Seeds"), 1)
    window.rule.set("B9")
    user.will_answer(("popup", "ok"))
    user.click(window.buttons["Step"])
    assert (window.rule_box.get(), window.board.generation) == ("Seeds", 1)


def test_a_wireworld_circuit_can_be_built(user, window):
    user.enter(window.rule_box, "WireWorld")
    user.enter(window.pen_box, "3")
    user.click(window.canvas, middle(5, 0), middle(5, 5))
    for state in (2, 1):
        user.press(window.canvas, str(state))
        user.click(window.canvas, middle(5, 2 - state))
    user.press(window.canvas, "n")
    assert window.board[5, :7].tolist() == [3, 2, 1, 3, 3, 3, 0]
    assert seen(window, 5, 5) == (230, 170, 40)
    user.will_answer(("popup", "ok"))
    user.enter(window.pen_box, "4")
    assert "its last is 3" in user.read[0]


def test_a_rule_file_opens(user, window, tmp_path):
    rule = Rule.from_function(lambda centre, _: (centre + 1) % 3, states=3, by_count=True)
    rule.save(tmp_path / "Wheel.rule")
    user.will_answer(("file", tmp_path / "Wheel.rule"))
    window.file_menu.invoke("Open...")
    user.press(window.canvas, "n")
    assert (window.rule_box.get(), window.board.population) == ("Wheel", 400)


def test_the_wheel_zooms_and_the_right_button_pans(user, window):
    user.enter(window.size_box, "32")
    window.canvas.event_generate("<Button-4>", x=1, y=1)
    user.click(window.canvas, (495, 495))
    window.canvas.event_generate("<Button-3>", x=495, y=5)
    window.canvas.event_generate("<B3-Motion>", x=5, y=5)
    user.press(window.canvas, "Down")
    user.click(window.canvas, (495, 495))
    assert np.argwhere(window.board).tolist() == [[15, 15], [17, 30]]
    user.press(window.canvas, "minus")
    assert window.editor.cell_at(0.99, 0.99) == (31, 31)
