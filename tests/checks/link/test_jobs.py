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


ZOO = """
import importlib.util
if importlib.util.find_spec("vllm") is not None:
    def patch_tokenizer():
        import vllm.group.group
else:
    def patch_tokenizer(): pass
def patch_vllm():
    patch_tokenizer()
"""


@pytest.mark.parametrize(
    ("fast", "files", "expected"),
    [
        (True, {"vllm/group.py": ""}, True),
        (True, {"vllm/group.py": "__path__ = []"}, False),
        (True, {"vllm/group/__init__.py": "", "vllm/group/group.py": ""}, False),
        (False, {"vllm/group.py": ""}, False),
    ],
)
def test_what_a_job_calls(project, tmp_path, fast, files, expected):
    venv = make_venv(tmp_path / "venv")
    install(venv, "unsloth", "2025.4.1", {"unsloth/__init__.py": "class FastModel: pass"})
    install(venv, "unsloth-zoo", "2025.4.1", {"unsloth_zoo/__init__.py": "", "unsloth_zoo/vllm_utils.py": ZOO})
    install(venv, "vllm", "0.8.5", {"vllm/__init__.py": "", **files})
    (project / "train.py").write_text(f"import unsloth\nunsloth.FastModel.from_pretrained('m', fast_inference={fast})")
    result = envdoctor_json("check", "--python", python_of(venv), "--", python_of(venv), "train.py")
    assert any(item["id"] == "link-missing-module" for item in result["findings"]) is expected
