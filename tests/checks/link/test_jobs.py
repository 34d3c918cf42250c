"""What a framework's job imports in a worker is checked, where the launch shows that it will."""

import pytest

from envdoctor.checks.rules.expression import parse_expression
from envdoctor.knowledge.tables import table
from support.command import envdoctor_json
from support.venvs import install, make_venv, python_of

PACKAGES = dict.fromkeys([f"verl/{part}__init__.py" for part in ("", "trainer/", "workers/", "workers/rollout/")], "")


@pytest.mark.parametrize(
    ("rollout", "files", "expected"),
    [
        ("vllm", {"verl/workers/rollout/vllm_rollout.py": "from vllm import Gone"}, ["link-missing-name"]),
        ("sglang", {"verl/workers/rollout/vllm_rollout.py": "from vllm import Gone"}, []),
        ("vllm", {}, []),
    ],
)
def test_the_rollout_of_verl(project, tmp_path, rollout, files, expected):
    venv = make_venv(tmp_path / "venv")
    install(venv, "verl", "0.6.1", {**PACKAGES, "verl/trainer/main_ppo.py": "", **files})
    install(venv, "vllm", "0.11.0", {"vllm/__init__.py": ""})
    launch = [python_of(venv), "-m", "verl.trainer.main_ppo", f"actor_rollout_ref.rollout.name={rollout}"]
    result = envdoctor_json("check", "--python", python_of(venv), "--", *launch)
    assert [item["id"] for item in result["findings"] if item["severity"] == "error"] == expected


@pytest.mark.parametrize("job", table("libraries")["job"], ids=lambda job: job["imports"][0])
def test_a_job_is_about_one_package(job):
    assert parse_expression(job["when"])
    assert len({name.partition(".")[0] for name in job["imports"]}) == 1
