import pytest

from envdoctor.checks.rules.audit import audit
from envdoctor.checks.rules.catalog import load_rules
from envdoctor.checks.rules.examples import failing_examples
from envdoctor.core.documents import parse_toml
from envdoctor.core.errors import InputError
from envdoctor.knowledge.rules import build_rule

GOOD = """
format = 1
title = "Old peft"
severity = "warning"
packages = { peft = "<0.5" }
why = "It is old."
sources = ["https://example.org/peft"]
[[remedy]]
install = ["peft>=0.5"]
[[example]]
expect = "warning"
packages = { peft = "0.4.0" }
[[example]]
expect = "nothing"
packages = { peft = "0.5.0" }
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "needs a newer envdoctor"),
        ("title", "titel", "did you mean 'title'"),
        ('severity = "warning"', 'severity = "fatal"', "severity: must be one of"),
        ('"<0.5"', '"<=0.4"', "is not a range"),
        ('"<0.5"', "0.5", "is not a range"),
        ('{ peft = "<', '{ PEFT = "<', "write the package 'PEFT' as 'peft'"),
        ("https://", "ftp://", "not an https link"),
        ('["peft>=0.5"]', '"peft"', "must be a list of texts"),
        ("peft>=0.5", "--pre", "is not a requirement"),
        ("why =", 'when = "hf.fp61"\nwhy =', "when: no setting"),
        ("why =", 'replaces = ["no-such"]\nwhy =', "no finding has the id"),
        ('"0.5.0"', '"0.4.9"', "example 2: expects nothing, but the rule gives warning"),
        ('"nothing"', '"warning"', "the nearest one"),
        ('expect = "nothing"', 'expect = "nothing"\nfiles."../a.py" = ""', "plain relative name"),
        ("[[remedy]]", "[[remedy", "not valid TOML"),
    ],
)
def test_problem(project, old, new, message):
    (project / "old-peft.toml").write_text(GOOD.replace(old, new))
    ((_, problems),) = audit(["."])
    assert message in problems[0]
    assert "old-peft.toml" in problems[0]


def test_a_teams_rule_is_loaded_as_windows_saves_it(project):
    (project / "old-peft.toml").write_text(GOOD.replace("\n", "\r\n"), encoding="utf-16")
    assert load_rules(["."])["old-peft"].packages == ({"peft": "<0.5"},)


def test_a_shipped_id_cannot_be_taken(project):
    (project / "torch-driver-too-old.toml").write_text(GOOD)
    with pytest.raises(InputError, match="is taken"):
        load_rules(["."])


UNCURED = GOOD.replace('"warning"', '"error"').replace("why =", 'unimportable = "peft"\nwhy =').replace(">=0.5", "<0.4")


def test_a_remedy_that_leaves_an_error_is_a_problem():
    data = parse_toml(UNCURED, "old-peft.toml")
    rule = build_rule("old-peft", data)
    assert list(failing_examples(rule, data["example"], {rule.id: rule})) == [
        "example 1: the first remedy gives peft 0.3.0, which leaves the error old-peft"
    ]


def test_a_remedy_that_breaks_a_link_is_a_problem():
    data = {**parse_toml(UNCURED, "old-hub.toml"), "packages": {"huggingface-hub": "<0.26"}}
    data.update(unimportable="huggingface-hub", remedy=[{"install": ["huggingface-hub==0.26.0"]}])
    example = {"expect": "error", "packages": {"huggingface-hub": "0.25.0", "diffusers": "0.25.0"}}
    rule = build_rule("old-hub", data)
    (problem,) = failing_examples(rule, [example], {rule.id: rule})
    assert problem.endswith("breaks a link: diffusers needs huggingface_hub.cached_download")


def test_a_teams_remedy_is_not_followed(project):
    (project / "old-peft.toml").write_text(UNCURED)
    assert dict(audit(["old-peft.toml"])) == {"old-peft.toml": []}


FAMILY = (
    GOOD.replace("peft", "<name>").replace("{ <name> =", '{ "<name>" =')
    + """
[member.old-peft]
with.name = "peft"
[member.old-trl]
with.name = "trl"
title = "An early trl"
sources = ["https://example.org/more"]
"""
)


def test_a_family_is_loaded_as_its_members(project):
    (project / "old.family.toml").write_text(FAMILY)
    rules = load_rules(["."])
    assert rules["old-peft"] == build_rule("old-peft", parse_toml(GOOD, "old-peft.toml"))
    assert rules["old-trl"].title == "An early trl"
    assert rules["old-trl"].sources == ("https://example.org/trl", "https://example.org/more")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('with.name = "trl"', "", "(old-trl): with: has no value for <name>"),
        ('with.name = "trl"', "with.name = 1", "(old-trl): with: must be a table of texts"),
        ('title = "An', 'titel = "An', "(old-trl): unknown key 'titel'"),
        ("member.old-trl", "member.torch-driver-too-old", "is taken by another rule"),
        ("[member.", "[members.", "needs a [member.ID] table"),
    ],
)
def test_problem_of_a_family(project, old, new, message):
    (project / "old.family.toml").write_text(FAMILY.replace(old, new))
    (problem,) = [problem for _, problems in audit(["."]) for problem in problems]
    assert message in problem
