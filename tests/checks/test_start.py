"""What certainly stops a run is an error, and what may yet be supplied is not."""

import os
import sys

import pytest

import envdoctor
from envdoctor.checks.syntax import _refusal
from envdoctor.core.model import Interpreter
from support.cases import run
from support.venvs import install, make_venv, python_of, site_packages, write_files


@pytest.fixture
def env(tmp_path, monkeypatch):
    env = make_venv(tmp_path / "env")
    install(env, "torch", "2.5.1", {"torch/__init__.py": ""})
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PATH", os.path.dirname(python_of(env)))
    return env


def severities(given, files, **source):
    write_files(".", files)
    run = {"command": given.split()} if " " in given else {"run": given}
    return {finding.id: finding.severity for finding in envdoctor.check(**run, **source).findings}


PACKAGE, ENTRY, OWN = "link-missing-package", "entry-not-found", "project-module-not-found"
IMPORT = {"t.py": "import jiwer\n"}


@pytest.mark.parametrize(
    ("given", "files", "expected"),
    [
        ("t.py", IMPORT, {PACKAGE: "error"}),
        ("python t.py", IMPORT, {PACKAGE: "error"}),
        ("nsys profile python t.py", IMPORT, {PACKAGE: "error"}),
        ("python -m cProfile -o out t.py", IMPORT, {PACKAGE: "error"}),
        ("j.sh", {**IMPORT, "j.sh": "for s in 1 2; do python t.py; done\n"}, {PACKAGE: "error"}),
        (".", IMPORT, {PACKAGE: "warning"}),
        ("my-wrapper python t.py", IMPORT, {PACKAGE: "warning"}),
        ("t.py", {**IMPORT, "src/jiwer/__init__.py": ""}, {PACKAGE: "warning"}),
        ("t.py", {"t.py": "import sys, os\nsys.path.append(os.getenv('X'))\nimport jiwer\n"}, {PACKAGE: "warning"}),
        ("t.py", {"t.py": "import sys\nsys.path[:0] = ['/x']\nimport jiwer\n"}, {PACKAGE: "warning"}),
        ("t.py", {"t.py": "import os\nos.system('pip install jiwer')\nimport jiwer\n"}, {PACKAGE: "warning"}),
        ("j.sh", {**IMPORT, "j.sh": "pip install metrics\npython t.py\n"}, {PACKAGE: "warning"}),
        ("j.sh", {**IMPORT, "j.sh": "conda activate other\npython t.py\n"}, {PACKAGE: "warning"}),
        ("t.py", {"t.py": "try:\n    import jiwer\nexcept ImportError:\n    pass\n"}, {}),
        ("python s/t.py", {"s/t.py": "import p\n", "p.py": ""}, {"project-module-off-path": "warning"}),
        ("python t.py", {"t.py": "import p.utils.m\n", "p/utils/m.py": "import jiwer\n"}, {PACKAGE: "error"}),
        ("python -m s.t", {"s/t.py": "import p\n", "p.py": ""}, {}),
        ("python -m absent", {}, {ENTRY: "error"}),
        ("python -m p", {"p/__init__.py": ""}, {ENTRY: "error"}),
        ("python -m p.trian", {"p/__init__.py": "", "p/train.py": ""}, {ENTRY: "error"}),
        ("python -m p.train", {"p/__init__.py": "", "p/train.py": ""}, {}),
        ("python -m timeit", {}, {}),
        ("j.sh", {"j.sh": "mkdir out\npython trian.py\n"}, {ENTRY: "error"}),
        ("j.sh", {"j.sh": "tar xf code.tar\npython t.py\n"}, {}),
        ("j.sh", {"j.sh": "python t.py\n", "src/t.py": ""}, {}),
        ("j.sh", {"j.sh": "if [ -f t.py ]; then python t.py; fi\n"}, {ENTRY: "warning"}),
        ("t.py", {"t.py": "import p.gone\n", "p/__init__.py": ""}, {OWN: "error"}),
        ("t.py", {"t.py": "import p.fast\n", "p/__init__.py": "", "p/fast.abi3.so": ""}, {}),
        ("t.py", {"t.py": "from p import name\n", "p/__init__.py": "from torch import *\n"}, {}),
        ("axolotl train j.yml", {}, {"program-not-found": "error"}),
        ("deepspeed t.py", {"t.py": ""}, {"program-not-found": "error"}),
        ("pixi run train", {}, {}),
        ("j.sh", {"j.sh": "module load ml\naxolotl train j.yml\n"}, {}),
        ("t.py", {"t.py": "f(\n"}, {"syntax-error": "error"}),
        ("t.py", {"t.py": "return 1\n"}, {"syntax-error": "error"}),
        ("t.py", {"t.py": "import u\n", "u.py": "print 1\n"}, {"syntax-error": "error"}),
        (
            "t.py",
            {"t.py": "import os\nif os.getenv('X'):\n    import u\n", "u.py": "f(\n"},
            {"syntax-error": "warning"},
        ),
    ],
)
def test_a_run_in_a_live_environment(env, given, files, expected):
    assert severities(given, files, python=str(env)) == expected


