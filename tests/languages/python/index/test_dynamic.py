"""What a module does at run time is decided from its syntax, and never from words in its text."""

import pytest

from envdoctor.languages.python.index.outline import dynamics, outline_module

RAISE = "    raise AttributeError(name)\n"


def read(text):
    whole = outline_module(text, "lib.part", "lib.part")
    return whole, dynamics(text, "lib.part", whole)


@pytest.mark.parametrize(
    "text",
    [
        "with safe_globals():\n    pass\n",
        '"""See add_safe_globals(), globals() and exec(code)."""\n',
        "# globals().update(names)\n",
        "def pick(name):\n    return globals()[name] or globals().get(name)\n",
        "found = 'a' in globals() or [name for name in globals()]\n",
        "import sys\ndef pick(name):\n    return getattr(sys.modules[__name__], name)\n",
        "def run(code):\n    exec(code, {})\n    session.exec(code)\n",
        "def show():\n    report(locals(), vars())\n",
        "def change(part, name):\n    setattr(part, name, 1)\n",
        "class Proxy:\n    def __getattr__(self, name):\n        return 1\n",
    ],
)
def test_a_mention_or_a_read_makes_no_names(text):
    assert read(text)[1] == (False, set())


@pytest.mark.parametrize(
    "text",
    [
        "globals()[name] = 1\n",
        "def setup():\n    globals().update(table())\n",
        "names = globals()\n",
        "register(namespace=globals())\n",
        "for name in table():\n    locals()[name] = 1\n",
        "exec(code)\n",
        "exec(code, globals())\n",
        "import sys\nsys.modules[__name__].__class__ = Lazy\n",
        "import sys\nsys.modules[__name__] = Wrapper()\n",
        "import importlib\ninstall(importlib.import_module(__name__))\n",
        "from lib import part\nsetattr(part, name, 1)\n",
        "import enum\n@enum.global_enum\nclass Colour(enum.Enum):\n    RED = 1\n",
        "__getattr__ = deprecated(__name__)\n",
        "def __getattr__(name):\n    if name == 'a':\n        return 1\n",
        f"def __getattr__(name):\n    if name == 'a' or anything():\n        return 1\n{RAISE}",
        f"def __getattr__(name):\n    if name != 'a':\n        return 1\n{RAISE}",
        f"def __getattr__(name):\n    if name in 'abc':\n        return 1\n{RAISE}",
        f"def __getattr__(name):\n    if name == 'a':\n        return 1\n    else:\n        return 2\n{RAISE}",
        f"def __getattr__(name):\n    name = name.lower()\n    if name == 'a':\n        return 1\n{RAISE}",
        f"from . import OLD\ndef __getattr__(name):\n    if name in OLD:\n        return 1\n{RAISE}",
        f"OLD = ['a']\nOLD.extend(more())\ndef __getattr__(name):\n    if name in OLD:\n        return 1\n{RAISE}",
        f"OLD = {{'a': 1, **MORE}}\ndef __getattr__(name):\n    if name in OLD:\n        return 1\n{RAISE}",
    ],
)
def test_a_module_that_may_make_any_name(text):
    assert read(text)[1].open


@pytest.mark.parametrize(
    "text",
    [
        "if a := 1:\n    found = [b for item in items if (b := item)]\ndef f():\n    return (c := 1)\n",
        "globals()['a'] = globals()['b'] = 'other'\n",
        f"def __getattr__(name):\n    if name == 'a' and ready():\n        return 1\n"
        f"    elif name in ('b',):\n        return 'other'\n{RAISE}",
        f"OLD = {{'a': 'other', 'b': 2}}\ndef __getattr__(name):\n    if name in OLD:\n"
        f"        globals()[name] = OLD[name]\n        return OLD[name]\n{RAISE}",
    ],
)
def test_a_module_that_makes_only_literal_names(text):
    assert read(text)[1] == (False, {"a", "b"})


@pytest.mark.parametrize(
    ("text", "adds"),
    [
        ("import sys\ndef alias():\n    sys.modules['lib.old'] = new\n", True),
        ("import sys\nsys.modules[\n    'lib.old'\n] = new\n", True),
        ("from sys import modules\nmodules.setdefault('lib.old', new)\n", True),
        ("import sys\nsys.meta_path.append(Finder('old'))\n", True),
        ("__path__.append('old')\n", True),
        ("def add(self):\n    self._modules['old'] = 1\n", False),
        ("# sys.modules['lib.old'] = new\n", False),
        ("import sys\nsys.modules[__name__] = Lazy('old')\n", False),
    ],
)
def test_a_module_that_registers_others(text, adds):
    assert ("old" in read(text)[0].patches) is adds


def test_only_a_global_statement_declares_a_name():
    text = 'def setup():\n    """Sets the\n    global seed\n    """\n    global one, \\\n        two  # global three\n'
    assert set(read(text)[0].names) == {"setup", "one", "two"}


@pytest.mark.parametrize(("line", "lazy"), [("lazy = _LazyModule(__name__)", True), ("# _LazyModule(__name__)", False)])
def test_only_a_call_of_the_importer_makes_a_module_lazy(line, lazy):
    assert read(f"from .inner import *\n{line}\n")[0].lazy is lazy


def test_a_function_may_register_modules_through_a_name_imported_above():
    whole, _ = read("from sys import modules\ndef other(): pass\ndef add():\n    modules['lib.extra'] = 1\n")
    assert "extra" in whole.patches
