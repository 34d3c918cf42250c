import pytest

from envdoctor.core.model import UNKNOWN
from support.runs import value


@pytest.mark.parametrize(
    "script",
    [
        "torch.zeros(1).to(torch.device('cuda:9'))",
        "torch.zeros(1, device='cuda:9')",
        "torch.zeros(1).cuda(9)",
        "torch.cuda.set_device(9)",
    ],
)
def test_a_gpu_that_the_script_names(script):
    assert value("9 in run.gpu_indices", script) is True


@pytest.mark.parametrize(
    "script", ["torch.zeros(9)", "torch.device('cuda:9')", "torch.zeros(1).cuda()", "torch.device(x)"]
)
def test_no_gpu_is_named(script):
    assert value("len(run.gpu_indices)", script) == 0


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("torch.device('cuda')", False),
        ("torch.amp.GradScaler(device='cuda')", False),
        ("torch.zeros(1).to(torch.device('cuda'))", True),
    ],
)
def test_naming_a_device_is_not_needing_it(script, expected):
    assert value("surely(run.needs_gpu)", script) is expected


@pytest.mark.parametrize(("earlier", "expected"), [("torch.zeros(1)", "1"), ("torch.zeros(1).cuda()", UNKNOWN)])
def test_a_mask_comes_too_late_once_cuda_has_started(earlier, expected):
    assert value("env.CUDA_VISIBLE_DEVICES", f"{earlier}\nos.environ['CUDA_VISIBLE_DEVICES'] = '1'") == expected


@pytest.mark.parametrize(("before", "expected"), [("", True), ("CUDA_HOME=/usr/local/cuda-11.7", UNKNOWN)])
def test_a_launch_may_name_another_compiler(before, expected):
    assert value("nvcc >= '12'", "", f"{before} python train.py", nvcc="12.1.105") == expected
