"""Each script is checked and then really run. What fails must be found, and what works must get no error."""

import itertools
import random

import pytest

from support.cases import ids
from support.live import check, error_ids, errors, make_environment, really_fails
from support.venvs import install, write_files

LIBRARY = {
    "trainlib/__init__.py": "from .config import Config, Scheduler\nfrom .registry import build\n",
    "trainlib/config.py": """
import enum, functools, importlib.util, os
from dataclasses import dataclass, field

class Scheduler(str, enum.Enum):
    LINEAR = "linear"
    COSINE = "cosine"

    @classmethod
    def _missing_(cls, value):
        raise ValueError(f"{value} is not a valid {cls.__name__}, choose from {list(cls._value2member_map_)}")

def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@logged
def positive(name, value):
    if not isinstance(value, int) or value <= 0:
        raise ValueError(f"{name} must be a positive integer, got {value!r}")

@dataclass
class Base:
    steps: int = 10
    fp16: bool = False
    bf16: bool = False

    def __post_init__(self):
        positive("steps", self.steps)
        if self.fp16 and self.bf16:
            raise ValueError("At most one of fp16 and bf16 can be True")

@dataclass
class Config(Base):
    scheduler: str = "linear"
    warmup: int = 0
    report_to: list = field(default_factory=list)

    @property
    def decaying(self):
        return self.steps - self.warmup

    def __post_init__(self):
        super().__post_init__()
        self.scheduler = Scheduler(self.scheduler)
        assert self.decaying >= 0, "warmup is longer than the run"
        for tracker in self.report_to:
            if importlib.util.find_spec(tracker) is None:
                raise ImportError(f"{tracker} is not installed")
        try:
            positive("warmup", self.warmup)
        except ValueError:
            self.warmup = 0
""",
    "trainlib/registry.py": """
KINDS = {}

def register(name):
    def add(cls):
        KINDS[name] = cls
        return cls
    return add

@register("sgd")
class Sgd:
    def __init__(self, lr, momentum=0.0, nesterov=False):
        if nesterov and not momentum > 0:
            raise ValueError("Nesterov needs a momentum")

@register("adam")
class Adam:
    def __init__(self, lr, betas=(0.9, 0.999)):
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"Invalid betas: {betas}")

def build(name, **options):
    return KINDS[name.lower()](**options)
""",
    "trainlib/hooks.py": """
class Callback:
    def on_step(self, step, logs):
        pass

class Loop:
    def __init__(self, callbacks):
        self.callbacks, self.best = callbacks, None

    def validate(self):
        import threading
        worker = threading.Thread(target=lambda: setattr(self, "best", 1))
        worker.start()
        worker.join()

    def fit(self):
        self.compute_loss(1, count=2)

    def compute_loss(self, batch, count=None):
        return batch
""",
}
MENU = {
    "Config(": {
        "steps": [100, 0, "'ten'", 2.5],
        "fp16": [True, False],
        "bf16": [True, False],
        "scheduler": ["'cosine'", "'linear'", "'cosine_with_warmup'"],
        "warmup": [0, -1, 5, 500],
        "report_to": [[], ["torch"], ["absent_tracker"]],
    },
    "build('SGD', lr=1, ": {"momentum": [0, 0.9], "nesterov": [True, False], "betas": [(0.9, 0.9)]},
    "build('adam', lr=1, ": {"betas": [(0.9, 0.99), (0.9, 1.0)], "momentum": [0.9]},
}


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = make_environment(tmp_path_factory.mktemp("library") / "env")
    install(folder, "trainlib", "1.0", LIBRARY)
    return folder


def drawn_calls(count):
    draw = random.Random(12)
    for start in itertools.islice(itertools.cycle(MENU), count):
        names = draw.sample(sorted(MENU[start]), draw.randint(1, min(3, len(MENU[start]) - 1)))
        yield start + ", ".join(f"{name}={draw.choice(MENU[start][name])}" for name in names) + ")"


@pytest.mark.parametrize("call", sorted(set(drawn_calls(75))))
def test_a_drawn_call_is_an_error_exactly_when_it_fails(call, env, project):
    write_files(project, {"train.py": f"from trainlib import Config, build\n{call}\n"})
    assert bool(errors(env, "train.py")) == really_fails(env, "train.py")


