"""What a comparison of releases shows. The sources are made up, and only the version numbers are real."""

from pathlib import Path

import pytest

from envdoctor.commands.diagnose.causes import find_causes
from envdoctor.commands.diagnose.source import releases
from envdoctor.core.cache import default_folder
from envdoctor.core.model import Environment, Package
from envdoctor.core.versions import parse_version
from support.cases import run
from support.listings import listing
from support.logs import cause_ids, causes, traceback
from support.venvs import write_files

FILE = "trl/steps.py"


@pytest.fixture
def diagnose(tmp_path):
    """`published` has a package's files from each version on."""

    def explain(log, installed, **published):
        def unpacked(package):
            explain.asked.append(package)
            since = published.get(package.name.replace("-", "_"), {})
            versions = [version for version in since if parse_version(version) <= parse_version(package.version)]
            if not versions:
                return None
            folder = tmp_path / f"{package.name}-{package.version}"
            write_files(folder, since[versions[-1]])
            return str(folder)

        return find_causes(log, listing(**installed), {}, None, unpacked)[0]

    explain.asked = []
    return explain


def pins(cause):
    return [pin for remedy in cause.remedies for pin in remedy.install]


def step(*lines):
    return {FILE: "def step(self, batch):\n" + "".join(f"    {line}\n" for line in lines)}


@pytest.mark.parametrize(
    ("message", "without", "having"),
    [
        ("ImportError: cannot import name 'Packer' from 'trl.steps'", "# Packer", "class Packer: pass"),
        ("AttributeError: module 'trl.steps' has no attribute 'pack'", "packed = 1", "from .other import pack"),
        (
            "AttributeError: 'Packer' object has no attribute 'width'",
            "class Base: pass\nclass Packer(Base): pass",
            "class Base:\n    def __init__(self):\n        self.width = 1\nclass Packer(Base): pass",
        ),
        (
            "AttributeError: 'MyGRPOTrainer' object has no attribute 'width'",
            "class GRPOTrainer: pass",
            "class GRPOTrainer:\n    width = 1",
        ),
        (
            "TypeError: Packer.__init__() got an unexpected keyword argument 'width'",
            "class Packer:\n    depth: int = 1",
            "class Packer:\n    width: int = 1",
        ),
        ("TypeError: pack() got an unexpected keyword argument 'width'", "def pack(a): pass", "def pack(width): pass"),
        ("TypeError: pack() takes 1 positional argument but 2 were given", "def pack(a): pass", "def pack(a, b): pass"),
        ("TypeError: pack() missing 1 required positional argument: 'b'", "def pack(a, b): pass", "def pack(a): pass"),
        ("ValueError: Unknown loss type: 'soft_dpo'", "KINDS = ['hard']", "KINDS = ['hard', 'soft_dpo']"),
        (
            "ValueError: Some keys are not used by the HfArgumentParser: ['pack_width']",
            "options = {'pack_width': 1}",
            "class Options:\n    pack_width: int = 1",
        ),
    ],
)
def test_what_is_missing_came_with_a_release(diagnose, message, without, having):
    (came,) = diagnose(message, {"trl": "0.15.0"}, trl={"0.1": {FILE: without}, "0.18.1": {FILE: having}})
    assert pins(came) == ["trl>=0.18.1"]
    assert "0.18.0 does not yet" in came.why


def test_a_name_that_went_is_found_in_its_new_place(diagnose):
    old, new = {FILE: "def pack_rows(): pass"}, {FILE: "", "trl/rows.py": "def pack_rows(): pass"}
    log = "ImportError: cannot import name 'pack_rows' from 'trl.steps'"
    user = {"0.1": {"swift/a.py": "from trl.steps import pack_rows"}}
    (cause,) = diagnose(log, {"trl": "0.19.0", "ms_swift": "3.5.0"}, trl={"0.1": old, "0.16": new}, ms_swift=user)
    assert cause.packages == ("ms-swift", "trl")
    assert pins(cause) == ["trl<=0.15.2"]
    assert "trl/rows.py" in cause.why


def test_an_attribute_is_followed_into_the_library_of_its_base(diagnose):
    packer = {FILE: "from transformers import Trainer as Base\nclass Packer(Base): pass"}
    old, new = ({"transformers/a.py": f"class Trainer:\n    {line}"} for line in ("width = 1", "pass"))
    (cause,) = diagnose(
        "AttributeError: 'Packer' object has no attribute 'width'",
        {"trl": "0.19.0", "transformers": "4.53.0"},
        trl={"0.1": packer},
        transformers={"4.0": old, "4.53": new},
    )
    assert pins(cause) == ["transformers<=4.52.4"]


