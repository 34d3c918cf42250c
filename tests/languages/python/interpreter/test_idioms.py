"""Ordinary programs that change things where it is hard to see. Each really runs, and must get no finding."""

import pytest

from support.live import check, really_fails
from support.venvs import write_files

HEAD = "import argparse, copy, dataclasses, enum, functools, importlib, json, os, pathlib, shutil, sys\n"
FILES = {
    "c.json": '{"size": 1}',
    "out/old.txt": "",
    "conf.py": "size = 1\nother = 2\n__all__ = ['size']",
    "lib/conf.py": "size = 5",
    "models/__init__.py": "REGISTRY = {}",
    "models/net.py": "from . import REGISTRY\nREGISTRY['net'] = 1",
}
IDIOMS = {
    "a file that may be absent": "try:\n    names = os.listdir('absent')\nexcept FileNotFoundError:\n    names = []",
    "a guarded resume": "def main():\n    if not os.path.exists('a.txt'):\n        return\n    open('a.txt')\nmain()",
    "automatic imports": """
import models
for name in os.listdir("models"):
    importlib.import_module(f"models.{name[:-3]}" if name.endswith("t.py") else "os")
models.REGISTRY["net"]
""",
    "a helper that is called often": "R = {}\ndef add(key):\n    R[key] = 1\ndef fill():\n"
    + "".join(f"    add({number})\n" for number in range(400))
    + "fill()\nR[399]",
    "attributes as items": "class D(dict):\n    __setattr__ = dict.__setitem__\nd = D()\nd.lr = 1\nd['lr']",
    "items as attributes": """
class D(dict):
    def __init__(self, **items):
        super().__init__(**items)
        self.__dict__ = self
d = D(a=1)
d.b = 2
assert d.a + d["b"] == 3
""",
    "an unbound method": "class D(dict): pass\nd = D()\ndict.update(d, a=1)\nd['a']",
    "a metaclass that registers": """
R = {}
class Meta(type):
    def __init__(cls, name, *rest):
        R[name] = cls
class Net(metaclass=Meta): pass
R["Net"]
""",
    "a singleton": """
class Meta(type):
    made = None
    def __call__(cls, *args):
        cls.made = cls.made or super().__call__(*args)
        return cls.made
class State(metaclass=Meta):
    def __init__(self, rank): pass
State(0)
State()
""",
    "an absolute path": "open(f\"{os.path.dirname(os.path.abspath('c.json'))}/c.json\")",
    "items behind sorted": "c = {'a': {}}\nfor k, v in sorted(c.items()):\n    v.update(n=k)\nc['a']['n']",
    "items behind filter": "c = [{}]\nfor v in filter(lambda _: 1, c):\n    v.update(n=1)\nc[0]['n']",
    "a cached getter": "@functools.lru_cache(None)\ndef get():\n    return {}\nget().update(a=1)\nget()['a']",
    "singledispatch": """
@functools.singledispatch
def move(value):
    raise TypeError
move.register(int, lambda value: value)
move(1)
""",
    "a chain of subclass hooks": """
class A:
    def __init_subclass__(cls, **options): pass
class B(A):
    def __init_subclass__(cls, **options):
        super().__init_subclass__(**options)
class C(B): pass
""",
    "a folder that is removed": "shutil.rmtree('out')\nassert not os.path.exists('out')",
    "a config that is rewritten": "pathlib.Path('c.json').write_text('{\"a\": 1}')\njson.load(open('c.json'))['a']",
    "a config that is read again": "f = open('c.json')\nf.read()\nassert not f.read()",
    "another working folder": "os.chdir('out')\nassert not os.path.exists('c.json')",
    "the front of the path": "sys.path.insert(0, 'lib')\nimport conf\nassert conf.size == 5",
    "a star with __all__": "other = 1\nfrom conf import *\nassert other == 1",
    "a module's dict": "import conf\nconf.__dict__.update(size=2)\nassert conf.size == 2",
    "its own module": "size = 1\nsetattr(sys.modules[__name__], 'size', 2)\nassert size == 2",
    "an enum of numbers": "class E(enum.IntEnum):\n    A = 1\nassert isinstance(E.A, int)",
    "a group's defaults": """
parser = argparse.ArgumentParser(conflict_handler="resolve")
parser.add_argument("--a", default=1)
parser.add_argument("--a", default=2)
parser.add_argument("--b")
parser.add_argument_group("g").set_defaults(b=3)
args = parser.parse_args()
assert (args.a, args.b) == (2, 3) and args._get_kwargs()
""",
    "a property behind getattr": "class A:\n    x = property(lambda self: self.y)\ngetattr(A(), 'x', 1)",
    "a dataclass with a setter": """
@dataclasses.dataclass
class A:
    x: str
    def __setattr__(self, name, value):
        object.__setattr__(self, name, int(value))
assert A("1").x == 1
""",
    "a method chosen at run time": """
class A:
    ready = False
    def build(self):
        self.ready = True
a = A()
a.ready = False
getattr(a, os.sep and "build")()
assert a.ready
""",
    "a value that is still to be given": """
from omegaconf import OmegaConf
config = OmegaConf.create({"size": "???"})
if "size" not in config:
    config.size = 3
OmegaConf.unsafe_merge(config, {"rate": 1})
config.size, config.rate
""",
    "defaults from a config": """
import click
def configure(context, _option, _value):
    context.default_map = {"rate": "1"}
@click.command()
@click.option("--config", callback=configure, is_eager=True, expose_value=False)
@click.option("--rate", required=True)
def main(rate): pass
main()
""",
    "pairs from one iterator": "words = iter(['a', '1', 'b', '2'])\nfor key in words:\n    int(next(words))",
    "a list that grows in its loop": "work = [1]\nfor n in work:\n    work.extend([2] * (n == 1))\nassert n == 2",
}


@pytest.mark.parametrize("name", IDIOMS)
def test_it_gets_no_finding(name, env, project):
    write_files(project, {**FILES, "train.py": HEAD + IDIOMS[name]})
    assert check(env, "--", "python", "train.py")["findings"] == []
    assert not really_fails(env, "train.py")
