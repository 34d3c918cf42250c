"""`--format sarif`: SARIF 2.1.0, with what GitHub's code scanning requires beyond the schema."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import quote

from ...core.model import Checkup, Finding, Location
from . import json, text
from .workspace import in_workspace

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MANIFESTS = ("requirements.txt", "pyproject.toml", "environment.yml", "setup.py")


def render(checkup: Checkup, workspace: str, version: str) -> str:
    """Ignored findings are notifications and not suppressed results, so that no reader opens an alert for them."""
    home = _home(checkup, workspace)
    worst = {finding.id: finding for finding in reversed(checkup.findings)}
    remarks = [*text.remarks(checkup), text.one_line(text.summary(checkup))]
    run = {
        "tool": {"driver": {"name": "envdoctor", "version": version, "rules": [_rule(f) for f in worst.values()]}},
        "invocations": [
            {
                "executionSuccessful": checkup.refusal is None,
                "toolExecutionNotifications": [{"level": "note", "message": _message(line)} for line in remarks],
            }
        ],
        "results": [
            _result(finding, checkup, in_workspace(finding.locations, workspace) or [home])
            for finding in checkup.findings
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _home(checkup: Checkup, workspace: str) -> Location:
    """Where a finding about the environment alone is shown: code scanning refuses a result without a location."""
    files = [*checkup.pastes, *_MANIFESTS, *filter(None, [checkup.settings]), *checkup.scripts]
    return next(iter(in_workspace(map(Location, files), workspace)), Location("environment"))


def _rule(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": finding.why or finding.title},
        "help": {"text": f"`envdoctor explain {finding.id}` shows the rule in full."},
        **({"helpUri": quote(finding.sources[0], safe="%/:?#&=+@,;")} if finding.sources else {}),
        "defaultConfiguration": {"level": finding.severity},
    }


def _result(finding: Finding, checkup: Checkup, places: list[Location]) -> dict[str, Any]:
    first, *others = map(_location, dict.fromkeys(places))
    return {
        "ruleId": finding.id,
        "level": finding.severity,
        "message": _message(text.message(finding, checkup.environment)),
        "locations": [first],
        "relatedLocations": [{"id": number, **other} for number, other in enumerate(others, 1)],
        "partialFingerprints": {"finding/v1": " ".join((finding.id, *finding.packages))},
    }


def _location(place: Location) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(place.file))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line or 1}}}


def _message(words: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", re.sub(r"\{\d+\}", r"{\g<0>}", words))}
