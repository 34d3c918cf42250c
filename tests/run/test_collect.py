import os

import pytest

from envdoctor.core.errors import InputError
from envdoctor.core.model import UNKNOWN, Environment
from envdoctor.run import reader
from envdoctor.run.inputs import read_inputs
from support.runs import HEAD, read_runs, value

CLI = "from lightning.pytorch.cli import LightningCLI\n"
PL = "import pytorch_lightning as pl\n"
OLD = PL + "a = pl.Trainer.add_argparse_args(argparse.ArgumentParser()).parse_args()\n"
FILES = {
    "ds.json": '{"zero_optimization": {"stage": 3}}',
    "acc.yaml": "distributed_type: DEEPSPEED\ndeepspeed_config:\n  deepspeed_config_file: ds.json\n",
    "inline.yaml": "distributed_type: DEEPSPEED\ndeepspeed_config:\n  zero_stage: 3\n",
    "cli.yaml": "trainer:\n  devices: 2\n",
    "fit.yaml": "fit:\n  trainer:\n    devices: 2\n",
}


@pytest.mark.parametrize(
    ("script", "command", "expected"),
    [
        ("TA(deepspeed='ds.json')", "python train.py", 3),
        ("TA(deepspeed={'zero_optimization': {'stage': 3}})", "python train.py", 3),
        ("TA(deepspeed={'train_batch_size': 1})", "python train.py", 0),
        ("TA(deepspeed={'zero_optimization': True})", "python train.py", UNKNOWN),
        ("TA(deepspeed='gone.json')", "python train.py", UNKNOWN),
        ("TA()", "python train.py", None),
        ("import deepspeed\ndeepspeed.initialize(config='ds.json')", "deepspeed train.py", 3),
        ("import elsewhere", "deepspeed train.py --deepspeed_config ds.json", 3),
        ("import elsewhere", "deepspeed train.py --deepspeed ds.json", 3),
        ("TA()", "accelerate launch --config_file acc.yaml train.py", 3),
        ("TA()", "accelerate launch --config_file inline.yaml train.py", 3),
        (PL + "pl.Trainer(strategy=pl.strategies.DeepSpeedStrategy(config='ds.json'))", "python train.py", 3),
    ],
)
def test_deepspeed_from_every_source(script, command, expected):
    assert value("ds.zero_optimization.stage", script, command, FILES) == expected


@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        (CLI + "LightningCLI()", "fit -c cli.yaml", 2),
        (CLI + "LightningCLI()", "--config fit.yaml fit", 2),
        (CLI + "LightningCLI()", "fit -c cli.yaml --trainer.devices=4", 4),
        (CLI + "LightningCLI()", "fit -c gone.yaml", UNKNOWN),
        (CLI + "LightningCLI(trainer_defaults={'devices': 3})", "fit", 3),
        (CLI + "class C(LightningCLI):\n def add_arguments_to_parser(self, p): ...\nC()", "fit", UNKNOWN),
        (OLD + "pl.Trainer.from_argparse_args(a)", "--gpus 2", 2),
        (OLD + "a.gpus = 1\npl.Trainer.from_argparse_args(a)", "--gpus 2", 1),
    ],
)
def test_lightning(script, flags, expected):
    assert value("lightning.devices", script, f"python train.py {flags}", FILES) == expected


@pytest.mark.parametrize(("live", "expected"), [(True, ["bf16"]), (False, [])])
def test_accelerates_default_file_counts_only_on_this_machine(project, live, expected):
    (project / "accelerate").mkdir()
    (project / "accelerate/default_config.yaml").write_text("distributed_type: 'NO'\nmixed_precision: bf16\n")
    (project / "train.py").write_text("")
    (run,) = read_runs([], ["accelerate", "launch", "train.py"], {"HF_HOME": str(project)}, live)
    assert [item.value for item in run.settings.get("accelerate.mixed_precision", ())] == expected


