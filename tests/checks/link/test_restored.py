"""A name that one library puts back into another is not missing, also where a third one imports that library."""

import json

import pytest

from support.cases import ids, run, write_files


@pytest.mark.parametrize(("torchmetrics", "missing"), [("1.5.1", True), ("1.5.2", False)])
def test_numpy_inf_after_lightning(torchmetrics, missing, project):
    freeze = f"numpy==2.1.0\npytorch-lightning==2.4.0\ntorchmetrics=={torchmetrics}\ntorch==2.5.1\n"
    write_files(project, {"env.txt": freeze, "train.py": "import numpy\nimport pytorch_lightning\nnumpy.Inf\n"})
    _, out, _ = run("check", "--format", "json", "--from", "env.txt", "train.py")
    assert ids(item for item in json.loads(out)["findings"] if item["severity"] == "error") == (
        ["numpy-2-names-removed"] if missing else []
    )