WORKING = {
    "the origin of a union": (
        "import sys, typing\nif (3, 10) <= sys.version_info < (3, 14):\n"
        "    assert typing.get_origin(int | None) is not typing.Union\n"
        "    assert typing.get_origin(typing.Literal[1] | None) is typing.Union\n"
    ),
    "a partial": "import functools\nassert isinstance(functools.partial(Config, 1), functools.partial)",
    "a global of a function": "def set_up():\n    global size\n    size = 1\nlist(map(lambda f: f(), [set_up]))\nsize",
    "a name from a star": "from os.path import *\njoin",
    "a name put into globals": "import os\nglobals()[os.sep and 'size'] = 1\nsize",
    "a name put into builtins": "import builtins\nbuiltins.size = 1\nsize",
    "a name that is tried": "try:\n    unicode\nexcept NameError:\n    pass",
    "a name in an annotation": "def f(x: 'Later'): pass\nf(1)",
    "a path that is made": "import os\nos.makedirs('out')\nassert os.path.isdir('out')",
    "a path that is written": "import os\nopen('out', 'w').close()\nif not os.path.exists('out'):\n    raise OSError",
    "a folder that is listed": "import os\nos.makedirs('runs/a')\nos.listdir('runs')",
    "a folder of unknown name": "import os\nos.makedirs(f'runs/{os.getpid()}')\nos.listdir('runs')",
    "a folder made by its path": "import pathlib\nout = pathlib.Path('out')\nout.mkdir()\nassert out.is_dir()",
    "a file that a library makes": "import logging\nlogging.FileHandler('log.txt')\nopen('log.txt')",
    "a name put into a module": "import os, sys\nsys.modules[__name__].__dict__.update(size=1)\nsize",
    "replaced by another program": "import os, sys\nos.execv(sys.executable, ['python', '-V'])\nConfig(steps=0)",
    "a helper that returns early": (
        "import os\ndef size():\n    if os.getpid():\n        return 1\n    return 0\nConfig(steps=size())"
    ),
    "state after training": "from trainlib.hooks import Loop\nloop = Loop([])\nloop.validate()\nassert loop.best",
    "nothing to do": "import os\nif not os.path.exists('data'):\n    raise SystemExit(0)",
    "a name of an outer function": "def f():\n    size = 1\n    return lambda: [size for _ in 'a']\nf()()",
    "another kind of exists": "class Store:\n    exists = staticmethod(bool)\nassert Store().exists('key')",
    "caught": "try:\n    Config(steps=0)\nexcept ValueError:\n    pass",
    "suppressed": "import contextlib\nwith contextlib.suppress(ValueError):\n    Config(steps=0)",
    "undecided branch": "import random\nif random.random() > 2:\n    Config(steps=0)",
    "undecided value": "import random\nConfig(steps=random.randint(1, 2))",
    "never called": "def later():\n    Config(steps=0)",
    "left early": "import sys, random\nif random.random() < 2:\n    sys.exit(0)\nConfig(steps=0)",
    "patched": "import trainlib.config\ntrainlib.config.positive = lambda *_: None\nConfig(steps=0)",
    "registered": "from trainlib.registry import register\nregister('lion')(dict)\nbuild('lion')",
    "changed by unread code": "import pickle\nd = {}\ngetattr(d, pickle.loads(pickle.dumps('update')))(a=1)\nd['a']",
    "changed in a loop": "import os\nd = {}\nfor _ in os.listdir('.'):\n    d['a'] = 1\nd['a']",
    "deleted by a hook": "class D(dict):\n    __delattr__ = dict.__delitem__\nd = D(x=1)\ndel d.x\nConfig(**d)",
    "deleted by a method": (
        "class D(dict):\n    def __delattr__(self, name):\n        del self[name]\nd = D(x=1)\ndel d.x\nConfig(**d)"
    ),
    "generator": "def values():\n    yield 1\n    yield 0\nConfig(steps=next(values()))",
    "long loop": "n = 0\nwhile n < 100000:\n    n += 1\nassert n == 100000",
    "huge constant": "x = [0] * 10**6\ny = 2 ** 10**5\nassert len(x) == 10**6",
    "recursion": "def f(n):\n    return 0 if n == 0 else f(n - 1)\nassert f(500) == 0",
}


@pytest.mark.parametrize("name", WORKING)
def test_a_script_that_works_gets_no_error(name, env, project):
    write_files(project, {"train.py": f"from trainlib import Config, build\n{WORKING[name]}\n"})
    assert not really_fails(env, "train.py")
    assert error_ids(env, "train.py") == []


FAILING = {
    "missing argument": ("def train(a, b): pass\ntrain(1)", "refused-by-project"),
    "assert": ("size = 10\nassert size % 4 == 0", "refused-by-project"),
    "undefined name": ("def main():\n    np.zeros(1)\nmain()", "refused-by-project"),
    "required path": ("import os\nif not os.path.isdir('data'):\n    raise OSError('no data')", "file-not-found"),
    "another function's name": ("def a():\n    size = 1\ndef b():\n    return size\na()\nb()", "refused-by-project"),
    "path or exit": ("import os, sys\nif not os.path.exists('data'):\n    sys.exit('no data')", "file-not-found"),
    "file in a made folder": ("import os\nos.makedirs('out')\nopen('out/data.txt')", "file-not-found"),
    "under a guard for memory": ("try:\n    Config(steps=0)\nexcept MemoryError:\n    pass", "refused-by-library"),
    "after a short loop": (f"n = 0\nfor _ in {'x' * 30!r}:\n    n += 1\nassert n == 1", "refused-by-project"),
    "asserted path": ("from pathlib import Path\nassert Path('data').exists()", "file-not-found"),
    "behind a backport": (
        "try:\n    from typing import Literal\nexcept ImportError:\n    from typing_extensions import Literal\n"
        "assert int is Literal",
        "refused-by-project",
    ),
    "a copy of a dict's subclass": (
        "import copy\nclass Node(dict): pass\ncopy.deepcopy(Node(a=1))['b']",
        "refused-by-project",
    ),
    "missing key": ("config = {'lr': 1}\nconfig['learning_rate']", "refused-by-project"),
    "through a registry": ("build('adam', lr=1, momentum=1)", "refused-by-library"),
    "optional package": ("Config(report_to=['absent_tracker'])", "refused-without-package"),
}


