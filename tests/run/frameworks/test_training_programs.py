import pytest

from support.command import envdoctor_json
from support.runs import value
from support.venvs import write_files

CONFIGS = {
    "sft.yaml": "model_name_or_path: a/first\nper_device_train_batch_size: 1\n",
    "config.yml": "base_model: a/first\n",
}


@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("llamafactory-cli train sft.yaml", "a/first"),
        ("llamafactory-cli train sft.yaml model_name_or_path=a/second", "a/second"),
        ("axolotl train config.yml", "a/first"),
        ("accelerate launch -m axolotl.cli.train config.yml", "a/first"),
        ("swift sft --model a/first --model_type b", "a/first"),
        ("python -m verl.trainer.main_ppo actor_rollout_ref.model.path=a/first critic.model.path=a/b", "a/first"),
    ],
)
def test_the_model_of_a_frameworks_job(command, model):
    assert value("model.name", "", command, CONFIGS) == model


@pytest.mark.parametrize(
    "call", ["FastLanguageModel.from_pretrained('a/b')", "FastModel.from_pretrained(model_name='a/b')"]
)
def test_the_model_of_unsloths_loaders(call):
    assert value("model.name", f"import unsloth\nunsloth.{call}") == "a/b"


def test_a_flag_of_an_unseen_parser_is_no_prefix_of_a_trainers_setting():
    command = "swift sft --model a/b --per_device_train_batch_size 2"
    assert value("hf.model", "", command) == "a/b"


@pytest.mark.parametrize(("version", "expected"), [("4.56.2", ["warning"]), ("4.57.1", [])])
def test_the_config_in_a_frameworks_model_folder_is_read(project, version, expected):
    config = '{"model_type": "qwen3_next", "architectures": ["Qwen3NextForCausalLM"]}'
    write_files(project, {"env.txt": f"transformers version: {version}\n", "tuned/config.json": config})
    found = envdoctor_json("check", "--from", "env.txt", "--", "swift", "sft", "--model", "tuned")["findings"]
    assert [item["severity"] for item in found if item["id"] == "model-type-unknown"] == expected