@pytest.mark.parametrize(
    "mended",
    [
        step("return batch.get('rows')"),
        step("if batch is None:", "    return None", "return batch['rows']"),
        step("batch = batch or self.empty", "return batch['rows']"),
    ],
)
def test_the_failing_line_is_changed_or_guarded_soon_after(diagnose, mended):
    log = traceback(
        "TypeError: 'NoneType' object is not subscriptable", FILE, code="return batch['rows']", function="step"
    )
    (cause,) = diagnose(log, {"trl": "0.15.0"}, trl={"0.1": step("return batch['rows']"), "0.15.2": mended})
    assert (cause.id, pins(cause)) == ("line-changed-later", ["trl>=0.15.2"])


@pytest.mark.parametrize(
    ("version", "later"),
    [
        ("0.15.2", step('return (batch["rows"])  # as before')),
        ("0.15.2", step("self.count += 1", "if self.is_ready:", "    return batch['rows']")),
        ("0.15.2", {FILE: "def step(self, batch):\n    pass\ndef inner(batch):\n    return batch['rows']"}),
        ("0.15.2", {FILE: "def other(): pass"}),
        ("0.15.2", {FILE: "def step(:"}),
        ("0.23.0", step("return batch.get('rows')")),
    ],
    ids=["formatted", "another test", "moved", "rewritten", "unreadable", "long after"],
)
def test_other_changes_say_nothing(diagnose, version, later):
    log = traceback("KeyError: 'rows'", FILE, code="return batch['rows']", function="step")
    assert not diagnose(log, {"trl": "0.15.0"}, trl={"0.1": step("return batch['rows']"), version: later})


def test_a_frame_that_cannot_have_raised_it_is_not_blamed(diagnose):
    log = traceback("AttributeError: 'int' object has no attribute 'rows'", FILE, code="return go(1)", function="step")
    assert not diagnose(log, {"trl": "0.15.0"}, trl={"0.1": step("return go(1)"), "0.15.1": step("return go(2)")})


def test_a_rare_name_finds_the_line_without_frames(diagnose):
    old, new = (
        step("batch.rows_left -= 1"),
        step("if not hasattr(batch, 'rows_left'):", "    return", "batch.rows_left -= 1"),
    )
    log = "AttributeError: 'Linear' object has no attribute 'rows_left'"
    (cause,) = diagnose(log, {"trl": "0.15.0"}, trl={"0.1": old, "0.15.1": new})
    assert "hasattr(batch, 'rows_left')" in cause.why


@pytest.mark.parametrize(
    ("owner", "since", "expected"),
    [("Linear", "0.19.0", ["line-is-new"]), ("Linear", "0.16.0", []), ("Own", "0.16.0", ["class-older-than-line"])],
)
def test_a_new_line(diagnose, owner, since, expected):
    log = f"AttributeError: '{owner}' object has no attribute 'rows_left'"
    found = diagnose(log, {"trl": "0.19.0"}, trl={"0.1": step("pass"), since: step("return batch.rows_left")})
    assert [cause.id for cause in found] == expected


def test_an_attribute_that_is_set_only_under_a_test(diagnose):
    source = {FILE: "class Packer:\n    def __init__(self, is_local):\n        if is_local:\n            self.rows = 1"}
    (cause,) = diagnose(
        "AttributeError: 'Packer' object has no attribute 'rows'", {"trl": "0.19.0"}, trl={"0.1": source}
    )
    assert cause.title == "trl sets Packer.rows only under `if is_local`"


def test_a_quoted_message_is_traced_to_its_test(diagnose):
    checking = step(
        "if self.args.pack_width > 8:", "    raise RuntimeError(f'Rows this wide do not fit into {batch}.')"
    )
    log = "RuntimeError: Rows this wide do not fit into a batch."
    (cause,) = diagnose(log, {"trl": "0.19.0"}, trl={"0.1": checking, "0.20": step("pass")})
    assert (cause.id, cause.packages) == ("refused-by-library", ("trl",))
    assert "pack_width" in cause.remedies[0].text
    assert pins(cause) == ["trl>=0.20.0"]


def test_a_known_class_needs_no_download(diagnose):
    assert diagnose("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", {"trl": "0.19.0"})
    assert not diagnose.asked


def test_no_release_is_asked_for_once_the_time_is_up(diagnose, monkeypatch):
    monkeypatch.setattr(releases, "_SECONDS", -1)
    assert not diagnose("AttributeError: 'Packer' object has no attribute 'rows'", {"trl": "0.19.0"})
    assert not diagnose.asked


