import pytest

from support.runs import value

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
