"""`jsonargparse.CLI`. The library is a stand-in here, since the model reads only the script's own signatures."""

import pytest

from support.live import error_ids, make_environment
from support.venvs import install

SCRIPT = """
from dataclasses import dataclass
from jsonargparse import CLI

@dataclass
class Schedule:
    batch_size: int = 1
    steps: int = 0

    def __post_init__(self):
        assert self.steps >= self.batch_size

class Data:
    def __init__(self, size: int = 1): ...

class Text(Data):
    def __init__(self, path: str = ""): ...

def pretrain(name: str, seed: int = 0, train: Schedule = Schedule(steps=4), data: Data = None): ...

CLI({"pretrain": pretrain})
"""


@pytest.mark.parametrize(
    ("flags", "refused"),
    [
        ("--seed 1 --train.batch_size 2", False),
        ("--train.batch 2", False),
        ("--seed one", True),
        ("--train.batchsize 2", True),
        ("--train.batch_size two", True),
        ("--train.batch_size 5", True),
        ("--data.class_path __main__.Text --data.init_args.size 1", True),
        ("--data.class_path __main__.Data --data.init_args.size 1 --data.class_path __main__.Text", False),
    ],
)
def test_flags_and_groups_of_flags(project, tmp_path, flags, refused):
    env = make_environment(tmp_path / "env")
    install(env, "jsonargparse", "4.41.0", {"jsonargparse/__init__.py": "def CLI(components): ...\n"})
    (project / "train.py").write_text(SCRIPT)
    assert len(error_ids(env, "train.py", "pretrain", "tiny", *flags.split())) == refused
