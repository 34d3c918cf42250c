import pytest

from envdoctor.checks.installer import after_remedy, with_companions
from envdoctor.core.errors import InputError
from envdoctor.core.model import Environment, Finding, Machine, Package, Remedy

CPU = "https://download.pytorch.org/whl/cpu"


def after(remedy, installed, python=None):
    packages = {name: Package(name, version) for name, version in installed.items()}
    return [package.label for package in after_remedy(remedy, Environment("", python, packages)).packages.values()]


@pytest.mark.parametrize(
    ("remedy", "installed", "expected"),
    [
        (Remedy(install=("peft>=0.5,<0.8",)), {"peft": "0.4.0"}, ["peft 0.7.1"]),
        (Remedy(install=("peft>=0.5",)), {"peft": "0.6.0"}, ["peft 0.6.0"]),
        (Remedy(uninstall=("peft",)), {"peft": "0.6.0"}, []),
        (Remedy(install=("Other_Tool>=2",)), {"other-tool": "1.0"}, ["other-tool >=2"]),
        (Remedy(install=("other-tool==2.1",)), {}, ["other-tool 2.1"]),
        (Remedy(install=("torchvision<0.20",)), {"torch": "2.1.0"}, ["torch 2.4.1", "torchvision 0.19.1"]),
        (Remedy(install=("torchvision", "torch==2.4.0")), {}, ["torchvision 0.19.0", "torch 2.4.0"]),
        (
            Remedy(install=("torch>=2.4,<2.5", "torchvision")),
            {"torch": "2.1.0", "torchvision": "0.16.0+cu121"},
            ["torch 2.4.1", "torchvision 0.19.1"],
        ),
        (Remedy(install=("torch==2.4.0",), index=CPU), {"torch": "2.4.0+cu121"}, ["torch 2.4.0+cu121"]),
        (Remedy(install=("torch==2.4.0",), index=CPU, reinstall=True), {"torch": "2.4.0+cu121"}, ["torch 2.4.0+cpu"]),
    ],
)
def test_what_is_installed(remedy, installed, expected):
    assert after(remedy, installed) == expected


@pytest.mark.parametrize(
    ("install", "expected"),
    [
        (("torch>=2.4,<2.5",), ("torch>=2.4,<2.5", "torchvision>=0.19,<0.20")),
        (("torch==2.4.0", "torchvision==0.19.0"), ("torch==2.4.0", "torchvision==0.19.0")),
        (("torchmetrics",), ("torchmetrics",)),
    ],
)
def test_a_remedy_that_moves_torch_names_its_installed_companions(install, expected):
    environment = Environment("", None, {name: Package(name, "1.0") for name in ("torch", "torchvision")})
    finding = Finding("id", "error", "title", remedies=(Remedy(install=install),))
    assert with_companions(finding, environment).remedies[0].install == expected


def test_the_python_limits_the_release():
    assert after(Remedy(install=("numpy",)), {}, python="3.8.10") == ["numpy 1.24.4"]
    with pytest.raises(InputError, match="no release"):
        after(Remedy(install=("numpy>=2",)), {}, python="3.8.10")


def test_an_intel_mac_gets_the_last_torch_that_was_built_for_it():
    environment = Environment("", "3.11.9", machine=Machine(os="macos", arch="x86_64"))
    assert after_remedy(Remedy(install=("torch",)), environment).packages["torch"].version == "2.2.2"
