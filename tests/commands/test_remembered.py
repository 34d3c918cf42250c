"""A remembered checkup is what a fresh check gives, whatever has changed since."""

import os
import socket
import subprocess
import sys

import pytest

from envdoctor.commands.examination import Examination
from support.cases import write_files
from support.live import check, make_environment
from support.venvs import install, site_packages

LAUNCH = ("--", "python", "train.py", "--config", "run.json")
FILES = {
    "train.py": """\
import argparse, json, os, timm.layers, torch
import helper
parser = argparse.ArgumentParser()
parser.add_argument("--config")
with open(parser.parse_args().config) as stream:
    timm.build(json.load(stream)["size"])
torch.load("last.pt")
""",
    "helper.py": "import os",
    "run.json": '{"size": 1}',
}
LIBRARY = {
    "timm/__init__.py": "def build(size):\n    if size < 1:\n        raise ValueError('size must be positive')\n",
    "timm/layers.py": "import os\nif os.environ.get('TIMM_FAST') == '1':\n    import absent\n",
}
IGNORE = 'ignore = [{ id = "file-not-found", reason = "It is fetched." }]'
RULE = """\
format = 1
title = "timm is not allowed"
severity = "warning"
packages = { timm = "<%s" }
why = "The team says so."
sources = ["https://example.org/why"]
remedy = [{ text = "Remove it." }]
example = [{ expect = "warning", packages = { timm = "0.1" } }, { expect = "nothing", packages = { timm = "9.0" } }]
"""


@pytest.fixture
def env(project, tmp_path):
    folder = make_environment(tmp_path / "env")
    install(folder, "timm", "1.0.0", LIBRARY)
    write_files(project, {**FILES, "rules/team-old.toml": RULE % "0.5"})
    return folder


def test_a_repeated_check_examines_nothing(env, monkeypatch):
    first = check(env, *LAUNCH)
    monkeypatch.delattr(Examination, "checkup")
    assert first["findings"]
    assert check(env, *LAUNCH) == first


def test_a_number_that_is_named_like_a_credential_is_not_sought_in_the_files_times(project, env, monkeypatch):
    words = ("--", "python", "helper.py", "--token", str((project / "helper.py").stat().st_mtime_ns)[:8])
    first = check(env, *words)
    monkeypatch.delattr(Examination, "checkup")
    assert check(env, *words) == first


def test_another_process_gives_the_same_text_without_loading_a_check(env):
    command = [sys.executable, "-X", "importtime", "-m", "envdoctor", "check", "--python", str(env), *LAUNCH]
    first, second = (subprocess.run(command, capture_output=True, check=False) for _ in range(2))
    assert (first.stdout, first.returncode) == (second.stdout, second.returncode)
    assert b"envdoctor.checks" in first.stderr
    assert b"envdoctor.checks" not in second.stderr


CHANGES = {
    "script": lambda project, env, patch: (project / "train.py").write_text("from timm import gone"),
    "module": lambda project, env, patch: (project / "helper.py").write_text("from timm import gone"),
    "module gone": lambda project, env, patch: (project / "helper.py").unlink(),
    "shadowing module": lambda project, env, patch: (project / "timm.py").write_text(""),
    "config": lambda project, env, patch: (project / "run.json").write_text('{"size": 0}'),
    "checkpoint": lambda project, env, patch: (project / "last.pt").write_bytes(b"PK\x03\x04 cut off"),
    "library": lambda project, env, patch: (site_packages(env) / "timm/layers.py").write_text("import absent"),
    "package": lambda project, env, patch: install(env, "einops", "0.8.0", {"einops/__init__.py": ""}),
    "variable": lambda project, env, patch: patch.setenv("TIMM_FAST", "1"),
    "rule": lambda project, env, patch: (project / "rules/team-old.toml").write_text(RULE % "2.0"),
    "new rule": lambda project, env, patch: (project / "rules/team-new.toml").write_text(RULE % "2.0"),
    "settings": lambda project, env, patch: (project / "envdoctor.toml").write_text(IGNORE),
    "requirements": lambda project, env, patch: (project / "requirements.txt").write_text("timm==0.4.12"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_seen(project, env, monkeypatch, name):
    words = ("--rules", "rules", *LAUNCH)
    before = check(env, *words)
    CHANGES[name](project, env, monkeypatch)
    fresh = check(env, "--no-cache", *words)
    assert fresh != before
    assert check(env, *words) == check(env, *words) == fresh


@pytest.mark.skipif(not os.path.exists("/proc/net/tcp"), reason="ports are read from /proc")
def test_the_host_is_looked_at_again(env):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        line = ("--", "torchrun", "--master_port", str(server.getsockname()[1]), "helper.py")
        before = check(env, *line)
        server.listen()
        assert "port-in-use" in [finding["id"] for finding in check(env, *line)["findings"]]
    assert check(env, *line) == before


def test_a_failure_of_ours_is_not_remembered(env, monkeypatch):
    monkeypatch.delenv("ENVDOCTOR_DEBUG")
    with monkeypatch.context() as patch:
        patch.setattr("envdoctor.checks.start.Start.for_run", None)
        assert "envdoctor failed" in str(check(env, *LAUNCH))
    assert "envdoctor failed" not in str(check(env, *LAUNCH))


def test_no_credential_is_kept(project, env, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MY_TOKEN", "zq7zq7zq7")
    (project / "train.py").write_text("import torch\ntorch.load('/data/xk3xk3xk3/a.pt', password='xk3xk3xk3')")
    check(env, *LAUNCH, "--token", "yw5yw5yw5")
    check(env, "--", "python", "helper.py", "--token", "yw5yw5yw5")
    kept = [path.read_bytes() for path in tmp_path.glob("cache/*/checkup*")]
    assert len(kept) == 1
    assert not any(secret in kept[0] for secret in (b"zq7zq7", b"xk3xk3", b"yw5yw5"))
