"""The shipped matrix: every rule passes the lint, and its examples give what they expect."""

import re
from pathlib import Path

import pytest
import tomli

from envdoctor.checks.facts import FUNCTIONS, NAMES, SETTING_FUNCTIONS
from envdoctor.checks.rules.audit import audit, ids_in
from envdoctor.checks.rules.expression import defined_facts
from envdoctor.checks.rules.typecheck import check_expression
from envdoctor.knowledge.rules import build_rule, place_of, read_rules, rule_files, shipped_rules
from envdoctor.knowledge.tables import matrix_path

MANUAL = (Path(__file__).parents[3] / "docs" / "reference" / "rules.md").read_text(encoding="utf-8")
FILES = [*rule_files(matrix_path("rules")), *rule_files(matrix_path("findings"))]
PLACES = {name: place_of(name, path) for path in FILES for name in ids_in(path)}


@pytest.fixture(scope="module")
def problems():
    return dict(audit([]))


@pytest.mark.parametrize("name", PLACES)
def test_rule_and_its_examples(name, problems):
    assert problems[PLACES[name]] == []


def test_no_id_is_used_twice(problems):
    assert len(problems) == len(PLACES)


def test_the_manual_names_every_fact():
    names = (*NAMES, *FUNCTIONS, *SETTING_FUNCTIONS)
    assert [name for name in names if not re.search(rf"`{name}[`(]", MANUAL)] == []


@pytest.mark.parametrize("name", defined_facts())
def test_a_defined_fact_is_sound_and_has_a_name_of_its_own(name):
    check_expression(name)
    assert name not in NAMES


def test_no_two_files_define_one_fact():
    texts = [Path(path).read_text(encoding="utf-8") for path in rule_files(matrix_path("conditions"))]
    assert sum(len(tomli.loads(text)["run"]) for text in texts) == len(defined_facts())


def test_the_manuals_rule_passes_the_lint(project):
    (project / "team-rule.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert dict(audit(["team-rule.toml"])) == {"team-rule.toml": []}


def test_loading_a_rule_without_its_examples_loses_nothing():
    whole = [build_rule(*item) for path in rule_files(matrix_path("rules")) for item in read_rules(path).items()]
    assert whole == shipped_rules()


def test_the_manuals_family_passes_the_lint(project):
    (project / "team.family.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert list(dict(audit(["team.family.toml"])).values()) == [[], []]
