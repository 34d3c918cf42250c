import pytest

from support.runs import value


@pytest.mark.parametrize(
    "script",
    ["torch.device('cuda:9')", "torch.zeros(1, device='cuda:9')", "torch.zeros(1).cuda(9)", "torch.cuda.set_device(9)"],
)
def test_a_gpu_that_the_script_names(script):
    assert value("9 in run.gpu_indices", script) is True


@pytest.mark.parametrize(
    "script", ["torch.zeros(9)", "torch.device('cuda')", "torch.zeros(1).cuda()", "torch.device(x)"]
)
def test_no_gpu_is_named(script):
    assert value("len(run.gpu_indices)", script) == 0