def test_a_folder_survives_a_broken_config_and_skips_environments(project):
    (project / "venv").mkdir()
    texts = {
        "a.py": HEAD + "TA(deepspeed='ds.json')",
        "ds.json": "{",
        "b.py": "",
        "venv/pyvenv.cfg": "",
        "venv/c.py": "",
    }
    for name, text in texts.items():
        (project / name).write_text(text)
    inputs = read_inputs(["."], [], {}, live=False)
    assert [run.name for run in reader.read_runs(inputs, Environment(""), None)] == ["b.py"]
    assert [item.what for item in inputs.unchecked] == ["a.py"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.json", "[]", "not a config"), ("a.yaml", "a: 1", "not a config"), ("a.txt", "a", "not a script")],
)
def test_what_is_no_run_is_refused(project, name, text, message):
    (project / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: {message}"):
        list(read_runs([name], [], {}, False))


def test_a_suffix_in_capitals_is_read(project):
    (project / "A.PY").write_text(HEAD + "TA(fp16=True)")
    assert [run.settings["hf.fp16"][0].value for run in read_runs(["A.PY"], [], {}, False)] == [True]


def test_a_script_that_takes_too_many_steps_keeps_what_was_read(project, monkeypatch):
    monkeypatch.setattr("envdoctor.languages.python.interpreter.core.MAX_STEPS", 2000)
    (project / "a.py").write_text(
        HEAD + "TA(fp16=True)\nd = {}\n" + "".join(f"d['k{n}'] = 1; f(**d)\n" for n in range(99))
    )
    (run,) = read_runs(["a.py"], [], {}, False)
    assert run.settings["hf.fp16"][0].value is True
    assert [item.what for item in run.unchecked] == ["the rest of a.py"]


def test_a_data_file_among_the_arguments_stops_nothing(project):
    (project / "a.py").write_text("")
    (project / "data.json").write_text("[1]")
    (run,) = read_runs([], ["python", "a.py", "data.json"], {}, False)
    assert [item.what for item in run.unchecked] == ["data.json"]


def test_a_closed_folder_is_named(project, monkeypatch):
    (project / "a.py").write_text("")
    (project / "closed").mkdir()
    scandir = os.scandir

    def refusing(path):  # no mode closes a folder to root
        if path.endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert [item.why for item in read_inputs(["."], [], {}, live=False).unchecked] == ["Permission denied"]


def test_the_configs_of_two_methods_speak_only_where_they_agree():
    script = "import trl\ntrl.SFTConfig('a', fp16=True, seed=1)\ntrl.DPOConfig('b', seed=1)"
    assert (value("hf.fp16", script), value("hf.seed", script)) == (UNKNOWN, 1)


@pytest.mark.parametrize(("command", "expected"), [("python train.py", "own"), ("MODE=given python train.py", "given")])
def test_a_variable_takes_the_scripts_default_unless_it_is_set(command, expected):
    assert value("env.MODE", "os.environ.setdefault('MODE', 'own')", command) == expected


def test_a_stand_in_for_a_module_patches_its_names():
    assert value("patches('torch._six.inf')", "sys.modules['torch._six'] = input()") is True


def test_a_loop_that_removes_variables_may_hide_the_job():
    assert value("slurm.hidden", "for name in os.environ:\n    del os.environ[name]") is True


def test_a_heterogeneous_job_has_no_one_count_of_nodes():
    job = "#!/bin/bash\n#SBATCH --nodes=1\n#SBATCH hetjob\n#SBATCH --nodes=2\nsrun python train.py\n"
    assert value("slurm.nodes", command="sbatch job.sh", files={"job.sh": job}) is UNKNOWN


def test_gradient_checkpointing_under_its_newer_name():
    script = "TA(activation_checkpointing=True, activation_checkpointing_kwargs={'use_reentrant': True})"
    assert value("hf.gradient_checkpointing and hf.gradient_checkpointing_kwargs.use_reentrant", script) is True


def test_flags_that_the_script_may_add_hide_the_defaults():
    script = "if os.getpid():\n    sys.argv.append('--bf16')\nHfArgumentParser(TA).parse_args_into_dataclasses()"
    assert value("hf.bf16", script) is UNKNOWN
