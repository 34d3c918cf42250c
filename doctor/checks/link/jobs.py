"""What a training framework's job imports by name, lazily or in a worker, which no script shows."""

from __future__ import annotations

from ...core.needs import CALL, MODULE, NAME, Need
from ...knowledge.tables import table
from ..facts import Facts
from ..facts.values import truth
from ..rules.expression import evaluate
from .provider import Provider
from .starts import Origin, may_be_own


def job_needs(facts: Facts, provider: Provider) -> dict[Need, Origin]:
    """Passes over a name that the installed release does not have: the table serves all releases."""
    needs = []
    for job in table("libraries")["job"]:
        top = job["imports"][0].partition(".")[0]
        if not provider.owner(top) or may_be_own(top, facts.run) or not truth(evaluate(job["when"], facts).value):
            continue
        for name in [*job["imports"], *job.get("calls", ())]:
            if not provider.lacks(name, module=False):
                imported = [Need(MODULE, name.rpartition(".")[0]), Need(NAME, name)]
                needs += imported if name in job["imports"] else [Need(CALL, name)]
    return dict.fromkeys(needs, Origin())
