import pytest

from envdoctor.commands.formats.install_commands import commands
from envdoctor.core.model import Environment, Interpreter, Machine, Package, Remedy

REMEDY = Remedy(install=("torch>=2.2",), uninstall=("apex",))
ELSEWHERE = Interpreter("/my env/bin/python", "/my env", (), {}, on_path=False)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["pip uninstall -y apex", "pip install 'torch>=2.2'"]),
        ({"installer": "uv"}, ["uv pip uninstall apex", "uv pip install 'torch>=2.2'"]),
        ({"installer": "conda"}, ["conda remove apex", "conda install 'pytorch>=2.2'"]),
        ({"lock": "uv"}, ["uv remove apex", "uv add 'torch>=2.2'"]),
        ({"lock": "poetry"}, ["poetry remove apex", "poetry add 'torch>=2.2'"]),
        (
            {"lock": "pixi", "packages": {"apex": Package("apex", "0.1", installer="pip")}},
            ["pixi add 'pytorch>=2.2'", "pixi remove --pypi apex"],
        ),
        (
            {"installer": "conda", "packages": {"torch": Package("torch", "2.1.0", installer="pip")}},
            ["conda remove apex", "pip install 'torch>=2.2'"],
        ),
        ({"machine": Machine(os="windows")}, ["pip uninstall -y apex", 'pip install "torch>=2.2"']),
        (
            {"interpreter": ELSEWHERE},
            ["'/my env/bin/python' -m pip uninstall -y apex", "'/my env/bin/python' -m pip install 'torch>=2.2'"],
        ),
    ],
)
def test_the_environments_own_installer(fields, expected):
    assert commands(REMEDY, Environment("", **fields)) == expected


def test_another_build_of_torch_comes_by_pip_even_under_conda():
    remedy = Remedy(install=("torch==2.8.0+cu126",), index="https://example.org/cu126", reinstall=True)
    expected = "pip install --force-reinstall torch==2.8.0+cu126 --index-url https://example.org/cu126"
    assert commands(remedy, Environment("", installer="conda")) == [expected]


@pytest.mark.parametrize(
    ("installer", "expected"),
    [
        ("pip", "pip install --force-reinstall xformers==0.0.29 --no-deps"),
        ("uv", "uv pip install --reinstall-package=xformers xformers==0.0.29"),
    ],
)
def test_installing_a_package_again_leaves_torch_alone(installer, expected):
    remedy = Remedy(install=("xformers==0.0.29",), reinstall=True)
    assert commands(remedy, Environment("", installer=installer)) == [expected]
