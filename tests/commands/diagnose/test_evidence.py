"""No cause is named against the evidence, and the frames tell who misses what in whom."""

import pytest

from support.command import envdoctor, envdoctor_json
from support.listings import listing
from support.logs import cause_ids, causes, traceback
from support.venvs import write_files

UNBOUND = "UnboundLocalError: local variable 'ShardedGradScaler' referenced before assignment"
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
UNION = "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"


@pytest.mark.parametrize(
    ("rule", "fitting", "contradicting"),
    [
        (
            "transformers-sharded-scaler-shadowed",
            traceback(UNBOUND, "transformers-4.21.1-py3.8.egg/transformers/trainer.py"),
            traceback(UNBOUND, "transformers-4.30.0-py3.8.egg/transformers/trainer.py"),
        ),
        (
            "deepspeed-union-syntax-python39",
            traceback(UNION, "deepspeed/a.py"),
            traceback(UNION, "deepspeed/a.py", prefix="/venv/lib/python3.12/site-packages/"),
        ),
        (
            "macos-has-no-cuda",
            traceback(NO_CUDA, "torch/cuda/__init__.py", prefix="/Users/a/site-packages/"),
            traceback(NO_CUDA, "torch/cuda/__init__.py", prefix="C:\\a\\site-packages\\"),
        ),
        (
            "deepspeed-numpy2-bufsize",
            traceback("ImportError: cannot import name 'BUFSIZE' from 'numpy'", "deepspeed/a.py"),
            "DeepSpeed info: version=0.17.0, git-hash=unknown\n"
            + traceback("ImportError: cannot import name 'BUFSIZE' from 'numpy'"),
        ),
        (
            "bitsandbytes-triton-ops-removed",
            traceback("ModuleNotFoundError: No module named 'triton.ops'", "bitsandbytes/triton/a.py"),
            traceback("ModuleNotFoundError: No module named 'triton.ops'", "other/a.py"),
        ),
        (
            "transformers-fp16-weights-with-fp16",
            traceback("ValueError: Attempting to unscale FP16 gradients.", "transformers/trainer.py"),
            traceback("ValueError: Attempting to unscale FP16 gradients.", "lightning/pytorch/a.py"),
        ),
        (
            "peft-checkpointing-without-input-grads",
            "peft 0.10.0\n"
            + traceback("RuntimeError: element 0 of tensors does not require grad", "transformers/trainer.py"),
            traceback("RuntimeError: element 0 of tensors does not require grad", "transformers/trainer.py"),
        ),
        (
            "transformers-fp16-and-bf16",
            traceback("ValueError: At most one of fp16 and bf16 can be True"),
            traceback(
                "NameError: name 'x' is not defined", code="assert x, 'At most one of fp16 and bf16 can be True'"
            ),
        ),
    ],
)
def test_the_log_rules_a_cause_out(rule, fitting, contradicting):
    assert rule in cause_ids(fitting)
    assert rule not in cause_ids(contradicting)


def test_the_environment_rules_a_cause_out_by_its_condition():
    log = traceback("RuntimeError: operator torchvision::nms does not exist", "torchvision/_meta_registrations.py")
    assert "torchvision-for-other-torch" in cause_ids(log, listing(torch="2.5.1", torchvision="0.19.0"))
    assert "torchvision-for-other-torch" not in cause_ids(log, listing(torch="2.5.1", torchvision="0.20.1"))


@pytest.mark.parametrize(
    ("message", "frames", "packages"),
    [
        ("ModuleNotFoundError: No module named 'vllm.worker'", ["/src/verl/workers/a.py"], ("verl", "vllm")),
        ("AttributeError: 'LLM' object has no attribute 'engine'", ["/w/trl/trl/a.py"], ("trl", "vllm")),
        (
            "TypeError: EngineArgs.__init__() got an unexpected keyword argument 'new'",
            ["trl/scripts/a.py", "vllm/entrypoints/llm.py"],
            ("trl", "vllm"),
        ),
        (
            "AttributeError: 'DPOConfig' object has no attribute 'overwrite_output_dir'",
            ["trl/trainer/a.py"],
            ("trl", "transformers"),
        ),
        (
            "RuntimeError: This model requires transformers>=4.58.0",
            ["/w/LLaMA-Factory/src/llamafactory/a.py"],
            ("llamafactory", "transformers"),
        ),
        ("ValueError: remaining_argv: ['--report_to', 'wandb']", ["/w/ms-swift/swift/a.py"], ("ms-swift",)),
        ("ModuleNotFoundError: No module named 'decord'", ["swift/a.py"], ("ms-swift", "decord")),
    ],
)
def test_the_frames_name_both_sides(message, frames, packages):
    (cause,) = causes(traceback(message, *frames), rules={})
    assert cause.packages == packages


def test_a_projects_folder_is_not_the_library_of_that_name():
    assert causes(traceback("ModuleNotFoundError: No module named 'mine'", "/project/src/datasets/a.py")) == []


def test_no_range_is_made_up_from_the_age_of_a_module():
    message = "ImportError: cannot import name 'Gone' from 'transformers.models.qwen2_vl.modeling_qwen2_vl'"
    (cause,) = causes(traceback(message))
    assert [remedy.install for remedy in cause.remedies] == [()]


def test_a_frame_as_colab_pastes_it():
    log = "[/usr/lib/python3.12/dist-packages/unsloth/a.py](https://localhost:8080/#) in f(x)\n---> 7 g(y)\n\n"
    assert cause_ids(log + "NameError: name 'y' is not defined") == ["unsloth-patch-does-not-fit"]


