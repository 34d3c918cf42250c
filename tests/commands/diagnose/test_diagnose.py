import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envdoctor.commands.diagnose.excerpts import WHOLE, read_excerpts
from envdoctor.commands.diagnose.tracebacks import find_errors, processes
from envdoctor.core.errors import InputError
from support.command import envdoctor, envdoctor_json
from support.listings import listing
from support.logs import cause_ids, causes, traceback
from support.venvs import write_files

SCALER = "transformers-sharded-scaler-shadowed"
UNBOUND = "UnboundLocalError: local variable 'ShardedGradScaler' referenced before assignment"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (traceback(UNBOUND, "transformers/trainer.py"), SCALER),
        (traceback("UnboundLocalError: cannot access local variable 'ShardedGradScaler' where it is not"), SCALER),
        (
            traceback("TypeError: __init__() got an unexpected keyword argument 'lr'", "fairscale/optim/oss.py"),
            "bolts-lars-wrapper-sharded-ddp",
        ),
        (
            traceback("FileNotFoundError: [Errno 2] No such file or directory: '/tmp/a/trainer_state.json'"),
            "clearml-rerun-overrides-output-dir",
        ),
        (traceback("NameError: name 'BACKEND_DEVICE_COUNT' is not defined"), "transformers-backend-tables-need-torch"),
    ],
)
def test_the_founding_tracebacks(text, expected):
    assert causes(text)[0].id == expected


@pytest.mark.parametrize(
    "text",
    [
        traceback("KeyError: 'text'"),
        traceback("TypeError: __init__() got an unexpected keyword argument 'lr'"),
        traceback("TypeError: Net.__init__() got an unexpected keyword argument 'tokenizer'"),
        traceback("ImportError: cannot import name 'Trainr' from 'transformers'"),
        traceback("ModuleNotFoundError: No module named 'mymodels'"),
        "WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions.\n"
        + traceback("ZeroDivisionError: division by zero"),
        "epoch 1 loss 0.3\n",
    ],
)
def test_the_users_own_errors_have_no_known_cause(text):
    assert causes(text) == []


@pytest.mark.parametrize(
    ("text", "packages", "install"),
    [
        (
            traceback("ImportError: cannot import name 'HybridCache' from 'transformers'", "peft/peft_model.py"),
            ("peft", "transformers"),
            "peft>=0.18.0",
        ),
        (
            traceback("TypeError: SFTConfig.__init__() got an unexpected keyword argument 'max_seq_length'"),
            ("trl",),
            "trl>=0.9.2,<0.20.0",
        ),
        (
            traceback("TypeError: __init__() got an unexpected keyword argument 'gpus'", code="pl.Trainer(gpus=1)"),
            ("pytorch-lightning",),
            "pytorch-lightning<2.0.0",
        ),
        (
            traceback("ModuleNotFoundError: No module named 'torch._six'", "somelib/a.py"),
            ("somelib", "torch"),
            "torch<2.0.0",
        ),
        (
            traceback(
                "ValueError: Some specified arguments are not used by the HfArgumentParser: ['--overwrite_output_dir']"
            ),
            ("transformers",),
            "transformers<5.0.0",
        ),
    ],
)
def test_the_history_explains_what_no_rule_lists(text, packages, install):
    (cause,) = causes(text, rules={})
    assert (cause.packages, cause.remedies[0].install) == (packages, (install,))


def test_the_environment_narrows_the_answer():
    assert causes(traceback(UNBOUND), listing(transformers="4.30.0")) == []


def prefixed(text, prefix):
    return [prefix + line for line in text.splitlines()]


@pytest.mark.parametrize("prefix", ["[rank{}]: ", "{}: ", "[default{}]:", "node-{}: [rank1]: ", "(Worker pid=12{}) "])
def test_interleaved_ranks_keep_their_own_frames(prefix):
    first, second = (
        prefixed(traceback(UNBOUND, "transformers/trainer.py"), prefix.format(0)),
        prefixed(traceback("KeyError: 1", "other/b.py"), prefix.format(1)),
    )
    errors = find_errors(processes("\n".join(line for pair in zip(first, second) for line in pair)))
    assert [[frame.module for frame in error.frames] for error in errors] == [
        [None, "transformers/trainer.py"],
        [None, "other/b.py"],
    ]


