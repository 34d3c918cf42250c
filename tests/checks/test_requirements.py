"""Requirements of extras, and those on a version that a person typed."""

import pytest
from packaging.requirements import Requirement

from envdoctor.checks.requirements import in_force, is_met, violations
from envdoctor.core.model import Environment, Package
from support.command import envdoctor_json
from support.listings import listing
from support.pastes import read
from support.venvs import install, make_venv, python_of, write_files

TRL = "class GRPOConfig:\n    def __init__(self, **settings): pass\n"


@pytest.mark.parametrize(
    ("settings", "requires", "found"),
    [
        ("use_vllm=True", 'vllm==0.10.2; extra == "vllm"', ["trl[vllm] 0.24.0 requires vllm==0.10.2"]),
        (
            "use_vllm=True",
            "vllm<0.11; python_version > '3' and extra == 'vllm'",
            ["trl[vllm] 0.24.0 requires vllm<0.11"],
        ),
        ("use_vllm=True", "vllm<0.11; python_version < '3' and extra == 'vllm'", []),
        ("use_vllm=True", 'vllm>=0.10.2; extra == "vllm"', []),
        ("use_vllm=True", 'vllm==0.10.2; extra == "dev"', []),
        ("use_vllm=False", 'vllm==0.10.2; extra == "vllm"', []),
    ],
)
def test_the_extra_of_a_package_in_use(project, tmp_path, settings, requires, found):
    venv = make_venv(tmp_path / "venv")
    install(venv, "trl", "0.24.0", {"trl/__init__.py": TRL}, requires=[requires])
    install(venv, "verl", "0.5.0", {"verl/__init__.py": ""}, requires=['vllm<=0.8.5; extra == "vllm"'])
    install(venv, "vllm", "0.11.0", {"vllm/__init__.py": ""})
    write_files(project, {"train.py": f"import trl\ntrl.GRPOConfig({settings})\n"})
    result = envdoctor_json("check", "--python", python_of(venv), "train.py")
    said = [str(item["found"]) for item in result["findings"] if item["id"] == "requirement-violated"]
    assert len(said) == len(found)
    assert all(phrase in text for phrase, text in zip(found, said))


@pytest.mark.parametrize(
    ("typed", "specifier", "met"),
    [
        ("2.6.0", "==2.4.0", False),
        ("2.6", "==2.4.0", False),
        ("2.6", ">=2.7", False),
        ("2.6.0", ">=2.6.1", False),
        ("2.6", "==2.6.1", True),
        ("2.6", ">2.6.1", True),
        ("2.6", "!=2.6.0", True),
        ("2.6.0", "==2.6.0.post1", True),
        ("2.6.0", "==2.6.0+cu124", True),
    ],
)
def test_a_typed_version_violates_what_none_of_its_readings_meets(typed, specifier, met):
    environment = Environment("paste", packages={"torch": Package("torch", typed, approximate=True)})
    assert is_met(Requirement(f"torch{specifier}"), environment) is met


@pytest.mark.parametrize(("vllm", "warns"), [("0.8.4", True), ("0.17.0", False)])
def test_only_the_lower_bound_of_an_outgrown_extra_counts(project, tmp_path, vllm, warns):
    venv = make_venv(tmp_path / "venv")
    files = {"verl/__init__.py": "", "verl/trainer/__init__.py": "", "verl/trainer/main_ppo.py": ""}
    install(venv, "verl", "0.7.1", files, requires=['vllm<=0.12.0,>=0.8.5; extra == "vllm"'])
    install(venv, "vllm", vllm, {"vllm/__init__.py": ""})
    launch = [python_of(venv), "-m", "verl.trainer.main_ppo", "actor_rollout_ref.rollout.name=vllm"]
    result = envdoctor_json("check", "--python", python_of(venv), "--", *launch)
    assert ("requirement-violated" in [item["id"] for item in result["findings"]]) is warns


@pytest.mark.parametrize(
    ("installed", "violated"),
    [
        ({"transformers": "5.3.0"}, True),
        ({"transformers": "4.40.0"}, True),
        ({"transformers": "4.55.0"}, False),
        ({"trl": "0.15.0"}, False),  # too new for 0.9.3, and too old for 0.9.4
    ],
)
def test_a_development_version_requires_what_the_releases_around_it_do(installed, violated):
    environment = listing(llamafactory="0.9.4.dev0", **installed)
    found = [(package.name, requirement.name) for package, requirement in violations(environment)]
    assert (("llamafactory", *installed) in found) is violated


@pytest.mark.parametrize(
    ("marker", "paste", "holds"),
    [
        ('!= "darwin"', "GPU: NVIDIA H100", True),
        ('!= "darwin"', "", False),
        ('== "linux"', "GPU: NVIDIA H100", False),
        ('== "linux"', "GPU: NVIDIA H100\nOS: Ubuntu 22.04", True),
    ],
)
def test_a_marker_holds_if_it_does_on_every_system_that_the_paste_allows(marker, paste, holds):
    environment = read(f"torch version: 2.6.0\n{paste}")
    assert bool(in_force(f"trl<1; sys_platform {marker}", environment)) is holds


def test_a_pin_that_the_build_replaces_binds_nobody():
    assert list(violations(listing(axolotl="0.15.0", torch="2.9.1"))) == []
