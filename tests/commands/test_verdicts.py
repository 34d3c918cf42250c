"""A folder's remembered verdicts give what a fresh check gives, whatever has changed since."""

import pytest

from envdoctor.run import reader
from support.cases import write_files
from support.live import check, make_environment
from support.venvs import install, site_packages

FILES = {"a.py": "import helper\nimport timm.layers", "b.py": "import timm", "helper.py": "import os"}


@pytest.fixture
def checked(project, tmp_path):
    env = make_environment(tmp_path / "env")
    install(env, "timm", "1.0.0", {"timm/__init__.py": "", "timm/layers.py": ""})
    write_files(project, FILES)
    assert check(env, ".")["findings"] == []
    return env


def test_only_a_changed_script_is_read_again(project, checked, monkeypatch):
    monkeypatch.setenv("UNRELATED", "1")
    read, run = [], reader._run
    monkeypatch.setattr(reader, "_run", lambda launch, *rest: read.append(launch.name) or run(launch, *rest))
    (project / "b.new").write_text("from timm import gone")
    (project / "b.new").replace(project / "b.py")  # as editors save
    assert check(checked, ".") == check(checked, ".")
    assert read == ["b.py"]


@pytest.mark.parametrize(
    "change",
    [
        lambda project, env: (project / "helper.py").write_text("from timm import gone"),
        lambda project, env: (project / "helper.py").unlink(),
        lambda project, env: (site_packages(env) / "timm/layers.py").unlink(),
        lambda project, env: (site_packages(env) / "timm/layers.py").write_text("import absent"),
    ],
)
def test_a_change_is_seen(project, checked, change):
    change(project, checked)
    again = check(checked, ".")
    assert again["findings"]
    assert again == check(checked, "--no-cache", ".") == check(checked, ".")


def test_a_file_that_a_script_opens_is_watched(project, checked):
    (project / "b.py").write_text("import torch\ntorch.load('last.pt')")
    before = check(checked, ".")
    (project / "last.pt").write_bytes(b"PK\x03\x04 cut off")
    assert before != check(checked, ".") == check(checked, "--no-cache", ".")


def test_no_credential_is_kept(project, checked, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (project / "b.py").write_text("import timm\ntimm.login(password='zq7zq7zq7')\nfrom timm import zq7zq7zq7")
    check(checked, ".")
    assert not any(b"zq7zq7zq7" in path.read_bytes() for path in tmp_path.glob("cache/*/verdicts*"))
