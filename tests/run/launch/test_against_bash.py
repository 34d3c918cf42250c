"""Job scripts and Makefiles are read, and then really run with a `python` that prints its arguments."""

import shlex
import shutil
import subprocess

import pytest

from support.runs import read_runs
from support.venvs import write_files

OPTION_LOOP = """
LR=1e-4 HALF= REST=()
while [[ $# -gt 0 ]]; do
  case "$1" in
    --lr|-l) LR="$2"; shift 2 ;;
    --lr=*) LR="${1#*=}"; shift ;;
    --half) HALF=1; shift ;;
    *) REST+=("$1"); shift ;;
  esac
done
if [ -n "$HALF" ]; then PRECISION=--fp16; else PRECISION=--bf16; fi
python train.py --lr "$LR" $PRECISION "${REST[@]}"
"""
GETOPTS = """
N=1 FAST= FILE=conf/a.b.yaml
while getopts "n:f" option; do
  case $option in n) N=$OPTARG ;; f) FAST=--fast ;; esac
done
shift $((OPTIND - 1))
python train.py --n $((N * 2)) $FAST "$@" ${FILE%.*} ${FILE%%.*} ${FILE##*/} ${FILE#x}
"""
DOCUMENTS = r"""
RATE=3
read -r -d '' FIRST <<EOF
train.py \
   --lr $RATE \
   --steps 5
EOF
LATER=$(cat <<-'END'
	--name $RATE
	--bf16
END
)
python $FIRST $LATER
"""
MAKEFILE = """
LR ?= 1e-4
FLAGS = --lr $(LR)
FLAGS += --bf16
.PHONY: train other
other:
\tpython other.py
train:
\t@python train.py $(FLAGS) \\
\t  --name $@
"""


@pytest.mark.parametrize(
    "line",
    [
        "bash loop.sh",
        "bash loop.sh --lr 3 --half",
        "bash loop.sh --steps 5 --lr=3",
        "bash getopts.sh",
        "bash getopts.sh -f -n 4 rest",
        "bash documents.sh",
        "make -s train",
        "make -s train LR=3",
    ],
)
def test_the_script_gets_the_same_arguments(line, project):
    words = shlex.split(line)
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    files = {"loop.sh": OPTION_LOOP, "getopts.sh": GETOPTS, "documents.sh": DOCUMENTS, "Makefile": MAKEFILE}
    write_files(project, {**files, "train.py": "", "bin/python": "#!/bin/sh\nshift; printf '%s\\n' \"$@\"\n"})
    (project / "bin" / "python").chmod(0o755)
    path = f"{project}/bin:/usr/bin:/bin"
    real = subprocess.run(words, env={"PATH": path}, capture_output=True, encoding="utf-8", check=True)
    (run,) = read_runs([], words, {}, True)
    assert list(run.launch.arguments) == real.stdout.split()
