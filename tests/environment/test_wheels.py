"""`--fetch`, through the real pip and a folder of wheels in place of an index."""

import contextlib
import io
import json
import tarfile
import zipfile

import pytest

from envdoctor.core.model import Environment, Package
from envdoctor.environment import archives, remote, wheels
from support.cases import run

PEFT = """
class LoraConfig:
    def __init__(self, task_type=None):
        if task_type not in (None, "CAUSAL_LM"):
            raise ValueError(f"Invalid task type: {task_type}")
"""


@pytest.fixture
def index(tmp_path, monkeypatch):
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def publish(name, version, files, tag="py3-none-any", entry_points=""):
        info = f"{name}-{version}.dist-info"
        with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
            wheel.writestr(f"{info}/entry_points.txt", entry_points)
            wheel.writestr(f"{info}/RECORD", "")
            for path, text in files.items():
                wheel.writestr(path, text)

    publish.folder = folder
    return publish


def check(project, pins, script, *options, launch=("python", "train.py")):
    (project / "env.txt").write_text(pins)
    (project / "train.py").write_text(script)
    _, out, err = run("check", "--format", "json", "--from", "env.txt", *options, "--", *launch)
    assert not err
    return json.loads(out)


def ids(result):
    return [item["id"] for item in result["findings"]]


def test_the_fetched_code_refuses_a_value_and_only_with_the_flag(project, index, tmp_path):
    index("peft", "0.15.0", {"peft/__init__.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n{PEFT}"})
    script = "import peft\npeft.LoraConfig(task_type='causal_lm')"
    assert "refused-by-library" not in ids(check(project, "peft==0.15.0", script))
    assert not list(tmp_path.glob("cache/*/wheels"))
    assert "refused-by-library" in ids(check(project, "peft==0.15.0", script, "--fetch"))
    assert not (tmp_path / "ran").exists()


def test_a_wheel_is_fetched_once(project, index):
    index("peft", "0.15.0", {"peft/__init__.py": PEFT})
    assert ids(check(project, "peft==0.15.0", "from peft import LoraConfig", "--fetch")) == []
    next(index.folder.iterdir()).unlink()
    assert ids(check(project, "peft==0.15.0", "from peft import Gone", "--fetch")) == ["link-missing-name"]


def test_a_compiled_wheel_is_left_to_the_history(project, index):
    index("peft", "0.15.0", {"peft/__init__.py": PEFT}, tag="py3-none-manylinux2014_x86_64")
    result = check(project, "peft==0.15.0", "from peft import get_peft_model", "--fetch")
    assert ids(result) == []
    assert result["unchecked"][0]["what"] == "the source of peft 0.15.0"


def test_a_program_is_followed_from_its_entry_point(project, index):
    cli = "import argparse\ndef main():\n p = argparse.ArgumentParser()\n p.add_argument('--steps')\n p.parse_args()"
    files = {"axolotl/__init__.py": "", "axolotl/cli.py": cli}
    index("axolotl", "0.9.0", files, entry_points="[console_scripts]\naxolotl = axolotl.cli:main\n")
    assert ids(check(project, "axolotl==0.9.0", "", "--fetch", launch=("axolotl", "--steps", "1"))) == []
    assert ids(check(project, "axolotl==0.9.0", "", "--fetch", launch=("axolotl", "--stp", "1"))) == [
        "refused-by-parser"
    ]


def publish_source(index, files, links=()):
    info = {"PKG-INFO": "Metadata-Version: 2.1\nName: axolotl\nVersion: 0.9.0\n"}
    with tarfile.open(index.folder / "axolotl-0.9.0.tar.gz", "w:gz") as archive:
        for path, text in {**info, **files}.items():
            member = tarfile.TarInfo(f"axolotl-0.9.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        for path, target in links:
            member = tarfile.TarInfo(f"axolotl-0.9.0/{path}")
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)


def fetch_axolotl():
    environment = Environment("paste", packages={"axolotl": Package("axolotl", "0.9.0")})
    store = wheels.Wheels(None, environment, print)
    folder = store.unpacked(environment.packages["axolotl"])
    files = sorted(path.name for path in store.folder.parent.rglob("*") if not path.is_dir())
    return files if folder else store.unchecked(environment)[0].why


@pytest.mark.parametrize("root", ["", "src/"])
def test_a_source_archive_is_read_and_not_built(project, index, tmp_path, root):
    cli = "import argparse\ndef main():\n argparse.ArgumentParser().parse_args()"
    files = {
        "setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')",
        f"{root}axolotl/__init__.py": "",
        f"{root}axolotl/cli.py": cli,
        f"{root}axolotl.egg-info/entry_points.txt": "[console_scripts]\naxolotl = axolotl.cli:main\n",
    }
    publish_source(index, files)
    assert ids(check(project, "axolotl==0.9.0", "", "--fetch", launch=("axolotl", "--stp"))) == ["refused-by-parser"]
    assert not (tmp_path / "ran").exists()


