"""A remedy is tried on the user's other packages before it is put first."""

import json

from envdoctor.checks.remedies import Trials
from support.cases import run, write_files

RULE = """\
format = 1
title = "The team has left this hub client behind"
severity = "error"
packages = { huggingface-hub = ">=0.25.0,<0.25.1" }
unimportable = "huggingface-hub"
why = "The team says so."
sources = ["https://example.org/why"]
remedy = [{ install = ["huggingface-hub==0.26.0"] }, { install = ["huggingface-hub==0.25.2"] }]
example = [
    { expect = "error", packages = { huggingface-hub = "0.25.0" } },
    { expect = "nothing", packages = { huggingface-hub = "0.25.2" } },
]
"""


def remedies(project, freeze, script="import huggingface_hub\nimport diffusers"):
    write_files(project, {"rules/team-hub.toml": RULE, "env.txt": freeze, "train.py": script})
    _, out, _ = run("check", "--format", "json", "--rules", "rules", "--from", "env.txt", "train.py")
    return next(found["remedies"] for found in json.loads(out)["findings"] if found["id"] == "team-hub")


def test_one_that_brings_an_error_comes_last_and_says_so(project):
    first, last = remedies(project, "huggingface-hub==0.25.0\ndiffusers==0.25.0")
    assert first["install"] == ["huggingface-hub==0.25.2"]
    assert "brings a new error: diffusers imports cached_download" in last["text"]


def test_one_that_leaves_an_unused_package_broken_comes_last(project):
    found = remedies(project, "huggingface-hub==0.25.0\ndiffusers==0.25.0", "import huggingface_hub")
    assert found[0]["install"] == ["huggingface-hub==0.25.2"]


def test_one_that_this_python_cannot_install_says_so(project):
    found = remedies(project, "Python version: 3.7.16\nhuggingface-hub==0.25.0")
    assert found[0]["text"] == "No such release can be installed on this Python and system."


def test_a_harmless_one_keeps_its_place(project):
    found = remedies(project, "huggingface-hub==0.25.0\ndiffusers==0.30.0")
    assert found[0]["install"] == ["huggingface-hub==0.26.0"]
    assert "new error" not in str(found)


def test_an_alternative_that_breaks_the_script_says_so(project):
    script = (
        "from transformers import TrainingArguments, DynamicLayer\nTrainingArguments('o', evaluation_strategy='no')"
    )
    write_files(project, {"env.txt": "transformers==4.57.1", "train.py": script})
    _, out, _ = run("check", "--format", "json", "--from", "env.txt", "train.py")
    edit, downgrade = json.loads(out)["findings"][0]["remedies"]
    assert (edit["install"], "brings a new error" in downgrade["text"]) == ([], True)


def test_a_fault_in_the_trial_leaves_the_finding(project, monkeypatch):
    monkeypatch.setattr(Trials, "_tried", lambda *_: 1 / 0)
    monkeypatch.delenv("ENVDOCTOR_DEBUG")
    found = remedies(project, "huggingface-hub==0.25.0\ndiffusers==0.25.0")
    assert found[0]["install"] == ["huggingface-hub==0.26.0"]


def test_the_version_that_a_library_demands_comes_first(project):
    write_files(project, {"env.txt": "diffusers==0.35.2\npeft==0.15.2\ntransformers==4.51.3\ntorch==2.6.0"})
    _, out, _ = run("check", "--format", "json", "--from", "env.txt")
    assert json.loads(out)["findings"][0]["remedies"][0]["install"] == ["peft>=0.17.0"]
