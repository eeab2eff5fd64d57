"""The user's code: it travels, each run gets its own copy, and a folder knows if it changed."""

import functools
import importlib
import sys
import types

import pytest

from cellsim import CheckpointError, Island
from cellsim.island.species import Rabbit
from cellsim.island.sweeps.fingerprint import Fingerprint
from tests.island.sweeps.support import SMALL, run_script, sweep

STUDY = '''
import dataclasses, enum, functools, logging, re
import numpy as np
from cellsim import Predator, Traits
from cellsim.island.species import Rabbit

LIMIT = 3
NAMES = {"wolf", "rabbit", "lynx", ("a", frozenset("bcd"))}
TABLE = np.arange(2000.0)
PATTERN = re.compile("w.*")
RNG = np.random.default_rng(5)
LOG = logging.getLogger("study")
UNUSED = 1

class Mode(enum.Enum):
    GENTLE = 1

@dataclasses.dataclass(frozen=True)
class Policy:
    share: float = 0.5

    @property
    def double(self):
        return 2 * self.share

POLICY = Policy(0.25)

@functools.cache
def steps(n):
    return 0 if n == 0 else 1 + steps(n - 1)

def make(offset):
    def hook(island, scale=1.5, *, floor=0):
        """Measure things."""
        class Local:
            size = 4
        try:
            known = sum(name in NAMES or name in {"x", "y", "z"} for name in island.counts())
        except KeyError:
            known = 0
        LOG.debug("%s", PATTERN)
        total = np.sum(TABLE) + steps(LIMIT) + POLICY.double + Mode.GENTLE.value + RNG.random()
        return dict(total=total * scale + offset + floor, known=known + Local.size)
    return hook

class Sickly(Rabbit):
    risk = 0.125

    def live(self, here):
        if here.rng.chance(self.risk):
            self.die()

class SickRabbit(Sickly):
    state = {"infected": 0}

    def live(self, here):
        super().live(here)

class Lynx(Predator):
    traits = Traits(weight=20, capacity=10, speed=2, meal=3, diet={"rabbit": 0.7}, density=2)

hook = functools.partial(make(10), floor=7)
config = SMALL.with_species(SickRabbit, Lynx).updated({"width": 2, "height": 1, "ticks": 2})
'''


def study(source, **options):
    names = {"__name__": "__main__", "SMALL": SMALL}
    exec(source, names)
    return sweep(names["config"], before_tick=names["hook"], **options)


def edited(old, new):
    assert STUDY.count(old) == 1
    return STUDY.replace(old, new)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, study(STUDY, out=folder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LIMIT = 3", "LIMIT = 4", "before_tick has changed, in its use of LIMIT"),
        ('"bcd"', '"bce"', "NAMES"),
        ("arange(2000.0)", "arange(2000.0); TABLE[1000] = 0", "TABLE"),
        ("w.*", "r.*", "PATTERN"),
        ("default_rng(5)", "default_rng(6)", "RNG"),
        ("GENTLE = 1", "GENTLE = 2", "Mode"),
        ("Policy(0.25)", "Policy(0.75)", "POLICY"),
        ("2 * self.share", "3 * self.share", "POLICY"),
        ("1 + steps", "2 + steps", "steps"),
        ("make(10)", "make(11)", "offset"),
        ("floor=7", "floor=8", "before_tick has changed"),
        ("scale=1.5", "scale=2.5", "before_tick has changed"),
        ("total * scale", "total / scale", "before_tick has changed"),
        ("np.sum", "np.max", "before_tick has changed"),
        ("dict(total=", "dict(whole=", "before_tick has changed"),
        ('"z"', '"wolf"', "before_tick has changed"),
        ("size = 4", "size = 5", "before_tick has changed"),
        ("risk = 0.125", "risk = 0.25", "class of the rabbit has changed"),
        ("if here.rng", "if not here.rng", "class of the rabbit has changed"),
        ('"infected": 0', '"infected": 1', "class of the rabbit has changed"),
        ("(SickRabbit, Lynx)", "(Lynx)", "it ran with the class of the rabbit"),
        ("weight=20", "weight=21", "species.lynx.weight is 20"),
    ],
)
def test_changed_code_is_refused(stored, old, new, message):
    with pytest.raises(CheckpointError, match=message):
        study(edited(old, new), out=stored[0])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 3", "\n\n# A note.\nLIMIT = 3"),
        ("UNUSED = 1", "UNUSED = 2"),
        ("Measure things.", "Measure more."),
        ('        """Measure things."""\n', ""),
        ("    risk = 0.125", '    """Often ill."""\n    risk: float = 0.125'),
        ("known=known + Local.size", "\n known=known\n + Local.size,\n"),
        ("def steps(n):", "def steps(n: int) -> int:"),
        ("import numpy as np", "np = __import__('numpy')"),
        ("hook = functools", "steps(9); hook = functools"),
    ],
)
def test_code_that_only_looks_different_is_accepted(stored, old, new):
    folder, results = stored
    assert study(edited(old, new), out=folder, on_run=pytest.fail) == results


def test_a_script_is_the_same_in_a_new_process(stored, tmp_path):
    ending = """
new = []
vary = {"species.rabbit.litter": [1, 3]}
cellsim.sweep(config, vary, replicates=2, before_tick=hook, out=sys.argv[1], on_run=new.append)
print([run.replicate for run in new])
"""
    folder, results = stored
    assert run_script(tmp_path, STUDY + ending, folder, PYTHONHASHSEED="1") == "[1, 1]\n"
    assert run_script(tmp_path, "\n\n" + STUDY + ending, folder, PYTHONHASHSEED="2") == "[]\n"
    assert study(STUDY, replicates=2, out=folder) == study(STUDY, replicates=2) != results


