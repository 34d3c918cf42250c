"""`check` beside other tools, as whole processes in turn: `python tests/bench/check.py ENV [REPOSITORY...]`.

ENV has pip, CPU torch, transformers, accelerate, peft, trl, datasets, Lightning and Hydra. Each REPOSITORY is checked
whole. Exits 1 when a target is missed.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import cost, median

IMPORTS = """\
import lightning
from accelerate import Accelerator
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer
"""
FILES = {
    "imports.py": IMPORTS,
    "train.py": f"""{IMPORTS}
model = AutoModelForCausalLM.from_pretrained("org/model")
settings = SFTConfig("out", bf16=False)
SFTTrainer(model, args=settings, train_dataset=load_dataset("org/data"), peft_config=LoraConfig(r=8)).train()
""",
    "sft.yaml": "model_name_or_path: org/model\ndataset_name: org/data\noutput_dir: out\nbf16: false\n",
    "app.py": """\
import hydra


@hydra.main(config_path="conf", config_name="train", version_base=None)
def main(config):
    hydra.utils.instantiate(config.trainer)


main()
""",
    "conf/train.yaml": "defaults:\n  - trainer: cpu\n",
    "conf/trainer/cpu.yaml": "_target_: lightning.Trainer\naccelerator: cpu\nmax_epochs: 1\n",
}
ROUNDS = 5


def measure(commands, folder, path):
    """The first round byte-compiles everything and is not counted. Each round starts with an empty cache."""
    rounds = [
        [cost(argv, folder, f"cache{number}", PATH=path) for argv in commands.values()] for number in range(ROUNDS + 1)
    ]
    return dict(zip(commands, map(median, zip(*rounds[1:]))))


def main(env, *repositories):
    python, ours = Path(env, "bin", "python").absolute(), [sys.executable, "-m", "envdoctor"]
    check, path = [*ours, "check", "--python", python], f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))] if shutil.which("taskset") else []
    runs = {
        "script": [*one_core, *check, "train.py"],
        "trl sft": [*check, "--", "trl", "sft", "--config", "sft.yaml"],
        "Hydra app": [*check, "--", "python", "app.py", "trainer.max_epochs=2"],
        "matrix show": [*ours, "matrix", "show", "peft", "transformers", "--python", python],
    }
    commands = {f"{name}, {state}": argv for name, argv in runs.items() for state in ("cold", "warm")}
    commands["script, warm"] = [*check, "train.py"]
    commands["only its imports, cold"] = [*one_core, *check, "--no-cache", "imports.py"]
    commands["collect_env"] = [python, "-m", "torch.utils.collect_env"]
    commands["a real import"] = [*one_core, python, "imports.py"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        costs = measure(commands, folder, path)
        for repository in map(Path, repositories):
            for state in ("cold", "warm"):
                costs[f"{repository.name}, {state}"] = cost([*check, "."], folder, cwd=repository, PATH=path)
    print(*(f"{name:<24}{item}" for name, item in costs.items()), sep="\n")

    # Each is a command, what it is compared with, and the largest share of that time which it may take.
    targets = [("script, warm", "collect_env", 0.1), ("script, cold", "a real import", 0.35)]
    targets += [("only its imports, cold", "a real import", 0.35)]
    targets += [("trl sft, warm", "collect_env", 0.25), ("Hydra app, warm", "collect_env", 0.25)]
    targets += [("matrix show, warm", "collect_env", 0.5)]
    targets += [(f"{Path(name).name}, warm", "collect_env", 2) for name in repositories]
    missed = False
    for name, other, target in targets:
        share = costs[name].seconds / costs[other].seconds
        missed |= share > target or (name.endswith("warm") and costs[name].megabytes > 100)
        print(f"{name}: {share:.2f} of {other} (target {target})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
