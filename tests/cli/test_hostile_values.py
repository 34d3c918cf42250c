"""Scripts and files on which a reader once failed or did not end. Each is checked under a cap on memory and time."""

from pathlib import Path

import pytest

from envdoctor.run.collect import Collector
from support.cases import run
from support.command import capped
from support.runs import HEAD
from support.venvs import write_files

FREEZE = "torch==2.6.0\ntransformers==4.50.0\nnumpy==2.0.0\ndatasets==3.0.0\n"
DOUBLED = ", ".join(f"'a{n + 1}': '${{a{n}}}${{a{n}}}'" for n in range(40))
SCRIPTS = {
    "ranges": "r = range(10**18)\nsum(r), max(r), sorted(r), 1.5 in r, r.count(1.5)",
    "methods": "b'a'.ljust(10**12), (1).to_bytes(10**12, 'big'), (10).__pow__(10**10), (1,).__mul__(10**12)",
    "tuples": "x = (int,)\ny = (int,)\n" + "x = (x, x)\ny = (y, y)\n" * 60 + "x == y, {x: 1}, isinstance(1.0, x)",
    "paths": "from pathlib import Path\nx = Path('a')\n" + "x = x / x\n" * 60 + "vars(Path('a'))",
    "loops": "".join(f"{' ' * n}for a in input():\n{' ' * n} [a].append(input)\n" for n in range(18)),
    "literal": "import ast\nast.literal_eval('-' * 9000 + '1')",
    "argparse": "p = argparse.ArgumentParser()\np.add_argument('--a', nargs=10**9)\np.parse_args()",
    "click": "import click\n@click.command()\n@click.argument('a', nargs=10**9)\ndef main(a): pass\nmain()",
    "interpolations": f"from omegaconf import OmegaConf\nOmegaConf.create({{'a0': 'x', {DOUBLED}}})",
    "nul": "import datasets\ndatasets.load_dataset('json', data_files=['a\\0/*', '~\\0'])",
    "proxy": "class A:\n    __class__ = property(input)\n    def run(self): pass\nA().run()",
    "metaclass": "class A(metaclass=eval('m')[0]): pass\nclass B(A): pass\ntype(A), A.x",
    "receivers": """import click, omegaconf, pathlib, typer
x = input()[0]
pathlib.Path.resolve(x), pathlib.Path.expanduser(x), property.setter(x), property.__init__(x)
argparse.ArgumentParser.__init__(x), argparse.ArgumentParser.add_argument(*x), click.Command.main(*x)
omegaconf.DictConfig.get(x, 'a'), typer.Typer.add_typer(x)""",
}
BESIDE = {
    "requirements.txt": "transformers==1.0.foo\nnumpy" + "==4" * 100,
    "environment.yml": "dependencies:\n- numpy=1.0a.*\n",
    "setup.py": "import setuptools\nsetuptools.setup(install_requires=a" + ".a" * 900 + ")",
    "setup.cfg": "[options]\na" + " " * 500_000 + "b\n",
}


def checked(files, *words):
    write_files(Path(), {"freeze.txt": FREEZE, **files})
    return capped("check", "--from", "freeze.txt", *words)


def assert_passes(done):
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_is_read_to_its_end(project, name):
    done = checked({"train.py": f"{HEAD}{SCRIPTS[name]}\nTA('o', fp16=True, bf16=True)"}, "--", "python", "train.py")
    assert done.stderr == ""
    assert "transformers-fp16-and-bf16" in done.stdout


@pytest.mark.parametrize("name", BESIDE)
def test_a_damaged_build_file_beside_a_script_fails_nothing(project, name):
    assert_passes(checked({"train.py": HEAD, name: BESIDE[name]}, "train.py"))


def test_a_models_config_may_hold_any_type(project):
    script = "import transformers\ntransformers.AutoConfig.from_pretrained('./m')"
    assert_passes(checked({"train.py": script, "m/config.json": '{"model_type": "a", "architectures": 5}'}, "train.py"))


def test_imports_past_the_limit_are_listed_once(project):
    modules = {f"m{n}.py": "x = 1\n#" + "a" * 1_000_000 for n in range(20)}
    done = checked({**modules, "train.py": HEAD + "".join(f"from m{n} import x\n" for n in range(20))}, "train.py")
    assert_passes(done)
    assert done.stdout.count("the later imports of train.py") == 1
    assert "m19" not in done.stdout


def test_a_store_on_an_unknown_object_counts_the_objects_that_it_may_reach(project):
    script = "x = input()[0]\nclass A: pass\n" + "".join(f"x.a{n} = A()\n" for n in range(30_000))
    done = checked({"train.py": HEAD + script}, "train.py")
    assert_passes(done)
    assert "limit of 2,000,000 steps" in " ".join(done.stdout.split())


def test_a_makefiles_variables_cannot_multiply_for_ever(project):
    variables = "".join(f"A{n} = {f'$(A{n + 1})' * 30}\n" for n in range(9))
    done = checked({"Makefile": f"{variables}A9 =\ntrain:\n\tpython train.py $(A0)"}, "--", "make", "train")
    assert done.returncode == 2
    assert "Makefile: its variables expand past the limit" in done.stderr


@pytest.mark.parametrize(
    "start",
    ["A = a" + " " * 500_000 + "b\n", " ".join(f"t{n}" for n in range(9000)) + ":\n" + "\ta\n" * 9000],
    ids=["gap", "targets"],
)
def test_a_large_makefile_is_read(project, start):
    assert_passes(checked({"train.py": HEAD, "Makefile": f"{start}train:\n\tpython train.py"}, "--", "make", "train"))


def test_a_fault_in_reading_one_run_costs_that_run_alone(project, monkeypatch):
    collect = Collector.collect
    monkeypatch.setattr(Collector, "collect", lambda self: 1 / 0 if self.launch.name == "a.py" else collect(self))
    monkeypatch.delenv("ENVDOCTOR_DEBUG")
    write_files(project, {"freeze.txt": FREEZE, "a.py": HEAD, "b.py": f"{HEAD}TA('o', fp16=True, bf16=True)"})
    code, out, _ = run("check", "--from", "freeze.txt", "a.py", "b.py")
    assert code == 1
    assert "envdoctor failed with ZeroDivisionError" in out