HELPERS = """
from cellsim.island.species import Wolf
STEP = 1
calls = 0
def count():
    global calls
    calls += STEP
    return calls
class Tame(Wolf):
    def eat(self, here):
        pass
def unused():
    return 1
"""
HOOKS = {
    "name": "from helpers import count\nhook = lambda island: {'n': count()}",
    "module": "import helpers\nhook = lambda island: {'n': helpers.count() * 0 + helpers.calls}",
    "package": "import lab.helpers\nhook = lambda island: {'n': lab.helpers.count()}",
    "getattr": "import helpers\nhook = lambda island: {'n': getattr(helpers, 'co' + 'unt')()}",
    "inside": "def hook(i):\n    from helpers import STEP\n    return {'n': i.tick + STEP}",
    "nested": "def hook(i):\n    from lab import helpers\n    return {'n': i.tick + helpers.STEP}",
}


@pytest.fixture
def with_helpers(tmp_path, monkeypatch):
    """Run a study as a new process would, with these helpers beside it."""

    def run(helpers, hook):
        (tmp_path / "lab").mkdir(exist_ok=True)
        for file in ("helpers.py", "lab/helpers.py"):
            (tmp_path / file).write_text(helpers)
        try:
            return study(f"{hook}\nconfig = SMALL", out=tmp_path / "out")
        finally:
            for name in ("helpers", "lab", "lab.helpers"):
                sys.modules.pop(name, None)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return run


@pytest.mark.parametrize("style", HOOKS)
def test_helpers_in_another_file_are_copied_and_compared(with_helpers, style):
    results = with_helpers(HELPERS, HOOKS[style])
    assert [run.history.measures["n"][5] for run in results.runs] == [6, 6]
    assert with_helpers("\n\n" + HELPERS, HOOKS[style]) == results
    if style not in ("getattr", "inside", "nested"):
        assert with_helpers(HELPERS.replace("return 1", "return 2"), HOOKS[style]) == results
    with pytest.raises(CheckpointError, match="before_tick has changed"):
        with_helpers(HELPERS.replace("STEP = 1", "STEP = 2"), HOOKS[style])


def test_a_module_that_cannot_be_copied_is_imported(with_helpers):
    helpers = "import threading\nLOCK = threading.Lock()\ndef hook(island):\n    with LOCK: pass"
    with pytest.warns(RuntimeWarning, match="the workers import them"):
        assert with_helpers(helpers, "from helpers import hook") == sweep()


def test_a_hook_from_an_installed_package_is_compared(tmp_path, monkeypatch):
    def hook(factor):
        module = types.ModuleType("installed")
        module.__file__ = str(tmp_path / "site-packages" / "installed.py")
        exec(f"def helper(): return {factor}\ndef hook(island): return helper()", vars(module))
        monkeypatch.setitem(sys.modules, "installed", module)
        return module.hook

    assert sweep(before_tick=hook(1), out=tmp_path) == sweep(before_tick=hook(1), out=tmp_path)
    with pytest.raises(CheckpointError, match="in its use of helper"):
        sweep(before_tick=hook(2), out=tmp_path)


def test_a_class_from_a_factory_is_compared(tmp_path):
    def config(age):
        def live(self, here):
            if self.age == age:
                self.die()

        return SMALL.with_species(type("Frail", (Rabbit,), {"live": live}))

    assert sweep(config(3), out=tmp_path) == sweep(config(3), out=tmp_path) != sweep()
    with pytest.raises(CheckpointError, match="in its use of age"):
        sweep(config(4), out=tmp_path)


def test_a_sweep_leaves_the_users_classes_as_they_were():
    names = {"__name__": "__main__", "SMALL": SMALL}
    exec(STUDY, names)
    method = names["Sickly"].live
    run = sweep(names["config"]).runs[0]
    assert names["Sickly"].live is method
    assert Island(names["config"].updated(run.values), seed=run.seed).run() == run.history


def _measure(island, quota):
    return {"quota": quota}


class _Hunter:
    def __init__(self, quota):
        self.quota = quota

    @functools.wraps(_measure)
    def hunt(self, island):
        return _measure(island, self.quota)


def _by_name(quota):
    variables = {"QUOTA": quota}
    exec("def hook(island): return {'quota': globals()['QUOTA']}", variables)
    return variables["hook"]


@pytest.mark.parametrize(
    "make",
    [
        lambda quota: functools.update_wrapper(functools.partial(_measure, quota=quota), _measure),
        lambda quota: _Hunter(quota).hunt,
        _by_name,
    ],
)
def test_a_number_is_seen_however_the_hook_holds_it(make):
    one, same, other = (Fingerprint({"hook": make(quota)}, 2).whole for quota in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize(
    "line",
    [
        "import far_policy",
        "from far_rules import hunt",
        "import far_rules.hunt",
        "__import__('far_policy')",
    ],
)
def test_a_change_is_seen_at_any_depth_of_imports(tmp_path, monkeypatch, line):
    (tmp_path / "far_rules").mkdir()
    (tmp_path / "far_policy.py").write_text("import far_rules.hunt")
    (tmp_path / "far_rules" / "__init__.py").touch()
    (tmp_path / "far_rules" / "hunt.py").write_text("def quota():\n from . import limits")
    monkeypatch.syspath_prepend(tmp_path)
    variables, digests = {}, []
    exec(f"def hook(island):\n {line}", variables)
    for text in ("QUOTA = 1", "# A note.\nQUOTA = 1", "QUOTA = 2"):
        (tmp_path / "far_rules" / "limits.py").write_text(text)
        importlib.invalidate_caches()
        digests.append(Fingerprint({"hook": variables["hook"]}, 2).whole)
    assert digests[0] == digests[1] != digests[2]
