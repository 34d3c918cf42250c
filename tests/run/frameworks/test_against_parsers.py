"""Each launch is checked and then really run under the real parser. The two must agree."""

import shlex

import pytest

from support.live import check, errors, really_fails
from support.venvs import write_files

TRAIN = "def train(size):\n    assert size % 2 == 0\n"
PROGRAMS = {
    "argparse": {
        "train.py": TRAIN
        + """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--size", type=int, required=True)
parser.add_argument("--seed", type=int)
parser.add_argument("--mode", choices=["a", "b"])
train(parser.parse_args().size)
"""
    },
    "click": {
        "train.py": TRAIN
        + """
import click
@click.group()
def main(): pass
@main.command()
@click.option("--size", type=int, default=2)
@click.option("--mode", type=click.Choice(["a", "b"]))
def fit(size, mode):
    train(size)
main()
"""
    },
    "generated": {
        "train.py": TRAIN
        + """
import click, os
def main(size, **others):
    assert not {name: value for name, value in others.items() if value is not None}.get("bad")
    train(size)
if os.getpid():
    main = click.option("--fast/--no-fast", default=None)(main)
else:
    main = click.option("--fast", default=None)(main)
click.command()(click.option("--size", default=2)(click.option("--bad")(main)))()
"""
    },
    "typer": {
        "train.py": TRAIN
        + """
import typer
def main(name: str, batch_size: int = 2, fast: bool = False):
    train(batch_size)
typer.run(main)
"""
    },
    "yaml": {
        "train.py": TRAIN + "import sys, yaml\nwith open(sys.argv[1]) as f:\n    train(yaml.safe_load(f)['size'])\n",
        "good.yaml": "size: 2\n",
        "odd.yaml": "size: 3\n",
        "misspelt.yaml": "sise: 2\n",
    },
    "json": {
        "train.py": TRAIN
        + """
import collections, json, sys
train(json.load(open(sys.argv[1]), object_hook=collections.OrderedDict)["size"])
""",
        "good.json": '{"size": 2}',
        "odd.json": '{"size": 3}',
        "comma.json": '{"size": 2,}',
    },
    "omegaconf": {
        "train.py": TRAIN
        + """
from omegaconf import OmegaConf
config = OmegaConf.merge(OmegaConf.load("base.yaml"), OmegaConf.from_cli())
train(config.total)
config.name
""",
        "base.yaml": "size: 2\ntotal: ${size}\nname: ???\n",
    },
    "components": {
        "train.py": """
from omegaconf import OmegaConf
def build(config):
    if isinstance(config, dict):
        config = OmegaConf.create(config)
    assert config.size % 2 == 0
build(OmegaConf.from_cli())
""",
    },
    "hydra": {
        "train.py": """
import hydra
@hydra.main(version_base=None, config_path="conf", config_name="config")
def main(config):
    hydra.utils.instantiate(config.model)
main()
""",
        "models.py": "class Net:\n    def __init__(self, size):\n        assert size % 2 == 0\n",
        "conf/config.yaml": "defaults:\n  - model: small\n  - _self_\nsize: 2\n",
        "conf/model/small.yaml": "_target_: models.Net\nsize: ${size}\n",
        "conf/model/broken.yaml": "_target_: models.Net\nwidth: 2\n",
    },
    "deleted": {
        "train.py": """
from omegaconf import OmegaConf
def build(size=2): pass
config = OmegaConf.from_cli()
del config.old
build(**config)
""",
    },
    "exec": {
        "train.py": TRAIN + "import sys\nsize = 2\nexec(open(sys.argv[1]).read())\ntrain(size)\n",
        "good.py": "size = 4\n",
        "odd.py": "size = 3\n",
    },
}
LAUNCHES = {
    "argparse": ["--size 2", "--si=2", "--size 3", "", "--s 2", "--size two", "--size 2 --mode c", "--size 2 --sede 1"],
    "click": ["fit", "fit --size 4 --mode a", "fit --size 3", "fit --mode c", "fit --sise 2", "fti"],
    "generated": ["", "--size 3", "--bad 1", "--fast", "--no-fast --size 4", "--sise 2"],
    "typer": ["x", "x --batch-size 4 --no-fast", "", "x --batch_size 4", "x --batch-size 3", "x --batch-size two"],
    "yaml": ["good.yaml", "odd.yaml", "misspelt.yaml", "absent.yaml"],
    "json": ["good.json", "odd.json", "comma.json"],
    "omegaconf": ["name=x", "", "name=x size=3"],
    "components": ["size=2", "size=3"],
    "hydra": ["", "size=4 +extra=1", "size=3", "sise=4", "model=large", "model=broken", "~model.size"],
    "deleted": ["old=1 size=2", "old=1 older=2"],
    "exec": ["good.py", "odd.py"],
}


@pytest.mark.parametrize(("program", "words"), [(name, words) for name in LAUNCHES for words in LAUNCHES[name]])
def test_a_launch_is_an_error_exactly_when_it_fails(program, words, env, project):
    write_files(project, PROGRAMS[program])
    launch = ["train.py", *shlex.split(words)]
    assert bool(errors(env, *launch)) == really_fails(env, *launch)


def test_hydra_imports_nothing_of_the_project(env, project):
    plugin = "open('imported', 'w')\n"
    config = "hydra:\n  searchpath:\n    - pkg://mine\n" + PROGRAMS["hydra"]["conf/config.yaml"]
    files = {"mine/__init__.py": plugin, "hydra_plugins/mine/__init__.py": plugin, "conf/config.yaml": config}
    write_files(project, {**PROGRAMS["hydra"], **files})
    assert errors(env, "train.py") == []
    assert not (project / "imported").exists()


def test_hydra_defaults_that_double_at_each_level_are_left_unchecked(env, project):
    doubling = "defaults:\n  - level{0}@a\n  - level{0}@b\n  - _self_\n"
    files = {f"conf/level{level}.yaml": doubling.format(level + 1) for level in range(30)}
    files.update({"conf/config.yaml": doubling.format(0), "conf/level30.yaml": "size: 2\n"})
    write_files(project, {**PROGRAMS["hydra"], **files})
    assert "expand past the limit of 1,000 configs" in str(check(env, "--", "python", "train.py")["unchecked"])


def test_a_flag_that_a_lenient_parser_leaves_over_is_listed(env, project):
    write_files(
        project, {"train.py": PROGRAMS["argparse"]["train.py"].replace("parse_args()", "parse_known_args()[0]")}
    )
    result = check(env, "--", "python", "train.py", "--size", "2", "--sede", "1")
    assert result["unchecked"][0]["what"] == "the arguments --sede"


def test_the_flag_is_blamed_and_not_the_choices_that_refuse_it(env, project):
    write_files(project, PROGRAMS["argparse"])
    assert errors(env, "train.py", "--size", "2", "--mode", "c")[0]["found"] == ["--mode c on the command line"]


def test_the_flag_is_blamed_and_not_the_list_that_carries_it(env, project):
    script = "import argparse, sys\nargparse.ArgumentParser().parse_args(sys.argv[1:])"
    write_files(project, {"train.py": script})
    assert errors(env, "train.py", "--the-rate", "1e-3")[0]["found"] == ["--the-rate 1e-3 on the command line"]
