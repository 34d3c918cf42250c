import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envdoctor.checks.facts.values import truth
from envdoctor.checks.rules.expression import evaluate, fill
from envdoctor.checks.rules.typecheck import check_expression
from envdoctor.core.model import UNKNOWN
from support.runs import example_facts

SCRIPT = """
import torch, transformers
class Mine(transformers.Trainer):
    def compute_loss(self, model, inputs=None): ...
torch.backends.cudnn.benchmark = True
model = transformers.AutoModel.from_pretrained("org/model", torch_dtype=torch.float16, device_map={"": 0})
args = transformers.TrainingArguments("out", fp16=True, max_steps=len(model), deepspeed={"train_batch_size": "auto"})
Mine(model, args).train()
torch.hub.load(args.device)
if torch.cuda.is_available():
    torch.compile(model)
"""
FACTS = example_facts(
    {
        "python": "3.10",
        "packages": {"torch": "2.4.0+cu121", "transformers": "4.44.0"},
        "gpus": ["Tesla T4", "NVIDIA A100-SXM4-80GB"],
        "driver": "535.104.05",
        "command": "A=1 N=8 torchrun --nproc_per_node=2 --nnodes=3 train.py",
        "files": {"train.py": SCRIPT},
    }
)


def value(text):
    check_expression(text)
    return truth(evaluate(text, FACTS).value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("False and unknown", False),
        ("unknown and False", False),
        ("unknown or True", True),
        ("unknown or False", None),
        ("not unknown", None),
        ("surely(unknown) or known(unknown)", False),
        ("ds.train_batch_size * 2 == 4", None),
        ("1 / 0 > 0", None),
        ("None < 1 or None >= 1 or 'a' in None", False),
        ("1 < 2 < 2", False),
        ("python >= '3.9' and python < '3.11'", True),
        ("python >= '3.10.5'", None),
        ("version('torch').series == '2.4' and version('torch').major == 2", True),
        ("version('peft') is None and not installed('peft')", True),
        ("version('peft') < '1'", False),
        ("build('torch').cuda == '12.1' and build('torch').rocm is None and build('torch').tag == 'cu121'", True),
        ("build('transformers').cuda == '12.1'", None),
        ("driver >= build('torch').driver_floor", True),
        ("glibc < '2.28'", None),
        ("enabled(env.A) and number(env.N) == 8 and env.B is None and default(env.B, 3) == 3", True),
        ("len(gpus) == 2 and any(g.capability >= '8.0' for g in gpus)", True),
        ("all(g.capability >= '8.0' for g in gpus)", False),
        ("all(g.capability >= '8.0' for g in gpus if like(g.name, '*a100*'))", True),
        ("run.world_size == 6 and run.launcher == 'torchrun'", True),
        ("hf.fp16 and not hf.bf16 and hf.report_to == ['all']", True),
        ("run.options.nnodes == 3 and run.options.standalone is None", True),
        ("any(m.required == ['model'] for m in overrides('*.Trainer', 'compute_loss'))", True),
        ("references('transformers.TrainingArguments.device')", True),
        ("hf.max_steps > 0", None),
        ("passes(hf.fp16) and not passes(hf.bf16)", True),
        ("lightning.used or lightning.strategy", False),
        ("model.dtype == 'float16' and model.device_map[''] == 0", True),
        ("any(c.torch_dtype == 'torch.float16' for c in calls('**.from_pretrained'))", True),
        ("calls('transformers.Trainer.train') and imports('torch') and uses('numpy')", True),
        ("calls('torch.load')", False),
        ("True in assigns('torch.backends.cudnn.benchmark')", True),
        ("subclasses('transformers.Trainer') and references('torch.float16')", True),
        (
            "any('inputs' in m.parameters and not m.variadic for m in overrides('*.Trainer', 'compute_loss'))",
            True,
        ),
    ],
)
def test_value(text, expected):
    assert value(text) is expected


def test_evidence_is_what_decided_the_answer():
    evidence = evaluate("hf.bf16 or hf.fp16", FACTS).evidence
    assert [(item.text, str(item.location)) for item in evidence] == [("fp16=True", "train.py:7")]


def test_a_call_in_an_undecided_branch_is_uncertain_evidence():
    assert [item.certain for item in evaluate("calls('torch.compile')", FACTS).evidence] == [False]


def test_placeholders():
    assert fill("{{len(gpus)}} of {{version('torch').series}}, {'': 0}", FACTS) == "2 of 2.4, {'': 0}"
    assert fill("glibc {{glibc}}", FACTS) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hf.fp61", "did you mean 'fp16'"),
        ("run.procesess > 1", "did you mean 'run.processes'"),
        ("any(g.capabilty for g in gpus)", "did you mean 'capability'"),
        ("gpus.name", "a list has no field"),
        ("python >= 3.10", "in quotes"),
        ("__import__('os')", "no function"),
        ("(lambda: 1)", "not part of the rule language"),
        ("2 ** 8", "not part of the rule language"),
        ("[x for x in gpus]", "not part of the rule language"),
        ("version('Flash_Attn')", "flash-attn"),
        ("version()", "takes 1"),
        ("passes('fp16')", "expected a setting"),
        ("hf.fp16 and", "invalid syntax|unexpected EOF"),
        ("not " * 50 + "True", "limit"),
    ],
)
def test_what_the_lint_refuses(text, message):
    with pytest.raises(ValueError, match=message):
        check_expression(text)


ATOMS = st.sampled_from(
    [
        *("None", "True", "0", "2", "1.5", "'auto'", "'2.4'", "[]", "[1, 'a']", "unknown", "gpus", "python", "hf.fp16"),
        *("hf.max_steps", "model.device_map", "build('torch')", "calls('torch.compile')", "env.A", "hf.deepspeed"),
    ]
)
FORMS = [
    *(f"({{}} {op} {{}})" for op in ("and", "or", "+", "*", "//", "%", "<", "==", "!=", "in", "not in", "is")),
    *("(not {})", "(-{})", "len({})", "number({})", "enabled({})", "like({}, 'a*')", "({})[{}]", "({}).major"),
    *("any(x == {} for x in {})", "default({}, {})", "({} if {} else 1)", "torch_runs_on({})", "[{}, {}]"),
]
EXPRESSIONS = st.recursive(
    ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=8
)


def allowed(*texts):
    try:
        for text in texts:
            check_expression(text)
    except ValueError:
        return False
    return True


@settings(derandomize=True, max_examples=400, deadline=None)
@given(EXPRESSIONS, EXPRESSIONS)
def test_whatever_passes_the_lint_has_a_value_and_obeys_de_morgan(first, second):
    if allowed(first, second):
        assert value(f"not ({first} and {second})") is value(f"not {second} or not {first}")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.recursive(
        st.sampled_from(["True", "False", "unknown"]),
        lambda inner: st.builds(str.format, st.sampled_from(["({} and {})", "({} or {})", "(not {})"]), inner, inner),
    )
)
def test_a_decided_answer_holds_whatever_the_unknown_is(text):
    answer = evaluate(text, FACTS).value
    assert answer is UNKNOWN or {value(text.replace("unknown", word)) for word in ("True", "False")} == {answer}


def test_only_the_element_that_decides_is_evidence():
    fact = evaluate("any(x == True for x in [hf.bf16, hf.fp16, hf.tf32])", FACTS)
    assert [item.text for item in fact.evidence] == ["fp16=True"]