@pytest.mark.parametrize(
    ("root", "modules", "unchecked"), [("Path(__file__).resolve().parents[1]", 1, False), ("os.getenv('X')", 0, True)]
)
def test_a_module_behind_a_change_of_the_path_is_read_or_listed(env, root, modules, unchecked):
    script = f"import os, sys\nfrom pathlib import Path\nsys.path.append(str({root}))\nimport p\n"
    write_files(".", {"s/t.py": script, "p.py": ""})
    code, out, _ = run("check", "--python", env, "--", "python", "s/t.py")
    assert (code, "1 local module" in out, "the module p" in out) == (0, bool(modules), unchecked)


def test_a_module_above_the_script_is_listed_for_a_paste(env):
    write_files(".", {"s/t.py": "import p.parser", "p/parser.py": "", "env.txt": "torch==2.5.1"})
    assert "the module p" in run("check", "--from", "env.txt", "--", "python", "s/t.py")[1]


def test_a_folder_that_only_shares_a_packages_name_is_not_the_module(env):
    files = {"jiwer/t.py": "import jiwer.measures"}
    assert "project-module-off-path" not in severities("python jiwer/t.py", files, python=env)


@pytest.mark.parametrize(
    ("job", "script", "expected"),
    [
        ("mkdir -p out/a", "import os\nos.listdir('out')", {}),
        ("mkdir -p out/$(date +%s)", "import os\nos.listdir('out')", {}),
        ("mkdir -p logs", "import os\nos.listdir('out')", {"file-not-found": "error"}),
        ("echo 1 > a.txt", "open('a.txt')", {}),
        ("echo 1 >> b.txt 2>&1", "open('a.txt')", {"file-not-found": "error"}),
        ("for n in 1; do echo $n; done > a.txt", "open('a.txt')", {}),
        ("sed -i s/1/2/ t.py", "assert 1 == 2", {}),
        ("sed s/1/2/ t.py", "assert 1 == 2", {"refused-by-project": "error"}),
        ("rm -rf j.sh", "import os\nassert not os.path.exists('j.sh')", {}),
        ("echo 4 | xargs -I@ python t.py @\nexit", "import sys\nint(sys.argv[1])", {}),
        ("echo 4 | xargs -n1 python t.py\nexit", "import sys\nint(sys.argv[1])", {}),
        ("IFS=,\nG=0,1\nN=$G", "import sys\nint(sys.argv[1])", {}),
        ('N=x\nname=$(echo N)\neval $name="4"', "import sys\nint(sys.argv[1])", {}),
        ("if [ -f a.txt ]; then python t.py; fi\nexit", "open('a.txt')", {}),
        ("declare -i N=2*4", "import sys\nassert sys.argv[1] == '8'", {}),
        ("python t.py\n  trainer.epochs=3\nexit", "", {"shell-flags-cut-off": "warning"}),
        ("if which x; then python t.py ${a.b}; fi", "", {"shell-bad-substitution": "warning"}),
    ],
)
def test_what_the_job_does_first(env, job, script, expected):
    assert severities("j.sh", {"j.sh": f"{job}\npython t.py $N\n", "t.py": script}, python=env) == expected


def test_a_sourced_file_gets_its_arguments(env):
    files = {"j.sh": "source e.sh 4\npython t.py $N", "e.sh": "N=${1:-x}", "t.py": "import sys\nint(sys.argv[1])"}
    assert severities("bash j.sh", files, python=env) == {}


def test_a_launchers_config_must_be_there(env):
    install(env, "accelerate", "1.6.0", {"accelerate/__init__.py": ""})
    write_files(".", {"t.py": ""})
    code, out, _ = run("check", "--python", env, "--", "accelerate", "launch", "--config_file", "a.yaml", "t.py")
    assert (code, "file-not-found" in out, "unchecked" in out) == (1, True, False)


