import pytest

from envdoctor.checks.rules.expression import evaluate
from envdoctor.core.model import UNKNOWN
from support.runs import facts, value


@pytest.mark.parametrize(
    ("script", "expression", "expected"),
    [
        ("torch.f(x, y, a=z)", "any(c.positional == 2 for c in calls('torch.f'))", True),
        ("torch.f(*x)", "any(c.positional == 0 for c in calls('torch.f'))", UNKNOWN),
        ("torch.f(a=z)", "any('a' in c.keywords for c in calls('torch.f'))", True),
        ("torch.f(a=z)", "any('b' in c.keywords for c in calls('torch.f'))", False),
        ("torch.f(**z)", "any('b' in c.keywords for c in calls('torch.f'))", UNKNOWN),
        ("torch.f(a=torch.M.from_file())", "any(c.a != None for c in calls('torch.f'))", True),
        ("torch.f(a=torch.g())", "any(c.a != None for c in calls('torch.f'))", UNKNOWN),
        ("torch.compile(m)", "run.compiles", True),
        ("torch.utils.data.DataLoader(d, num_workers=2)", "any(c.num_workers for c in run.data_loaders)", True),
        ("", "contradicts(4, 8) and not (contradicts(8, 8) or contradicts('auto', 8) or contradicts(None, 8))", True),
        ("import peft, trl", "len(imports_before('peft', 'trl'))", 1),
        ("import trl, peft", "len(imports_before('peft', 'trl'))", 0),
        ("torch.a(); torch.b(); torch.a()", "len(calls_before('torch.a', 'torch.b'))", 1),
        ("torch.a(); torch.a()", "len(calls_before('torch.a', 'torch.b'))", 2),
    ],
)
def test_arguments_and_order(script, expression, expected):
    assert value(expression, script) == expected


@pytest.mark.parametrize("test", ["'lr' in c.keywords", "default(c.momentum, 0) == 0"])
@pytest.mark.parametrize(("condition", "certain"), [("True", True), ("os.getpid()", False)])
def test_what_holds_of_a_call_is_as_certain_as_the_call(test, condition, certain):
    found = evaluate(f"any({test} for c in calls('torch.optim.SGD'))", facts(f"if {condition}: torch.optim.SGD(lr=1)"))
    assert found.value is True
    assert all(item.certain for item in found.evidence) is certain


@pytest.mark.parametrize(("config", "expected"), [("{'bf16': {}}", True), ("None", False)])
def test_a_trainer_with_a_deepspeed_config_uses_deepspeed(config, expected):
    assert value("uses('deepspeed')", f"TA(deepspeed={config})") is expected
