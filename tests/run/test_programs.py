"""An installed program is followed into the launch that it starts, as LLaMA-Factory and ms-swift start theirs."""

from pathlib import Path

import pytest

from envdoctor.core.cache import default_folder
from support.command import envdoctor_json
from support.live import check, make_environment
from support.venvs import install, make_venv, python_of, write_files

BY_TEMPLATE = """
import os, random, subprocess, sys
from . import start

def main():
    command = "torchrun --master_port {port} {file} {words}"
    subprocess.run(command.format(port=random.randint(1, 9), file=start.__file__, words=" ".join(sys.argv[1:])).split())
"""
BY_SPEC = """
import importlib.util, os, subprocess, sys

def main():
    words = sys.argv[1:]
    for index in range(len(words)):
        if words[index] == "--config":
            words.pop(index)
    if not os.getenv("OTHER_WAY") and importlib.util.find_spec("torch_npu") is None:
        subprocess.run([sys.executable, importlib.util.find_spec("swift.start").origin, *words])
"""
CONSOLE_SCRIPT = "import sys\nfrom swift.cli import main\nsys.exit(main())\n"
START = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("words", nargs="*")
if __name__ == "__main__":
    import ray
    if not ray.is_initialized():
        parser.parse_args()
"""


def lay_out(target, cli):
    info = install(target, "ms-swift", "0.0.1", {"swift/__init__.py": "", "swift/cli.py": cli, "swift/start.py": START})
    write_files(info, {"entry_points.txt": "[console_scripts]\nswift = swift.cli:main\n"})


def refusals(*words):
    return [
        item["severity"] for item in envdoctor_json("check", *words)["findings"] if item["id"].startswith("refused")
    ]


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("cli", [BY_TEMPLATE, BY_SPEC])
@pytest.mark.parametrize(("last", "expected"), [("--old", ["error"]), ("f", [])])
def test_a_live_program(tmp_path, cli, last, expected):
    env = make_venv(tmp_path / "env")
    Path(python_of(env)).with_name("swift").write_text(CONSOLE_SCRIPT)
    lay_out(env, cli)
    install(env, "ray", "2.50.0", {"ray/__init__.py": "from ._native import is_initialized"})
    assert refusals("--python", env, "--", "swift", *"abcde", last) == expected


@pytest.mark.parametrize(("last", "expected"), [("--old", ["warning"]), ("f", [])])
def test_a_paste_leaves_variables_and_backends_open_so_the_refusal_is_only_likely(project, last, expected):
    lay_out(Path(default_folder(), "wheels", "ms-swift-0.0.1"), BY_SPEC)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\n"})
    assert refusals("--fetch", "--from", "env.txt", "--", "swift", *"abcde", last) == expected


def test_a_parser_that_is_only_likely_reached_counts_as_read(project):
    lay_out(Path(default_folder(), "wheels", "ms-swift-0.0.1"), BY_SPEC)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\n"})
    assert "the code of" not in str(
        envdoctor_json("check", "--fetch", "--from", "env.txt", "--", "swift", "a")["unchecked"]
    )


BY_PRESET = """
import argparse, json, os

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--deepspeed")
    json.load(open(os.path.join(os.path.dirname(__file__), parser.parse_args().deepspeed + ".json")))
"""


@pytest.mark.parametrize(("name", "missing"), [("zero3", False), ("zero9", True)])
def test_a_config_that_the_program_brings_is_not_missing(project, name, missing):
    wheel = Path(default_folder(), "wheels", "ms-swift-0.0.1")
    lay_out(wheel, BY_PRESET)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\n"})
    next(wheel.rglob("cli.py")).with_name("zero3.json").write_text("{}")
    result = envdoctor_json("check", "--fetch", "--from", "env.txt", "--", "swift", "--deepspeed", name)
    assert (name in str(result["unchecked"])) is missing


BY_DEVICES = """
import argparse, torch

