"""Which libraries an installed program is taken to use, and which package a module belongs to."""

from pathlib import Path

import pytest

from support.live import check, error_ids, make_environment
from support.venvs import install, python_of

PROGRAM = "#!/usr/bin/python\nimport sys\nfrom seer import main\nsys.exit(main())\n"
TRANSFORMERS = "class TrainingArguments:\n    def __init__(self):\n        import accelerate\n"


@pytest.mark.parametrize(("requires", "expected"), [([], []), (["transformers"], ["link-missing-package"])])
def test_an_unread_program_builds_only_what_it_requires(project, tmp_path, requires, expected):
    env = make_environment(tmp_path / "env")
    install(env, "transformers", "4.57.1", {"transformers/__init__.py": TRANSFORMERS})
    install(env, "seer", "1.0", {"seer/__init__.py": "main = eval('print')"}, requires=requires)
    program = Path(python_of(env)).with_name("seer")
    program.write_text(PROGRAM)
    program.chmod(0o755)
    assert [found["id"] for found in check(env, "--", "seer", "train")["findings"]] == expected


def test_a_wheels_second_package_is_followed(project, tmp_path):
    env = make_environment(tmp_path / "env")
    main = "import argparse\nargparse.ArgumentParser().parse_args()"
    install(env, "seer", "1.0", {"seer/__init__.py": "", "seer_train/__init__.py": "", "seer_train/main.py": main})
    assert error_ids(env, "-m", "seer_train.main", "--odd") == ["refused-by-parser"]
