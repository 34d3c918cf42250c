from dataclasses import replace

import pytest

from envdoctor.checks.examine import examine
from envdoctor.checks.rules.catalog import load_rules
from envdoctor.commands.fix.keep import idle_keeps
from envdoctor.commands.fix.planner import make_plan
from envdoctor.commands.formats.install_commands import commands
from envdoctor.core.errors import InputError
from envdoctor.core.model import Finding, Machine, Package
from envdoctor.knowledge.hardware.devices import identify
from support.command import envdoctor, envdoctor_json
from support.listings import listing, runs_of

CUDA = "import torch, torchvision\ntorch.zeros(1).cuda()"


def plan(project, script, environment, keep=()):
    rules = load_rules()
    runs = runs_of(project, script)
    return make_plan(examine(environment, runs, rules), rules, keep, lambda planned: examine(planned, runs, rules))


def gpu(name, driver="580.95.05"):
    return Machine(os="linux", arch="x86_64", accelerators=(identify(name),), driver=driver)


def test_the_smallest_change_wins(project):
    found = plan(project, "import peft", listing(peft="0.17.1", transformers="5.12.1"))
    assert found.remedy.install == ("peft==0.18.1",)
    assert (len(found.cleared), found.left) == (1, ())


def test_a_kept_package_moves_the_other_side_and_what_that_declares(project):
    environment = listing(peft="0.17.1", transformers="5.12.1", huggingface_hub="1.20.0")
    changed = dict(text.split("==") for text in plan(project, "import peft", environment, ["PEFT"]).remedy.install)
    assert changed.keys() == {"transformers", "huggingface-hub"}
    assert changed["transformers"].startswith("4.57.")
    assert changed["huggingface-hub"].startswith("0.")


def test_without_a_plan_the_constraints_are_named(project):
    found = plan(project, "import peft", listing(peft="0.17.1", transformers="5.12.1"), ["peft", "transformers"])
    assert (found.remedy.install, len(found.left)) == ((), 1)
    assert found.collisions == (
        "peft 0.17.1 needs transformers.HybridCache",
        "peft is held by --keep",
        "transformers is held by --keep",
    )


def test_the_python_version_is_respected(project):
    found = plan(project, "from transformers import Qwen3Config", listing("3.8.10", transformers="4.46.3"))
    assert found.remedy.install == ()
    assert "Python 3.8.10" in found.collisions[-1]


def test_another_installed_packages_requirement_is_respected(project):
    environment = listing(peft="0.17.1", transformers="5.12.1")
    pinning = Package("mytool", "1.0", requires=("peft==0.17.1",))
    found = plan(project, "import peft", replace(environment, packages={**environment.packages, "mytool": pinning}))
    assert [name for name, _, _ in found.changes] == ["transformers"]


def test_torchs_build_and_index_are_chosen_with_its_companions(project):
    environment = listing(machine=gpu("RTX 5090"), torch="2.5.1+cu121", torchvision="0.20.1+cu121")
    remedy = plan(project, CUDA, environment).remedy
    assert remedy.install == ("torch==2.7.1+cu128", "torchvision==0.22.1+cu128")
    assert commands(remedy, environment)[0].endswith(f"--extra-index-url {remedy.index}")
    assert remedy.index.endswith("/cu128")


def test_another_build_of_the_same_release(project):
    environment = listing(machine=gpu("Tesla V100"), torch="2.11.0+cu130", torchvision="0.26.0+cu130")
    assert plan(project, CUDA, environment).remedy.install == ("torch==2.11.0+cu126", "torchvision==0.26.0+cu126")


def test_what_needs_configuration_is_listed_as_such(project):
    script = "import transformers\ntransformers.TrainingArguments('out', tf32=True)"
    found = plan(project, script, listing(machine=gpu("Tesla T4"), transformers="4.44.0"))
    assert ([item.id for item in found.manual], found.changes) == (["tf32-needs-ampere"], ())


def test_a_keep_that_holds_nothing():
    environment = listing(torch="2.4.0")
    with pytest.raises(InputError, match="did you mean 'torch'"):
        list(idle_keeps(["troch"], environment))
    assert [item.what for item in idle_keeps(["Torch", "torchao"], environment)] == ["--keep torchao"]


def test_the_command(project):
    (project / "env.txt").write_text("peft==0.17.1\ntransformers==5.12.1\n")
    result = envdoctor_json("fix", "--from", "env.txt")
    assert [result["plan"][key] for key in ("install", "uninstall", "index")] == [["peft==0.18.1"], [], None]
    done = envdoctor("fix", "--from", "env.txt")
    assert done.returncode == 1
    assert "\npip install peft==0.18.1\n" in done.stdout


def test_a_package_that_only_the_replaced_release_needed_gives_way(project):
    environment = listing(transformers="5.27.1", huggingface_hub="1.33.0", tokenizers="0.22.2", torch="2.10.0")
    packages = {
        **environment.packages,
        "transformers": Package("transformers", "5.27.1", requires=("kernels",)),
        "kernels": Package("kernels", "0.19.3", requires=("huggingface-hub>=1.32.0",)),
    }
    found = plan(project, "from transformers import AutoModelForVision2Seq", replace(environment, packages=packages))
    assert found.remedy.uninstall == ("kernels",)
    assert "transformers==4.57.6" in found.remedy.install


def test_what_can_be_cleared_is_when_the_rest_cannot(project):
    environment = listing("3.8.10", transformers="4.46.3", datasets="2.10.1", fsspec="2023.10.0")
    found = plan(
        project, "import datasets\nfrom transformers import Qwen3Config\ndatasets.load_dataset('a/b')", environment
    )
    assert ([item.id for item in found.cleared], len(found.left)) == (["datasets-fsspec-local-protocol"], 1)


def test_a_change_for_another_fault_is_not_said_to_end_a_refusal(project):
    rules, environment = load_rules(), listing(peft="0.17.1", transformers="5.12.1")
    runs = runs_of(project, "import peft")
    refusal = Finding("refused-by-library", "error", "peft refuses", ("peft",), kind="refusal")
    checkup = examine(environment, runs, rules)
    checkup = replace(checkup, findings=(*checkup.findings, refusal))
    found = make_plan(checkup, rules, (), lambda planned: examine(planned, runs, rules))
    assert (found.remedy.install, found.manual) == (("peft==0.18.1",), (refusal,))


def test_a_plan_for_an_intel_mac_asks_for_no_torch_that_was_not_built_for_it(project):
    environment = replace(listing(torch="2.2.2"), machine=Machine(os="macos", arch="x86_64"))
    assert plan(project, "from torch.nn import RMSNorm", environment).remedy.install == ()
    assert plan(project, "from torch.nn import RMSNorm", listing(torch="2.2.2")).remedy.install