def main():
    count = torch.xpu.device_count() if torch.xpu.is_available() else torch.cuda.device_count()
    early = argparse.ArgumentParser()
    early.add_argument("--tuner_backend", default="peft")
    if early.parse_known_args()[0].tuner_backend == "unsloth":
        return
    parser = argparse.ArgumentParser()
    parser.add_argument("--deepspeed")
    args, rest = parser.parse_known_args() if count else None
    if rest:
        raise ValueError(f"remaining_argv: {rest}")
    if args.deepspeed and count > 1:
        raise ValueError("deepspeed needs one process for each GPU")
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("swift --tuner_type lora", ["warning"]),
        ("swift --deepspeed zero2", []),
        ("CUDA_VISIBLE_DEVICES=3 swift --deepspeed zero2", []),
        ("CUDA_VISIBLE_DEVICES=0,1 swift --deepspeed zero2", ["warning"]),
    ],
)
def test_a_paste_is_taken_to_have_nvidia_gpus_as_many_as_the_launch_lists(project, command, expected):
    lay_out(Path(default_folder(), "wheels", "ms-swift-0.0.1"), BY_DEVICES)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\ntorch version: 2.7.1\n"})
    assert refusals("--fetch", "--from", "env.txt", "--", *command.split()) == expected


WITH_PLUGINS = """
import argparse, importlib, os, sys
REWARDS = {"format": 1, "length": 2}

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--external_plugins")
    parser.add_argument("--reward")
    args = parser.parse_args()
    if args.external_plugins:
        sys.path.insert(0, os.path.abspath("."))
        importlib.import_module(args.external_plugins)
    if args.reward not in REWARDS:
        raise ValueError(f"reward {args.reward} is not implemented")
"""


@pytest.mark.parametrize(("more", "refused"), [([], True), (["--external_plugins", "mine"], False)])
def test_a_plugin_may_register_what_a_flag_names(project, more, refused):
    lay_out(Path(default_folder(), "wheels", "ms-swift-0.0.1"), WITH_PLUGINS)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\n"})
    assert bool(refusals("--fetch", "--from", "env.txt", "--", "swift", "--reward", "own", *more)) is refused


def test_a_script_that_a_program_was_not_seen_to_start_is_listed(project):
    lay_out(Path(default_folder(), "wheels", "ms-swift-0.0.1"), BY_DEVICES)
    write_files(project, {"env.txt": "ms-swift version: 0.0.1\n", "mine.py": ""})
    result = envdoctor_json("check", "--fetch", "--from", "env.txt", "--", "swift", "mine.py")
    assert "was not seen to start it" in str(result["unchecked"])


def test_a_plugin_is_listed_as_unchecked(project):
    write_files(project, {"env.txt": "ms-swift version: 3.5.0\n"})
    result = envdoctor_json("check", "--from", "env.txt", "--", "swift", "sft", "--external_plugins", "mine.py")
    assert "the plug-in of --external_plugins" in str(result["unchecked"])


BY_PARSER = """
import argparse
from torch.distributed.run import run
from . import start

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--nproc_per_node")
    parser.add_argument("recipe")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    args.training_script = start.__file__
    run(args)
"""


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(("last", "expected"), [("--old", ["refused-by-parser"]), ("f", [])])
def test_a_word_behind_a_launchers_option_is_not_its_script(tmp_path, last, expected):
    env = make_venv(tmp_path / "env")
    Path(python_of(env)).with_name("swift").write_text(CONSOLE_SCRIPT)
    lay_out(env, BY_PARSER)
    install(env, "ray", "2.50.0", {"ray/__init__.py": "from ._native import is_initialized"})
    files = {"torch/__init__.py": "", "torch/distributed/__init__.py": "", "torch/distributed/run.py": "def run(a): 0"}
    install(env, "torch", "2.7.1", files)
    found = check(env, "--", "swift", "--nproc_per_node", "1", "recipe", last)["findings"]
    assert [item["id"] for item in found if item["severity"] == "error"] == expected


@pytest.mark.parametrize(
    ("keys", "flags", "expected"),
    [
        ("datasets: [{path: org/name}]", "", []),
        ("datasets: [{path: ./absent.jsonl}]", "", ["file-not-found"]),
        ("datasets: [{path: ./absent.jsonl}]\ndataset_prepared_path: .", "", []),
        ("base_model: ./absent", "", ["file-not-found"]),
        ("base_model: ./absent", "--base-model org/name", []),
    ],
)
def test_the_files_of_a_command_that_cannot_be_followed_to_them(project, tmp_path, keys, flags, expected):
    env = make_environment(tmp_path / "env")
    Path(python_of(env)).with_name("axolotl").write_text("")
    install(env, "axolotl", "0.18.0", {"axolotl/__init__.py": ""})
    (project / "job.yaml").write_text(keys)
    found = check(env, "--", "axolotl", "train", "job.yaml", *flags.split())["findings"]
    assert [item["id"] for item in found if item["severity"] == "error"] == expected