@pytest.mark.parametrize("name", FAILING)
def test_a_script_that_fails_gets_one_error(name, env, project):
    script, expected = FAILING[name]
    write_files(project, {"train.py": f"from trainlib import Config, build\n{script}\n"})
    assert really_fails(env, "train.py")
    assert error_ids(env, "train.py") == [expected]


def test_the_finding_gives_the_flag_the_message_and_the_nearest_choice(env, project):
    script = """
import argparse
from trainlib import Config
parser = argparse.ArgumentParser()
parser.add_argument("--schedule")
Config(scheduler=parser.parse_args().schedule)
"""
    write_files(project, {"train.py": script})
    (found,) = errors(env, "train.py", "--schedule", "cosin")
    assert "--schedule" in str(found["found"])
    assert "cosin is not a valid Scheduler" in str(found)
    assert "trainlib/config.py" in str(found)
    assert "nearest valid choice is cosine" in str(found["remedies"])


@pytest.mark.parametrize("leaving", ["sys.exit()", "return"])
@pytest.mark.parametrize("fault", ["Config(steps=0)", "open('data.txt')"])
def test_a_failure_behind_an_undecided_exit_is_a_warning(env, project, leaving, fault):
    main = f"def main():\n    if os.cpu_count() < 0:\n        {leaving}\n    {fault}"
    write_files(project, {"train.py": f"import os, sys\nfrom trainlib import Config\n{main}\nsys.exit(main())"})
    assert really_fails(env, "train.py")
    assert [item["severity"] for item in check(env, "--", "python", "train.py")["findings"]] == ["warning"]


@pytest.mark.parametrize("use", ["from models import *\nNett()", "import models\nmodels.__dict__['Nett']()"])
def test_the_names_of_the_projects_module_are_known(env, project, use):
    write_files(project, {"models.py": "class Net: pass", "train.py": use})
    assert really_fails(env, "train.py")
    assert "Nett" in errors(env, "train.py")[0]["why"]


def test_a_compiled_module_may_define_any_name(env, project):
    write_files(
        project, {"own/__init__.py": "", "own/fast.abi3.so": "", "train.py": "from own.fast import *\nkernel()"}
    )
    assert errors(env, "train.py") == []


def test_the_finding_names_the_line_of_the_projects_own_raise(env, project):
    write_files(project, {"train.py": "def main(size):\n    assert size % 4 == 0\nmain(10)"})
    assert errors(env, "train.py")[0]["via"] == ["train.py:3", "train.py:2"]


def test_an_override_that_the_library_calls_otherwise_is_found(env, project):
    script = "class Mine(Loop):\n    def compute_loss(self, batch):\n        return batch\nMine([]).fit()\n"
    write_files(project, {"train.py": f"from trainlib.hooks import Loop\n{script}"})
    assert really_fails(env, "train.py")
    assert "override-does-not-fit" in ids(check(env, "train.py")["findings"])


def test_one_check_finds_the_error_behind_the_first(env, project):
    write_files(
        project, {"train.py": "from trainlib import Config, build\nConfig(steps=0)\nbuild('adam', lr=1, betas=[2])\n"}
    )
    assert len(errors(env, "train.py")) == 2


def test_a_result_is_not_remembered_past_a_change_of_the_script(env, project):
    for steps, count in ((0, 1), (10, 0), (-10, 1)):
        write_files(project, {"train.py": f"from trainlib import Config\nConfig(steps={steps})\n"})
        assert len(errors(env, "train.py")) == count


@pytest.mark.parametrize(
    "script",
    [
        "while True:\n    pass",
        "def f():\n    f()\n    f()\nf()",
        "x = 'a'\nfor _ in range(200):\n    x += x",
        "x = [1]\nfor _ in range(200):\n    x = x + x",
        "x = 9\nfor _ in range(200):\n    x = x * x",
        "9 ** 9 ** 9 ** 9",
        "1 << 10**12",
        "list(range(10**12))",
        "'a'.ljust(10**12), 'a' * 10**12, f'{1:1000000000000}', '%1000000000000d' % 1, bytes(10**12)",
        "x = []\nx.append(x)\nprint(x == x, str(x))",
        "import re\nre.match('(a+)+$', 'a' * 64 + 'b')",
    ],
)
def test_a_script_without_end_is_checked_within_the_budget(script, env, project):
    write_files(project, {"train.py": script + "\n"})
    assert error_ids(env, "train.py") == []
