"""A library's function imports only when it runs. Each launch is checked and then really run."""

import pytest

from support.live import errors, make_environment, really_fails
from support.venvs import install, write_files

LIBRARY = """
import contextlib, functools, os

@functools.lru_cache(None)
def probe():
    from peft import Gone

def train(way):
    if way == "name":
        from peft import Gone
    elif way == "kept":
        from peft import Kept
    elif way == "behind":
        from .optional import kernel
    elif way == "own":
        import trl.unshipped
    elif way == "caught":
        try:
            from peft import Gone
        except ImportError:
            pass
    elif way == "suppressed":
        with contextlib.suppress(ImportError):
            from peft import Gone
    elif way == "undecided" and os.getpid() < 0:
        from peft import Gone
    elif way == "cached" and os.getpid() < 0:
        probe()
"""


@pytest.fixture
def env(project, tmp_path):
    env = make_environment(tmp_path / "env")
    install(env, "peft", "0.0.1", {"peft/__init__.py": "Kept = 1\n"})
    install(env, "trl", "0.0.1", {"trl/__init__.py": LIBRARY, "trl/optional.py": "from peft import Gone\nkernel = 1\n"})
    write_files(project, {"train.py": "import sys, trl\ntrl.train(sys.argv[1])\n"})
    return env


@pytest.mark.parametrize("way", ["name", "kept", "behind", "own", "caught", "suppressed", "undecided", "cached"])
def test_an_import_is_an_error_exactly_when_it_fails(env, way):
    assert bool(errors(env, "train.py", way)) == really_fails(env, "train.py", way)


@pytest.mark.parametrize("patch", ["", "helpers._is_package_available = lambda name: False"])
def test_a_guard_whose_helper_another_library_replaces(env, project, patch):
    helpers = "def _is_package_available(name):\n    return False, None\n"
    guarded = (
        "from transformers.helpers import _is_package_available\nif _is_package_available('wandb'):\n import wandb"
    )
    install(env, "transformers", "0.0.1", {"transformers/__init__.py": "", "transformers/helpers.py": helpers})
    install(env, "accelerate", "0.0.1", {"accelerate/__init__.py": guarded})
    install(env, "llamafactory", "0.0.1", {"llamafactory/__init__.py": f"from transformers import helpers\n{patch}"})
    write_files(project, {"train.py": "import llamafactory, accelerate"})
    assert bool(errors(env, "train.py")) == really_fails(env, "train.py") == (not patch)


def test_the_finding_leads_from_the_script_to_the_import(env):
    (finding,) = errors(env, "train.py", "behind")
    assert finding["via"] == ["train.py:2", "trl/__init__.py:14", "trl/optional.py:1"]
    assert finding["title"].startswith("trl uses a name")
