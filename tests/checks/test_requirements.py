"""Requirements of extras, and those on a version that a person typed."""

import pytest
from packaging.requirements import Requirement

from envdoctor.checks.requirements import is_met
from envdoctor.core.model import Environment, Package
from support.command import envdoctor_json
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
