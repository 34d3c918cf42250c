"""verl checks its config inside a Ray task or actor."""

import pytest

from support.live import check, error_ids, make_environment
from support.venvs import install, write_files

CHECKS = """
def validate(config):
    assert config.data.size >= config.actor.size, f"data.size ({config.data.size}) is too small"
"""
START = """
import hydra, ray
from omegaconf import OmegaConf
from verl.checks import validate

@hydra.main(config_path="config", config_name="ppo", version_base=None)
def main(config):
    run(config)
"""
TASK = """
@ray.remote(num_cpus=1)
def main_task(config):
    validate(config)

def run(config):
    ray.get(main_task.remote(config))
"""
ACTOR = """
class TaskRunner:
    def run(self, config):
        validate(config)

def run(config):
    remote = ray.remote(num_cpus=1)(TaskRunner)
    if OmegaConf.select(config, "profile.steps") is not None:
        runner = remote.options(runtime_env={}).remote()
    else:
        runner = remote.remote()
    ray.get(runner.run.remote(config))
"""


def with_verl(tmp_path, runner):
    env = make_environment(tmp_path / "env")
    script = f"{START}{runner}\nif __name__ == '__main__':\n    main()\n"
    files = {"verl/__init__.py": "", "verl/checks.py": CHECKS}
    for folder in ("trainer", "other"):
        files[f"verl/{folder}/__init__.py"], files[f"verl/{folder}/main_ppo.py"] = "", script
        files[f"verl/{folder}/config/ppo.yaml"] = "data: {size: 8}\nactor: {size: 4}\n"
    install(env, "verl", "0.6.1", files)
    for name, top in (("ray", "ray"), ("hydra-core", "hydra"), ("omegaconf", "omegaconf")):
        install(env, name, "1.3.2", {f"{top}/__init__.py": "def __getattr__(name): return name\n"})
    return env


def errors_of(tmp_path, runner, module, size):
    return error_ids(with_verl(tmp_path, runner), "-m", module, f"data.size={size}")


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("runner", [TASK, ACTOR])
@pytest.mark.parametrize(("size", "expected"), [(2, ["refused-by-library"]), (4, [])])
def test_verls_runner_is_followed(tmp_path, runner, size, expected):
    assert errors_of(tmp_path, runner, "verl.trainer.main_ppo", size) == expected


@pytest.mark.usefixtures("project")
def test_another_programs_task_is_not(tmp_path):
    assert errors_of(tmp_path, TASK, "verl.other.main_ppo", 2) == []


@pytest.mark.parametrize(("size", "expected"), [("2", ["refused-by-library"]), ("$SIZE", [])])
def test_an_override_of_unknown_value_leaves_the_others_known(project, tmp_path, size, expected):
    (project / "job.sh").write_text(f"python -m verl.trainer.main_ppo data.size={size} +data.files=$DATA/train\n")
    found = check(with_verl(tmp_path, TASK), "job.sh")["findings"]
    assert [item["id"] for item in found if item["severity"] == "error"] == expected


@pytest.mark.parametrize(("folder", "expected"), [("shared", ["refused-by-library"]), ("absent", [])])
def test_a_search_path_starts_at_the_launchs_folder(project, tmp_path, folder, expected):
    files = {
        "job.sh": f"cd repo\npython -m verl.trainer.main_ppo --config-path {project}/own --config-name mine\n",
        "own/mine.yaml": f"hydra: {{searchpath: ['file://{folder}']}}\ndefaults: [base, _self_]\n",
        "repo/shared/base.yaml": "data: {size: 2}\nactor: {size: 4}\n",
    }
    write_files(project, files)
    found = check(with_verl(tmp_path, TASK), "job.sh")["findings"]
    assert [item["id"] for item in found if item["severity"] == "error"] == expected
