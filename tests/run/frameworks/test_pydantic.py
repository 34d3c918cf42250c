"""pydantic's models. The library is a stand-in here, since the model reads only the program's own classes."""

import pytest

from support.live import error_ids, make_environment
from support.venvs import install, write_files

LIBRARY = """
from pydantic import BaseModel, ValidationError, computed_field
from pydantic_core import PydanticUndefined

class Base(BaseModel):
    steps: int = 1

class Config(Base):
    rate: float
    steps: int

    @computed_field
    @property
    def total(self):
        return 1

def inherited(name):
    for cls in Config.__mro__:
        if name in cls.model_fields and cls.model_fields[name].get_default() is not PydanticUndefined:
            return cls.model_fields[name].get_default()

def load(data, telemetry):
    telemetry.send_event(data)
    try:
        config = Config(**data)
    except ValidationError as error:
        for name in [item["loc"][0] for item in error.errors() if item["type"] == "missing"]:
            if inherited(name) is None:
                raise
        return
    assert "total" in config.model_dump() or not data["rate"]
"""


@pytest.mark.parametrize(
    ("config", "refused"), [("rate: 1\nsteps: 2", False), ("rate: 1", False), ("rat: 1\nsteps: 2", True)]
)
def test_a_required_key_behind_a_handler_that_looks_for_defaults(project, tmp_path, config, refused):
    env = make_environment(tmp_path / "env")
    install(env, "pydantic", "2.12.5", {"pydantic/__init__.py": "BaseModel = ValidationError = computed_field = 0"})
    install(env, "pydantic-core", "2.41.5", {"pydantic_core/__init__.py": "PydanticUndefined = 0"})
    install(env, "pyyaml", "6.0.3", {"yaml/__init__.py": "def safe_load(stream): ..."})
    install(env, "axolotl", "0.18.0", {"axolotl/__init__.py": LIBRARY})
    script = "import axolotl, yaml\naxolotl.load(yaml.safe_load(open('job.yaml')), input())"
    write_files(project, {"train.py": script, "job.yaml": config})
    assert error_ids(env, "train.py") == ["refused-by-library"] * refused