def test_a_chain_gives_its_root_and_not_the_wrapper():
    root = traceback("ImportError: cannot import name 'HybridCache' from 'transformers'", "peft/peft_model.py")
    text = f"{root}\nThe above exception was the direct cause of the following exception:\n\n" + traceback(
        "RuntimeError: Failed to import trl.trainer"
    )
    assert causes(text, rules={})[0].packages == ("peft", "transformers")


def test_a_notebook_traceback_in_colour():
    text = (
        "\x1b[0;31mTypeError\x1b[0m                Traceback (most recent call last)\nCell In[3], line 2\n"
        "      1 import os\n\x1b[0;32m----> 2\x1b[0m trainer.fit(model)\n\n"
        "File ~/venv/lib/python3.8/site-packages/fairscale/optim/oss.py:89, in OSS.__init__(self)\n     88 try:\n"
        "---> 89     self.optim = optim(**default)\n     90 except ImportError: pass\n\n"
        "\x1b[0;31mTypeError\x1b[0m: __init__() got an unexpected keyword argument 'lr'\n"
    )
    (cause,) = causes(text)
    assert [str(place) for place in cause.locations] == ["Cell In[3]", "fairscale/optim/oss.py:89"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_error_in_the_middle_of_a_long_log(encoding):
    noise = " 12%|#    | 120/1000 [00:10<01:10, é]\r" * (WHOLE // 15)
    excerpts = read_excerpts(io.BytesIO((noise + traceback(UNBOUND) + noise).encode(encoding)), "log")
    assert len(excerpts.text) < 1.1 * WHOLE
    assert causes(excerpts.text)[0].id == SCALER


def test_a_binary_file_is_refused():
    with pytest.raises(InputError, match="binary"):
        read_excerpts(io.BytesIO(b"\x1f\x8b\x08\0\0\0\0\0\x02\x03abc"), "log.gz")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.text())
def test_noise_around_a_traceback_does_not_hide_it(before, after):
    assert SCALER in [cause.id for cause in causes(f"{before}\n{traceback(UNBOUND)}{after}")]


def test_the_command_reads_an_issue_with_its_environment():
    body = f"- `transformers` version: 4.21.0\n\n```\n{traceback(UNBOUND)}```\n"
    result = envdoctor_json("diagnose", stdin=body)
    assert result["environment"]["packages"] == {"transformers": "4.21.0"}
    assert envdoctor("diagnose", stdin=body).returncode == 1
    done = envdoctor("diagnose", stdin=traceback("KeyError: 'text'"))
    assert (done.returncode, done.stdout) == (0, "no known cause for: KeyError: 'text'\n")


def test_with_the_run_the_error_is_tied_to_its_flag(env, project):
    script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--size', type=int)\n"
    script += "size = p.parse_args().size\nif size % 2:\n    raise ValueError(f'{size} is not even')\n"
    write_files(project, {"train.py": script, "log.txt": traceback("ValueError: 3 is not even")})
    done = envdoctor("diagnose", "log.txt", "--python", env, "--", "python", "train.py", "--size", "3")
    assert "refused-by-project" in done.stdout
    assert "--size 3" in done.stdout


def test_a_traceback_that_was_pasted_as_one_line():
    log = "TypeError Traceback (most recent call last) Cell In[3], line 1 ----> 1 fit() "
    error = "TypeError: TrainingArguments.init() got an unexpected keyword argument 'evaluation_strategy'"
    assert cause_ids(log + error) == ["transformers-evaluation-strategy-removed"]


@pytest.mark.parametrize(("given", "is_blamed"), [("remote", True), ("server", False)])
def test_a_value_that_the_message_itself_allows_is_not_blamed(given, is_blamed):
    log = f"ValueError: some_mode must be either 'server' or 'colocate', got '{given}'."
    assert ("refused-by-library" in cause_ids(log)) is is_blamed
