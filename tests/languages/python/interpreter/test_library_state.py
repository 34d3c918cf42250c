"""What a library keeps between calls may have been changed by a call that was not followed."""

import pytest

from support.command import capped
from support.live import error_ids, make_environment, really_fails
from support.venvs import install

LIBRARY = """
class Group:
    WORLD = None

def start():
    Group.WORLD = 1

def size(name):
    if Group.WORLD is None and name:
        raise RuntimeError("not started")
"""


@pytest.mark.parametrize("start", ["timm.start()", "getattr(timm, os.environ.get('STEP', input and 'start'))()"])
def test_a_class_attribute_that_serves_as_a_global(project, tmp_path, start):
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": LIBRARY})
    (project / "train.py").write_text(f"import os, timm\n{start}\ntimm.size('a')")
    assert not really_fails(env, "train.py")
    assert error_ids(env, "train.py") == []


@pytest.mark.parametrize(("script", "name"), [("", "size"), ("", "sise"), ("timm.sise = 1", "sise")])
def test_a_name_of_a_library_that_a_flag_gives(project, tmp_path, script, name):
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": LIBRARY})
    parser = "parser = argparse.ArgumentParser()\nparser.add_argument('--name')"
    (project / "train.py").write_text(
        f"import argparse, timm\n{script}\n{parser}\ngetattr(timm, parser.parse_args().name)"
    )
    assert bool(error_ids(env, "train.py", "--name", name)) == really_fails(env, "train.py", "--name", name)


def test_one_statement_that_binds_thousands_of_names(project, tmp_path):
    """transformers 4 imports all its names under one `if`, and loading one of them must not take minutes."""
    names = ", ".join(f"name_{number}" for number in range(3000))
    source = f"import os\nif os.sep:\n    from .inner import {names}\n"
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": f"{source}def start(a):\n    return name_1(a)\n"})
    (project / "train.py").write_text("import timm\ntimm.start(1)")
    assert capped("check", "--python", str(env), "train.py").returncode == 0


def test_a_method_that_a_module_adds_to_its_class(project, tmp_path):
    env = make_environment(tmp_path / "env")
    library = "class Model: pass\ndef add(cls):\n    setattr(cls, 'load', print)\nadd(Model)\n"
    install(env, "timm", "1.0.0", {"timm/__init__.py": library + "def load(path):\n    Model().load(path)\n"})
    (project / "train.py").write_text("import timm\ntimm.load('load')")
    assert not really_fails(env, "train.py")
    assert error_ids(env, "train.py") == []


REGISTRY = """
TEMPLATES = {}

def register(name, size: 'Optional[int]' = 1):
    TEMPLATES[name] = size

register("llama")
register(name="qwen", size=2)
%s

def get(name):
    if name not in TEMPLATES:
        raise ValueError(f"no template {name}")
"""


@pytest.mark.parametrize(
    ("name", "same_module", "other_module"),
    [
        ("qwen", "", ""),
        ("qwen3", "", ""),
        ("qwen3", "register('qwen' + '3')", ""),
        ("qwen3", "for n in range(4): register(f'qwen{n}')", ""),
        ("qwen3", "TEMPLATES['qwen%d' % 3] = 1", ""),
        ("qwen3", "from . import more", "from . import register\nregister('qwen3')"),
    ],
)
def test_a_registry_that_its_module_fills_by_calls(project, tmp_path, name, same_module, other_module):
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": REGISTRY % same_module, "timm/more.py": other_module})
    (project / "train.py").write_text(f"import timm\ntimm.get({name!r})")
    assert bool(error_ids(env, "train.py")) == really_fails(env, "train.py")


def test_an_attribute_that_was_set_again_is_lost_again(project, tmp_path):
    """An unknown object may be any that has escaped, each time that it is written to."""
    script = """
class Box: pass
box = Box()
other = eval("lambda item: item")(box)
other.size = 1
box.size = 0
other.size = 1
if not box.size:
    raise ValueError("empty")
"""
    (project / "train.py").write_text(script)
    env = make_environment(tmp_path / "env")
    assert not really_fails(env, "train.py")
    assert error_ids(env, "train.py") == []


def test_a_constructor_that_another_module_deletes(project, tmp_path):
    env = make_environment(tmp_path / "env")
    base = "class Any:\n    def __init__(self, **options): pass\nclass Base(Any):\n    def __init__(self): pass\n"
    own = "from .base import Base\ndel Base.__init__\nclass Own(Base):\n    def __init__(self, size):\n"
    install(
        env, "timm", "1.0.0", {"timm/base.py": base, "timm/__init__.py": f"{own}        super().__init__(size=size)"}
    )
    (project / "train.py").write_text("import timm\ntimm.Own(size=1)")
    assert not really_fails(env, "train.py")
    assert error_ids(env, "train.py") == []


def test_a_module_of_the_project_that_is_imported_by_name(project, tmp_path):
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": LIBRARY})
    (project / "network.py").write_text("from timm import Gone")
    (project / "train.py").write_text("import importlib\nimportlib.import_module('network.Net'.rsplit('.', 1)[0])")
    assert error_ids(env, "train.py") == ["link-missing-name"]