def test_installed_source_is_read_in_place(tmp_path):
    write_files(tmp_path, {FILE: "class Packer:\n    def start(self):\n        self.rows = 1"})
    trl = Package("trl", "0.19.0", metadata_path=str(tmp_path / "trl-0.19.0.dist-info"))
    (cause,) = causes("AttributeError: 'Packer' object has no attribute 'rows'", Environment("", packages={"trl": trl}))
    assert cause.title == "trl sets Packer.rows only in `start()`"


def test_the_history_knows_when_a_model_type_came():
    log = "ValueError: The checkpoint has model type `mistral3` but Transformers does not recognize this architecture."
    assert pins(causes(log, listing(transformers="4.49.0"))[0]) == ["transformers>=4.50.0"]
    assert cause_ids("KeyError: 'qwen3_next'", listing(transformers="4.56.1")) == ["model-newer-than-transformers"]
    assert not cause_ids("KeyError: 'qwen3_next'", listing(transformers="4.57.1"))


def test_the_history_knows_who_needs_a_name():
    log = "ImportError: cannot import name 'HybridCache' from 'transformers'"
    (cause,) = causes(log, listing(transformers="5.2.0", peft="0.17.1"), rules={})
    assert cause.packages == ("peft", "transformers")


def test_a_framework_that_is_older_than_the_library_it_fails_in():
    log = traceback("TypeError: 'NoneType' object is not subscriptable", "swift/a.py", "transformers/b.py")
    (cause,) = causes(log, listing(ms_swift="3.4.0", transformers="4.53.1"))
    assert (cause.id, pins(cause)) == ("framework-older-than-library", ["transformers<=4.51.3"])
    assert not causes(log, listing(ms_swift="3.4.0", transformers="4.51.3"))


def test_a_withdrawn_release():
    log = traceback("KeyError: 'rows'", "transformers/b.py")
    assert cause_ids(log, listing(transformers="4.57.0")) == ["release-withdrawn"]
    assert not cause_ids(log, listing(transformers="4.57.1"))


def test_the_versions_stand_in_for_frames_that_were_left_out():
    rule, message = (
        "transformers-local-tokenizer-config-dict",
        "AttributeError: 'dict' object has no attribute 'model_type'",
    )
    assert cause_ids(message, listing(transformers="4.57.2")) == [rule]
    assert not cause_ids(message)
    assert not cause_ids(message, listing(transformers="4.57.3"))
    assert not cause_ids(traceback(message), listing(transformers="4.57.2"))


def test_a_framework_beside_a_release_that_it_rules_out_is_only_a_warning():
    environment, message = listing(ms_swift="4.0.0", transformers="5.3.0"), "RuntimeError: rows differ"
    (cause,) = causes(traceback(message, "swift/a.py", "transformers/b.py"), environment)
    assert (cause.id, cause.severity) == ("requirement-violated", "warning")
    assert not causes(traceback(message), environment)
    assert not causes(traceback(message, "swift/a.py", "pandas/b.py"), environment)


def test_an_override_is_older_than_the_keyword_that_it_is_given(diagnose):
    passing = "return self.score(batch, row_count=row_count)"
    published = {"0.1": step("pass"), "0.18": step("row_count = 0", passing), "0.19.1": step("row_count = 1", passing)}
    log = "TypeError: Own.score() got an unexpected keyword argument 'row_count'"
    (cause,) = diagnose(log, {"trl": "0.19.0"}, trl=published)
    assert (cause.id, pins(cause)) == ("class-older-than-line", ["trl<=0.17.0"])


def test_a_keyword_in_a_message_is_not_its_refused_value(diagnose):
    log = "ValueError: You chose an invalid mode name: `mode='fast'`."
    assert not diagnose(log, {"trl": "0.19.0"}, trl={"0.1": {FILE: "KEYS = ['mode']"}, "0.19": {FILE: ""}})


def test_releases_are_read_only_with_the_flag(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for version, line in (("0.15.0", "return batch['rows']"), ("0.15.1", "return batch.get('rows')")):
        write_files(Path(default_folder(), "wheels", f"trl-{version}"), step(line))
    log = traceback("KeyError: 'rows'", FILE, code="return batch['rows']", function="step")
    write_files(project, {"env.txt": "trl==0.15.0", "run.log": log})
    assert "line-changed-later" not in run("diagnose", "run.log", "--from", "env.txt")[1]
    assert "line-changed-later" in run("diagnose", "run.log", "--from", "env.txt", "--fetch")[1]
