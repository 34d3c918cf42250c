import pytest

from envdoctor.core.model import Accelerator, Build, Machine, Package
from envdoctor.core.versions import Match, release
from envdoctor.knowledge.hardware.builds import build_from_version
from envdoctor.knowledge.hardware.devices import identify
from envdoctor.knowledge.hardware.torch import (
    driver_floor,
    pairings,
    runs_on,
    suitable_wheel,
    wheels_for,
    with_architectures,
)


@pytest.mark.parametrize(
    ("architectures", "capability", "expected"),
    [
        ("sm_80 sm_86", "8.9", Match.YES),
        ("sm_86", "8.0", Match.NO),
        ("sm_86 sm_90", "12.0", Match.NO),
        ("sm_90 compute_90", "12.0", Match.YES),
        ("sm_70 compute_37", "8.6", Match.EDGE),
        ("sm_100a", "10.3", Match.NO),
        ("sm_120", "12.1", Match.YES),
        ("sm_80", "8.7", Match.UNKNOWN),
        ("sm_80", None, Match.UNKNOWN),
    ],
)
def test_which_code_runs_on_which_gpu(architectures, capability, expected):
    build = Build("cuda", architectures=tuple(architectures.split()))
    assert runs_on(build, Accelerator("GPU", "nvidia", capability)) is expected


@pytest.mark.parametrize(
    ("cuda", "system", "expected"),
    [("12.8", "linux", "525.60.13"), ("12.8", "windows", "528.33"), ("10.2", None, "440.33"), ("14.0", "linux", None)],
)
def test_driver_floor(cuda, system, expected):
    assert driver_floor(cuda, system) == expected


@pytest.mark.parametrize(
    ("version", "arch"),
    [("2.16.0+cu130", "x86_64"), ("2.9.0+cu130", "aarch64"), ("2.9.0a0+cu130", None), ("1.3.0+cu101", None)],
)
def test_a_build_that_the_table_lacks_is_unknown(version, arch):
    torch = Package("torch", version, build=build_from_version(version))
    assert with_architectures(torch, Machine(arch=arch))[0].architectures is None


@pytest.mark.parametrize(
    ("version", "expected"), [("2.5.1+rocm6.2", False), ("2.6.0+rocm6.2.4", False), ("2.7.1+rocm6.2.4", True)]
)
def test_rocm_targets_follow_the_release_of_torch_too(version, expected):
    torch = Package("torch", version, build=build_from_version(version))
    assert ("gfx1201" in with_architectures(torch, Machine())[0].architectures) is expected


@pytest.mark.parametrize(
    ("torch", "gpu", "driver", "python", "expected"),
    [
        ("2.5.1", "RTX 5090", "580.95.05", "3.11", "2.7.1+cu128"),
        ("2.11.0", "Tesla V100", "580.95.05", "3.12", "2.11.0+cu126"),
        ("2.9.1", "A100", "470.82.01", "3.12", "2.7.1+cu118"),
        ("2.6.0", "Radeon RX 7900 XTX", None, "3.12", "2.6.0+rocm6.2.4"),
        ("2.5.1", "Radeon 8060S", None, "3.11", "2.10.0+rocm7.1"),
        ("2.6.0", "Radeon RX 6700 XT", None, "3.11", None),
        ("2.1.2", "Radeon RX 7900 XTX", None, "3.11", "2.3.1+rocm6.0"),
        ("2.5.1", "Radeon RX 7800 XT", None, "3.11", "2.6.0+rocm6.2.4"),
        ("2.6.0", "Radeon RX 9070 XT", None, "3.11", "2.7.1+rocm6.3"),
        ("2.4.1", "RTX 5090", "580.95.05", "3.8", None),
    ],
)
def test_the_nearest_suitable_build(torch, gpu, driver, python, expected):
    wheel = suitable_wheel(release(torch), [identify(gpu)], Machine(driver=driver), release(python, approximate=True))
    assert (wheel and wheel.version) == expected


@pytest.mark.parametrize(("gpu", "expected"), [("Tesla V100", ["1.5.1+cu102"]), ("A100", [])])
def test_a_build_with_only_old_ptx_for_the_gpu_is_never_suggested(gpu, expected):
    assert [wheel.version for wheel in wheels_for(release("1.5.1"), [identify(gpu)], Machine())] == expected


@pytest.mark.parametrize(
    ("version", "torch"), [("0.14.1", ">=1.13,<1.14"), ("0.28.0", ">=2.13,<2.14"), ("0.29.0", ">=2.14")]
)
def test_torchvision_pairs(version, torch):
    assert [str(needed) for own, needed in pairings("torchvision") if own.match(release(version)) is Match.YES] == [
        torch
    ]
