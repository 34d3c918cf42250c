"""The tick, the exit code and --strict: a pass means that all that the launch names was read."""

import json
from xml.etree import ElementTree

import pytest

import envdoctor as api
from envdoctor.commands.formats.text import one_line, summary
from envdoctor.commands.pipeline import perform
from envdoctor.commands.request import Request
from support.command import envdoctor
from support.venvs import write_files

FILES = {
    "env.txt": "torch==2.5.1\ntransformers==4.48.2\naccelerate==1.2.1\ndeepspeed==0.16.2\n",
    "plain.py": "import torch\n",
    "own.py": """import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--config")
parser.add_argument("--train_file")
parser.add_argument("--output")
parser.add_argument("--name")
parser.add_argument("--opts", nargs="*")
parser.parse_args()
""",
    "hf.py": """import sys
from transformers import HfArgumentParser, TrainingArguments
parser = HfArgumentParser(TrainingArguments)
if sys.argv[1].endswith(".json"):
    parser.parse_json_file(sys.argv[1])
else:
    parser.parse_args_into_dataclasses()
""",
    "app.py": "import hydra\n@hydra.main(config_path='conf')\ndef main(cfg): ...\nmain()\n",
    "fired.py": "import fire\ndef main(lr): ...\nfire.Fire(main)\n",
    "args.json": '{"output_dir": "out", "learning_rate": 0.1}',
    "ds.json": '{"zero_optimization": {"stage": 2}}',
    "mine.yaml": "depth: 3\n",
}


@pytest.fixture(autouse=True)
def _files(project):
    write_files(project, FILES)


def checked(command):
    return perform(Request(command=[command], pastes=["env.txt"]))


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("python plain.py", "plain.py, the launch"),
        ("python own.py --train_file data.json --output result.yaml --name a=b", "own.py, the launch"),
        ("python hf.py args.json", "hf.py, args.json, the launch"),
        ("deepspeed hf.py --output_dir out --deepspeed ds.json", "hf.py, ds.json, the launch"),
    ],
)
def test_the_tick_says_what_was_read(command, read):
    assert one_line(summary(checked(command))).startswith(f"✓ no problems · read 4 packages, {read}")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python own.py --config mine.yaml", "mine.yaml"),
        ("python own.py --config=absent.json", "absent.json"),
        ("python own.py --config $CONFIG", "--config"),
        ("python own.py --opts model.depth=3", "model.depth"),
        ("python own.py $MORE", "some arguments"),
        ("python app.py", "Hydra config"),
        ("python app.py +trainer.gpus=2 ~logger", "+trainer.gpus, ~logger"),
        ("python fired.py --lr 3 - more", "--lr"),
        ("llamafactory-cli train mine.yaml", "mine.yaml"),
        ("tune run lora --config llama3/8B_lora", "8B_lora"),
        ("accelerate launch --config_file $CONFIG plain.py", "--config_file"),
        ("/one/bin/python plain.py; /two/bin/python plain.py", "other environment"),
    ],
)
def test_no_tick_over_what_was_not_read(command, named):
    checkup = checked(command)
    assert named in " ".join(item.what for item in checkup.unchecked)
    assert "✓" not in one_line(summary(checkup))


@pytest.mark.parametrize("words", [["--"], ["--", " "], ["--", "", "plain.py"]])
def test_an_empty_launch_line(words):
    done = envdoctor("check", "--from", "env.txt", *words)
    assert (done.returncode, "is empty" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("listing", "code"),
    [("numpy==2.1.0\nsetuptools==75.0.0\n", 2), ("torch\nflask==3.0.0\n", 2), ("GPU: 8x H100\n", 0)],
)
def test_nothing_examined(listing, code):
    assert envdoctor("check", "--fail-on", "never", "--from", "-", stdin=listing).returncode == code


def test_a_report_is_written_when_nothing_was_examined():
    assert envdoctor("report", "--from", "-", "--", "", stdin="numpy==2.1.0\n").returncode == 0


def test_the_api_refuses_to_examine_nothing(project):
    write_files(project, {"web.txt": "numpy==2.1.0\n"})
    with pytest.raises(ValueError, match="nothing was examined"):
        api.check(from_files="web.txt")
    with pytest.raises(ValueError, match="is empty"):
        api.check(from_files="env.txt", command="")


def test_strict_as_a_setting_and_a_keyword(project):
    unread = {"from_files": "env.txt", "command": "python app.py"}
    assert api.check(**unread).ok
    assert not api.check(**unread, strict=True).ok
    write_files(project, {"envdoctor.toml": "strict = true"})
    assert not api.check(**unread).ok
    assert api.check(**unread, strict=False).ok
    only_undecided = api.check(from_files="env.txt", run="plain.py")
    assert only_undecided.ok
    assert only_undecided.unchecked


def test_findings_come_before_strict():
    line = ["teamtrainer", "--output_dir", "o", "--fp16", "--sharded_ddp", "simple"]
    words = ["check", "--strict", "--fail-on", "warning", "--from", "-", "--", *line]
    assert envdoctor(*words, stdin="transformers==4.21.0").returncode == 1


@pytest.mark.parametrize(
    ("format_", "says_so"),
    [
        ("text", lambda out: "? unchecked" in out),
        ("markdown", lambda out: "Not checked" in out),
        ("json", lambda out: json.loads(out)["unchecked"]),
        ("github", lambda out: out.startswith("::error")),
        ("sarif", lambda out: not json.loads(out)["runs"][0]["invocations"][0]["executionSuccessful"]),
        ("junit", lambda out: ElementTree.fromstring(out).find(".//error") is not None),
    ],
)
def test_strict_in_every_format(format_, says_so):
    done = envdoctor("check", "--strict", "--format", format_, "--from", "env.txt", "app.py")
    assert done.returncode == 2
    assert says_so(done.stdout)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[tool.EnvDoctor]\nrun = 'plain.py'"),
        ("pyproject.toml", "[tools.envdoctor]\nrun = 'plain.py'"),
        ("pyproject.toml", "[envdoctor]\nrun = 'plain.py'"),
        (".envdoctor.toml", "run = 'plain.py'"),
    ],
)
def test_settings_under_a_near_name_are_refused(project, name, text):
    write_files(project, {name: text})
    with pytest.raises(ValueError, match="did you mean"):
        api.check(from_files="env.txt")


def test_another_tools_table_is_left_alone(project):
    write_files(project, {"pyproject.toml": "[tool.env-doctor]\ncuda = '12'\n[tool.coverage.run]\nbranch = true"})
    assert api.check(from_files="env.txt").ok