def test_a_folder_outside_the_repository_is_not_the_projects(env):
    write_files(".", {"jiwer/setup.py": "", "mine/.git/HEAD": "", "mine/t.py": "import jiwer"})
    os.chdir("mine")
    assert severities("python t.py", {}, python=env) == {PACKAGE: "error"}


def test_a_missing_companion_is_offered_for_the_installed_torch(env):
    write_files(".", {"t.py": "import torchaudio"})
    assert "torchaudio>=2.5,<2.6" in run("check", "--python", env, "t.py")[1]


@pytest.mark.parametrize("use", ["import p\np.Trainer()", "from p import Trainer"])
@pytest.mark.parametrize(("module", "listed"), [("def __getattr__(name): ...", True), ("class Trainer: ...", False)])
def test_a_name_that_a_module_loads_lazily_is_listed(env, use, module, listed):
    write_files(".", {"t.py": use, "p.py": module})
    assert ("p.Trainer at t.py" in run("check", "--python", env, "t.py")[1]) is listed


@pytest.mark.parametrize(
    ("job", "listed"),
    [
        ("python t.py --size $SIZE", True),
        ("torchrun --nproc_per_node=${SIZE} t.py", True),
        ("SIZE=4\npython t.py --size $SIZE", False),
        ("python t.py --size $(wc -l $SIZE)", False),
        ("#SBATCH -N 1\npython t.py --size $SIZE", False),
    ],
)
def test_a_variable_that_nothing_sets_is_listed(env, job, listed):
    write_files(".", {"j.sh": job, "t.py": ""})
    assert ("the value of $SIZE" in run("check", "--python", env, "j.sh")[1]) is listed


@pytest.mark.skipif(os.name == "nt", reason="shells on Windows may drop carriage returns")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("python t.py\r\n", "error"),
        ("cd .\npython t.py \\\r\n --fp16\n", "error"),
        ("#!/bin/bash\n#SBATCH -N 1\r\npython t.py\n", "error"),
        ("source vars.sh\npython t.py\n", "error"),
        ("echo a\r\npython t.py\n", "warning"),
        ("# a comment\r\npython t.py # another\r\n", None),
    ],
)
def test_line_ends_are_judged_as_the_shell_does(env, script, expected):
    files = {"j.sh": script, "t.py": "", "vars.sh": "export A=1\r\n"}
    assert severities("j.sh", files, python=str(env)).get("shell-script-crlf") == expected


@pytest.mark.parametrize(("script", "expected"), [("import torch\n", "error"), ("import os\n", "warning")])
def test_a_package_whose_files_are_gone(env, script, expected):
    (site_packages(env) / "torch" / "__init__.py").unlink()
    assert severities("t.py", {"t.py": script}, python=str(env)) == {"package-files-gone": expected}


@pytest.mark.parametrize(
    ("python", "script", "expected"),
    [("3.99.0", "f(\n", "error"), ("3.99.0", "unless x: pass\n", None), ("3.8.10", "unless x: pass\n", "error")],
)
def test_syntax_against_a_described_python(env, python, script, expected):
    files = {"t.py": script, "env.txt": f"Python version: {python}\ntorch: 2.4.1\n"}
    assert severities("t.py", files, from_files=["env.txt"]).get("syntax-error") == expected


def test_another_python_compiles_the_text_and_runs_none_of_it(env):
    write_files(".", {"bad.py": "x = 1\nreturn x\n", "good.py": "open('ran', 'w')\n"})
    other = Interpreter(sys.executable, sys.prefix, (), {"python_version": "3.99"})
    assert _refusal("bad.py", other) == (2, "'return' outside function")
    assert _refusal("good.py", other) is None
    assert not os.path.exists("ran")


@pytest.mark.parametrize(
    ("trl", "script", "fails"),
    [
        ("1.6.0", "import trl\nimport peft\n", False),
        ("1.6.0", "import peft\nimport trl\n", True),
        ("0.26.2", "import trl\nimport peft\n", True),
    ],
)
def test_a_name_that_an_earlier_import_puts_back(env, trl, script, fails):
    files = {"t.py": script, "env.txt": f"torch==2.7.1\ntransformers==5.12.1\npeft==0.17.1\ntrl=={trl}\n"}
    assert ("error" in severities("t.py", files, from_files=["env.txt"]).values()) == fails
