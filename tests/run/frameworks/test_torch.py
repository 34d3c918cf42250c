"""torch's processes. The library is a stand-in, since the models take the place of these functions."""

import pytest

from support.live import check, make_environment
from support.venvs import install, write_files

TORCH = {
    "torch/__init__.py": "",
    "torch/multiprocessing/__init__.py": "def spawn(fn, args=(), nprocs=1): ...",
    "torch/distributed/__init__.py": "from .distributed_c10d import get_world_size, init_process_group",
    "torch/distributed/distributed_c10d.py": "def get_world_size(): ...\ndef init_process_group(backend): ...",
    "torch/nn.py": "class Module:\n    def to_empty(self):\n        self._apply(1, recurse=True)",
}
DIVIDES = "import torch.distributed as dist\ndist.init_process_group('gloo')\nassert 256 % dist.get_world_size() == 0"
SPAWNS = """
import sys, torch
def work(rank, size):
    assert int(size) > 0
if __name__ == "__main__":
    torch.multiprocessing.spawn(work, (sys.argv[1],))
"""
PARSES = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--n')\nparser.parse_args()"
OVERRIDES = "import torch.nn\nclass Net(torch.nn.Module):\n    def _apply(self, f): ...\nnet = Net()\n"


@pytest.mark.parametrize(
    ("script", "command", "expected"),
    [
        (DIVIDES, "torchrun --nproc_per_node 6 train.py", ["refused-by-project"]),
        (DIVIDES, "torchrun --nproc_per_node 4 train.py", []),
        (DIVIDES, "torchrun --nproc_per_node auto train.py", []),
        (SPAWNS, "python train.py 0", ["refused-by-project"]),
        (SPAWNS, "python train.py 1", []),
        (PARSES, "torchrun train.py -- --n=1", []),
        (PARSES, "torchrun train.py --n=1 -- 2", ["refused-by-parser"]),
        ("import os\nos.environ['LOCAL_RANK']", "python train.py", ["refused-by-project"]),
        ("import os\nos.environ['LOCAL_RANK']", "torchrun train.py", []),
        ("import os\nos.environ['LOCAL_RANK']", "LOCAL_RANK=0 python train.py", []),
        (OVERRIDES, "python train.py", []),
        (f"{OVERRIDES}if input():\n    net.to_empty()", "python train.py", ["override-does-not-fit"]),
    ],
)
def test_the_first_process_is_followed(project, tmp_path, script, command, expected):
    env = make_environment(tmp_path / "env")
    install(env, "torch", "2.5.1", TORCH)
    write_files(project, {"train.py": script})
    assert [item["id"] for item in check(env, "--", *command.split())["findings"]] == expected