@pytest.mark.parametrize(
    ("log", "launch", "origin"),
    [
        (
            traceback("ValueError: Some keys are not used by the HfArgumentParser: ['old_size']", "llamafactory/a.py"),
            "llamafactory-cli train sft.yaml",
            "old_size: 7 at sft.yaml:2",
        ),
        (
            traceback("ValueError: Image features and image tokens do not match: tokens: 7, features 9"),
            "llamafactory-cli train sft.yaml",
            "cutoff_len: 512 at sft.yaml:1",
        ),
        (
            traceback("torch.OutOfMemoryError: CUDA out of memory."),
            "swift sft --per_device_train_batch_size 64",
            "--per_device_train_batch_size 64 on the command line",
        ),
        (
            traceback("AssertionError: mini_size must divide the batch", "verl/a.py", code="assert fits"),
            "python -m verl.trainer.main_ppo actor.mini_size=7",
            "actor.mini_size=7 on the command line",
        ),
        (
            traceback("OSError: Error no file named model.safetensors found in directory runs/a."),
            "swift sft --model runs/a",
            "--model runs/a on the command line",
        ),
    ],
)
def test_the_run_shows_where_the_setting_is(project, log, launch, origin):
    write_files(project, {"sft.yaml": "cutoff_len: 512\nold_size: 7\n", "log": log, "env": "torch version: 2.7.1\n"})
    (cause,) = envdoctor_json("diagnose", "log", "--from", "env", "--", *launch.split())["findings"]
    assert origin in cause["found"]


def test_a_library_lists_the_values_that_it_takes():
    message = "ValueError: cos is not a valid SchedulerType, please select one of ['linear', 'cosine']"
    log = traceback(message, "transformers/utils/generic.py", code="raise ValueError(")
    assert cause_ids(log) == ["refused-by-library"]


def test_a_library_rewords_the_error_that_it_caught():
    log = traceback("huggingface_hub.errors.LocalEntryNotFoundError: Cannot find the requested files", "peft/config.py")
    log += "\nDuring handling of the above exception, another exception occurred:\n\n"
    log += traceback("ValueError: Can't find 'adapter_config.json' at 'out'", "peft/config.py")
    assert cause_ids(log) == ["model-folder-incomplete"]


@pytest.mark.parametrize(
    "log",
    [
        "AttributeError: 'LlamaConfig' object has no attribute 'zq7'",
        traceback("AttributeError: 'GRPOTrainer' object has no attribute 'zq7'", "transformers/trainer.py"),
    ],
)
def test_an_attribute_that_a_library_may_miss_in_itself_is_no_mismatch(log):
    assert causes(log, rules={}) == []


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("'_OpNamespace' '_C' object has no attribute 'rms_norm'", ["vllm-operators-not-loaded"]),
        ("I get `cannot import name 'GRPOConfig' from 'trl'`", ["link-missing-name"]),
        ("liger-kernel requires transformers >= 4.52.0, got 4.48.2.", ["link-enforced-requirement"]),
        ("[WARNING] sparse_attn requires torch>=1.5", []),
        ("step 1\n" * 20 + "a feature requires torch>=2.1\n", []),
        ("Server is not up yet. Retrying in 2.0 seconds...\nServer is up!\n", []),
    ],
)
def test_a_message_that_is_quoted_by_itself(log, expected):
    assert [cause.id for cause in causes(log, rules={})] == expected


def test_a_requirement_that_the_environment_meets_is_no_cause():
    log = "ImportError: this requires transformers>=4.52.0"
    assert causes(log, listing(transformers="4.48.2"), rules={})
    assert causes(log, listing(transformers="4.55.0"), rules={}) == []


def test_a_violated_requirement_explains_a_slip_between_its_two_libraries():
    slip = "AttributeError: 'Thing' object has no attribute 'zq7'"
    unfit, fit = (listing(trl="0.20.0", transformers=version) for version in ("4.48.0", "4.55.0"))
    (cause,) = causes(traceback(slip, "transformers/trainer.py", "trl/trainer/a.py"), unfit, rules={})
    assert (cause.id, cause.packages) == ("requirement-violated", ("trl", "transformers"))
    assert causes(traceback(slip, "transformers/trainer.py", "trl/trainer/a.py"), fit, rules={}) == []
    assert causes(traceback(slip, "transformers/trainer.py"), unfit, rules={}) == []


@pytest.mark.parametrize(
    ("log", "advice"),
    [
        ("ValueError: LoRA rank 64 is greater than max_lora_rank 16.", "Change max_lora_rank as the message says."),
        (
            traceback("AssertionError", "verl/a.py", code="assert config.data.batch_size >= config.actor.mini_size"),
            "Change data.batch_size or actor.mini_size so that this holds.",
        ),
        ("ValueError: You must specify exactly one of input_ids or inputs_embeds", None),
        ("ValueError: could not read my_file", None),
        (traceback("ValueError: hidden_size must be even"), None),
        (traceback("AssertionError", "verl/a.py", code="assert x.shape == y.shape"), None),
    ],
)
def test_a_complaint_that_says_what_to_change(log, advice):
    assert [cause.remedies[0].text for cause in causes(log, rules={})] == ([advice] if advice else [])


def test_a_key_that_an_installed_framework_may_refuse_is_not_blamed_on_trl(project):
    refusal = "ValueError: Some keys are not used by the HfArgumentParser: ['trust_remote_code']"
    write_files(project, {"log.txt": refusal, "env.txt": "llamafactory==0.9.1\ntrl==0.9.6\ntransformers==4.44.2"})
    found = envdoctor_json("diagnose", "log.txt", "--from", "env.txt")["findings"]
    assert [item["id"] for item in found] == ["refused-by-parser"]


def test_an_unexplained_error_without_an_exception_is_quoted():
    assert "no known cause for: LLVM ERROR: odd" in envdoctor("diagnose", stdin="LLVM ERROR: odd\n").stdout