def test_only_the_plain_files_of_the_package_are_taken_from_a_source_archive(index):
    files = {"axolotl/__init__.py": "", "axolotl/../../out.py": "", "tests/test_a.py": ""}
    publish_source(index, files, links=[("axolotl/link.py", "../PKG-INFO")])
    assert fetch_axolotl() == ["METADATA", "__init__.py"]


def test_a_source_archive_that_cannot_stand_for_the_install(index, monkeypatch):
    publish_source(index, {"axolotl/__init__.py": "", "csrc/kernel.cu": ""})
    assert "has to be built" in fetch_axolotl()
    publish_source(index, {"axolotl/__init__.py": "#" * (2 << 20)})
    monkeypatch.setattr(wheels, "MAX_MIB", 1)
    assert "limit of 1 MiB" in fetch_axolotl()
    (index.folder / "axolotl-0.9.0.tar.gz").write_bytes(b"no archive")
    assert "could not be read" in fetch_axolotl()
    index("axolotl", "0.9.0", {}, tag="py3-none-manylinux2014_x86_64")
    assert "no pure-Python wheel" in fetch_axolotl()


def test_the_python_of_a_compiled_wheel_is_read(project, index):
    files = {"vllm/__init__.py": "class LLM: pass", "vllm/_C.abi3.so": "compiled"}
    index("vllm", "0.10.2", files, tag="cp38-abi3-manylinux1_x86_64")
    assert ids(check(project, "vllm==0.10.2", "import vllm._C\nfrom vllm import LLM", "--fetch")) == []
    assert ids(check(project, "vllm==0.10.2", "import vllm.gone", "--fetch")) == ["link-missing-module"]


@pytest.mark.parametrize("serves_parts", [True, False])
def test_only_the_parts_that_are_read_are_downloaded(index, monkeypatch, tmp_path, serves_parts):
    index("vllm", "0.10.2", {"vllm/__init__.py": "a = 1", "vllm/_C.so": "0" * (9 << 20)})
    wheel, asked = next(index.folder.iterdir()).read_bytes(), []

    def request(_link, headers):
        first, last = map(int, headers["Range"].partition("=")[2].split("-"))
        asked.append(first)
        response = io.BytesIO(wheel[first : last + 1] if serves_parts else wheel)
        response.headers = {"Content-Range": f"bytes {first}-{last}/{len(wheel)}"} if serves_parts else {}
        return response

    monkeypatch.setattr(remote, "_request", request)
    with contextlib.nullcontext() if serves_parts else pytest.raises(remote.NotFetched, match="parts of a file"):
        archives.unpack_archive("https://index.invalid/vllm.whl", "vllm", tmp_path / "files", 5 << 20)
        assert (tmp_path / "files/vllm/__init__.py").read_text() == "a = 1"
    assert len(asked) <= 2


def test_a_pip_of_the_project_is_not_run(project, index, monkeypatch):
    index("peft", "0.15.0", {"peft/__init__.py": PEFT})
    (project / "pip.py").write_text(f"open({str(project / 'ran')!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", str(project))
    assert ids(check(project, "peft==0.15.0", "from peft import Gone", "--fetch")) == ["link-missing-name"]
    assert not (project / "ran").exists()


def test_the_limit_of_size(index, monkeypatch):
    index("peft", "0.15.0", {"peft/__init__.py": "#" * (2 << 20)})
    monkeypatch.setattr(wheels, "MAX_MIB", 1)
    environment = Environment("paste", packages={"peft": Package("peft", "0.15.0")})
    store = wheels.Wheels(None, environment, print)
    assert store.unpacked(environment.packages["peft"]) is None
    assert "limit of 1 MiB" in store.unchecked(environment)[0].why


@pytest.mark.parametrize(
    "package",
    [Package("torch", "2.6.0"), Package("peft", "0.16.0.dev0"), Package("peft", "0.15", True), Package("peft", None)],
)
def test_what_no_index_can_supply_exactly_is_not_asked_for(package):
    steps = []
    assert wheels.Wheels(None, Environment("paste"), steps.append).unpacked(package) is None
    assert steps == []


def test_a_release_that_must_be_built_is_given_only_as_text(index):
    with tarfile.open(index.folder / "deepspeed-0.16.5.tar.gz", "w:gz") as archive:
        for path in ("deepspeed/__init__.py", "csrc/adam.cpp"):
            archive.addfile(tarfile.TarInfo(f"deepspeed-0.16.5/{path}"))
    store, package = wheels.Wheels(None, Environment("paste"), print), Package("deepspeed", "0.16.5")
    assert store.as_text(package)
    assert store.unpacked(package) is None
