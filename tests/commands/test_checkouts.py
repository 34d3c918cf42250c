"""A development version is judged by what the releases on both sides of it have in common."""

import pytest

from envdoctor.commands.pipeline import Request, perform
from envdoctor.environment.wheels import Wheels
from support.venvs import write_files

RELEASES = {"0.15.0": "Kept = Old = 1", "0.15.2": "Kept = Old = 1", "0.16.0": "Kept = New = 1"}


@pytest.fixture
def check(project, monkeypatch, tmp_path):
    def fetch(_self, _name, version, target):
        write_files(target, {"peft/__init__.py": RELEASES[str(version)]})

    def checked(version, names):
        write_files(project, {"env.txt": f"peft=={version}", "train.py": f"from peft import {names}"})
        return perform(Request(command=["python", "train.py"], pastes=["env.txt"], fetch=True, cache=False))

    monkeypatch.setattr(Wheels, "_fetch", fetch)
    return checked


@pytest.mark.parametrize("version", ["0.16.0.dev0", "0.15.2+git1234abc"])
def test_what_both_lack_is_a_warning(check, version):
    checkup = check(version, "Gone")
    (finding,) = checkup.findings
    assert (finding.id, finding.severity) == ("link-missing-name", "warning")
    assert "and 0.16.0 have in common" in checkup.unchecked[0].why


@pytest.mark.parametrize("names", ["Kept", "Old", "New", "Old, New"])
def test_what_either_has_may_be_in_the_checkout(check, names):
    assert check("0.16.0.dev0", names).findings == ()


def test_a_checkout_beyond_the_history_stays_unread(check):
    checkup = check("99.0.0.dev0", "Gone")
    assert checkup.findings == ()
    assert any("checkout" in item.why and "in common" not in item.why for item in checkup.unchecked)
