"""A library's methods are parsed one by one, however their class is laid out."""

import pytest

from support.live import errors, make_environment, really_fails
from support.venvs import install

REFUSAL = "if size < 1: raise ValueError('size must be positive')"
CLASSES = {
    "plain": "class Net:\n    def other(self): pass\n\n    def build(self, size):\n        <>",
    "long headers": "class Net(\n    object,\n):\n    def build(\n        self,\n        size,\n    ):\n        <>",
    "decorated": "def same(*_):\n    return lambda f: f\n"
    "class Net:\n    @same(\n        1,\n    )\n    @staticmethod\n    def build(size):\n        <>",
    "text that looks like code": 'class Net:\n    """\n    def build(self): pass\n    """\n    def build(self, size):\n'
    '        a = """\n    def b():\n"""\n        <>',
    "items at the margin": "class Net:\n    def build(self, size):\n        a = [\n    1,\n    2]\n        <>",
    "two spaces": "class Net:\n  def build(self, size):\n    def inner():\n      <>\n    return inner()",
    "under a condition": "class Net:\n    if True:\n        def build(self, size):\n            <>",
}


@pytest.mark.parametrize("layout", CLASSES)
def test_a_refusal_in_a_method_is_found_at_its_line(project, tmp_path, layout):
    env = make_environment(tmp_path / "env")
    source = "import os\n\n" + CLASSES[layout].replace("<>", REFUSAL)
    install(env, "timm", "1.0.0", {"timm/__init__.py": source})
    (project / "train.py").write_text("import timm\ntimm.Net().build(0)")
    assert really_fails(env, "train.py")
    (error,) = errors(env, "train.py")
    line = source.partition(REFUSAL)[0].count("\n") + 1
    assert f"timm/__init__.py:{line}" in str(error)


def test_a_decorator_may_register_any_number_of_functions(project, tmp_path):
    models = "".join(f"@register\ndef model{number}(): pass\n" for number in range(50))
    script = f"import sys\nMODELS = {{}}\ndef register(f):\n    MODELS[f.__name__] = f\n    return f\n{models}"
    (project / "train.py").write_text(f"{script}if sys.argv[1] not in MODELS:\n    raise ValueError(sys.argv[1])")
    env = make_environment(tmp_path / "env")
    assert errors(env, "train.py", "model49") == []
    assert len(errors(env, "train.py", "model50")) == 1
