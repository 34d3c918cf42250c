"""The files that a run opens, each sound and then damaged."""

import json
import os
import pickle
import random
import zipfile
from argparse import Namespace

import pytest

from envdoctor.run.artifacts import headers
from support.live import check, error_ids, make_environment
from support.models import SHAPES, write_model, write_safetensors
from support.venvs import install, site_packages, write_files

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
LOADING = """
import sys
from transformers import AutoModelForCausalLM, AutoTokenizer
model = AutoModelForCausalLM.from_pretrained(sys.argv[1])
AutoTokenizer.from_pretrained(sys.argv[1])
"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = make_environment(tmp_path_factory.mktemp("files") / "env", torch="2.6.0")
    for name, version in {"transformers": "4.50.0", "peft": "0.15.0", "datasets": "3.5.0"}.items():
        install(folder, name, version, {f"{name}/__init__.py": "def __getattr__(name): return name\n"})
    write_files(site_packages(folder), {"transformers/models/llama/modeling_llama.py": "class LlamaModel: pass\n"})
    return folder


@pytest.fixture
def model(project):
    write_files(project, {"train.py": LOADING})
    return write_model(project / "models" / "tiny")


def cut_off(folder):
    os.truncate(folder / "model.safetensors", os.path.getsize(folder / "model.safetensors") - 1)


def dangling(folder):
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").symlink_to("../blobs/gone")


def shard_missing(folder):
    (folder / "model.safetensors").rename(folder / "a.safetensors")
    index = {"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}}
    write_files(folder, {"model.safetensors.index.json": json.dumps(index)})


DAMAGE = {
    "cut off": (cut_off, "file-damaged"),
    "dangling": (dangling, "file-damaged"),
    "shard missing": (shard_missing, "file-damaged"),
    "pointer": (lambda folder: write_files(folder, {"model.safetensors": POINTER}), "file-damaged"),
    "no weights": (lambda folder: (folder / "model.safetensors").unlink(), "model-incomplete"),
    "no tokenizer": (lambda folder: (folder / "tokenizer.json").unlink(), "model-incomplete"),
    "other shapes": (lambda folder: write_model(folder, vocab_size=64), "model-shapes-differ"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_model_is_an_error_once_it_is_damaged(name, env, model):
    damage, expected = DAMAGE[name]
    assert error_ids(env, "train.py", "models/tiny") == []
    damage(model)
    assert error_ids(env, "train.py", "models/tiny") == [expected]


def test_a_revision_of_unknown_value(env, project):
    write_files(project, {"train.py": LOADING.replace("argv[1])", "argv[1], revision=[input()][0] + 'a')")})
    assert error_ids(env, "train.py", "org/name") == []


@pytest.mark.parametrize(("call", "expected"), [("get_process_log_level", ["file-not-found"]), ("process_files", [])])
def test_a_getter_makes_no_file(call, expected, env, project):
    write_files(project, {"train.py": f"import transformers\ntransformers.{call}()\n{LOADING}"})
    assert error_ids(env, "train.py", "./absent") == expected


def test_an_absent_model_is_an_error_only_where_the_run_has_its_data(env, model, monkeypatch):
    assert error_ids(env, "train.py", "./models/large") == ["file-not-found"]
    monkeypatch.setenv("CI", "true")
    result = check(env, "--", "python", "train.py", "./models/large")
    assert result["findings"] == []
    assert "models/large" in str(result["unchecked"])


def test_an_uncached_id_is_unchecked_and_offline_an_error(env, model, monkeypatch):
    result = check(env, "--", "python", "train.py", "org/tiny")
    assert result["findings"] == []
    assert "download org/tiny config.json" in str(result["unchecked"])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert error_ids(env, "train.py", "org/tiny") == ["model-not-cached"]


def test_a_cached_id_is_read_like_a_folder(env, model, project, monkeypatch):
    repository = project / "hub" / "models--org--tiny"
    write_files(repository, {"refs/main": "a" * 40})
    cut_off(write_model(repository / "snapshots" / ("a" * 40)))
    monkeypatch.setenv("HF_HUB_CACHE", str(project / "hub"))
    assert error_ids(env, "train.py", "org/tiny") == ["file-damaged"]


@pytest.mark.parametrize(("targets", "expected"), [(["q_proj", "c_attn"], []), (["c_attn"], ["model-lacks-module"])])
def test_lora_needs_one_target_in_the_model(targets, expected, env, model, project):
    adapter = f"import peft\npeft.get_peft_model(model, peft.LoraConfig(target_modules={targets}))\n"
    write_files(project, {"train.py": LOADING + adapter})
    assert error_ids(env, "train.py", "models/tiny") == expected


def write_checkpoint(path, value):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("last/data.pkl", pickle.dumps(value, protocol=2))


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        ({"step": 1}, "", []),
        ({"args": Namespace()}, "", ["checkpoint-objects-refused"]),
        ({"args": Namespace()}, ", weights_only=False", []),
    ],
)
def test_a_checkpoint_is_judged_by_the_objects_that_it_names(value, options, expected, env, project):
    write_files(project, {"train.py": f"import torch\ntorch.load('last.pt'{options})\n"})
    write_checkpoint(project / "last.pt", value)
    assert error_ids(env, "train.py") == expected


@pytest.mark.parametrize(
    ("text", "expected"), [('{"text": "a"}\n', []), ("", ["file-damaged"]), (POINTER, ["file-damaged"])]
)
def test_local_data_must_have_a_record(text, expected, env, project):
    script = "import datasets\ndatasets.load_dataset('json', data_files='train.jsonl')\n"
    write_files(project, {"train.py": script, "train.jsonl": text})
    assert error_ids(env, "train.py") == expected


@pytest.mark.parametrize(
    "call",
    [
        "datasets.load_dataset('imagefolder', data_dir='{}')",
        "datasets.load_dataset('imagefolder', data_files={{'train': '{}/*'}})",
        "transformers.Trainer(args=transformers.TrainingArguments('out', deepspeed='{}/ds.json'))",
    ],
)
@pytest.mark.parametrize(("folder", "absent"), [("here", False), ("absent", True)])
def test_what_a_call_names_must_be_there(call, folder, absent, env, project):
    script = f"import datasets, transformers\n{call.format(folder)}"
    write_files(project, {"train.py": script, "here/ds.json": "{}", "here/empty.png": ""})
    assert [name for name in error_ids(env, "train.py") if name.startswith("file-")] == ["file-not-found"] * absent


@pytest.mark.parametrize(
    ("earlier", "errors", "unchecked"),
    [
        ("torch.save({}, 'kept/last.pt')", [], False),
        ("torch.nn.Linear(1, 1).save_pretrained('kept')", [], False),
        ("import os\nos.makedirs('kept')\ntorch.hub.download_all()", [], False),
        ("torch.hub.download_all()", [], True),
        ("torch.repository.clone('weights')", [], True),
        ("torch.ones(1).clone()", ["file-not-found"], False),
    ],
)
def test_an_absent_file_after_a_call_that_may_write_it(earlier, errors, unchecked, env, project):
    write_files(project, {"train.py": f"import torch\n{earlier}\ntorch.load('kept/last.pt')\n"})
    result = check(env, "--", "python", "train.py")
    assert [item["id"] for item in result["findings"] if item["id"].startswith("file-")] == errors
    assert ("an earlier call may make it" in str(result["unchecked"])) is unchecked


@pytest.mark.parametrize(("mode", "expected"), [("r", ["file-not-found"]), ("w+", [])])
def test_a_mapped_file_must_be_there_to_be_read(mode, expected, env, project):
    write_files(project, {"train.py": f"import numpy\nnumpy.memmap('train.bin', mode='{mode}')"})
    assert [name for name in error_ids(env, "train.py") if name.startswith("file-")] == expected


def test_a_file_of_100_gb_costs_its_header(project):
    write_safetensors(project / "large.safetensors", {"weight": (50_000, 1_000_000)})
    assert headers.safetensors("large.safetensors")["weight"].size == 10**11


def test_a_damaged_header_is_read_or_refused(project):
    draw, outcomes = random.Random(14), set()
    write_safetensors(project / "sound", SHAPES)
    write_checkpoint(project / "last.pt", {"args": Namespace(), "rows": list(range(20))})
    for read, name in [(headers.safetensors, "sound"), (headers.pickled_names, "last.pt")] * 300:
        data = bytearray((project / name).read_bytes())
        for _ in range(draw.randint(1, 4)):
            data[draw.randrange(min(len(data), 300))] = draw.randrange(256)
        (project / "damaged").write_bytes(data)
        try:
            outcomes.add(type(read("damaged")))
        except (headers.Damaged, headers.TooLarge) as error:
            outcomes.add(type(error))
    assert {list, headers.Damaged} <= outcomes
