"""A variable that the run may set or remove in a way that cannot be seen is unknown, and the others stay known."""

import pytest

from envdoctor.core.model import UNKNOWN
from support.runs import value

LOAD = "import dotenv\ndotenv.load_dotenv()"


@pytest.mark.parametrize(
    "line",
    ["unset ${!SLURM_@}", "unset $(compgen -v SLURM)", "for name in $(env | grep SLURM); do unset $name; done"],
)
def test_a_job_may_hide_slurm_by_names_that_are_not_known(line):
    files = {"job.sh": f"#!/bin/bash\n#SBATCH --ntasks=4\n{line}\npython train.py\n"}
    assert value("slurm.hidden", "", "sbatch job.sh", files) is True


def test_a_job_that_unsets_another_variable_does_not_hide_slurm():
    files = {"job.sh": "#!/bin/bash\n#SBATCH --ntasks=4\nunset LANG\npython train.py\n"}
    assert value("slurm.hidden", "", "sbatch job.sh", files) is False


@pytest.mark.parametrize(
    ("script", "command", "files", "expected"),
    [
        ("", "python train.py", {}, None),
        ("", "bash job.sh", {"job.sh": "export $(cat secrets)\npython train.py"}, UNKNOWN),
        ("", "bash job.sh", {"job.sh": "export $(cat secrets)\nMODE=a python train.py"}, "a"),
        (LOAD, "python train.py", {}, UNKNOWN),
        (LOAD, "python train.py", {".env": "OTHER=1"}, None),
        (LOAD, "python train.py", {".env": "# MODE=1"}, None),
        (LOAD, "python train.py", {".env": "export MODE = 1"}, UNKNOWN),
        (LOAD, "MODE=a python train.py", {".env": "MODE=b"}, "a"),
        (LOAD.replace("()", "(override=True)"), "MODE=a python train.py", {".env": "MODE=b"}, UNKNOWN),
        (LOAD.replace("()", "('other.env')"), "python train.py", {".env": "OTHER=1"}, UNKNOWN),
    ],
)
def test_variables_from_a_file(script, command, files, expected):
    assert value("env.MODE", script, command, files, env={}) == expected
