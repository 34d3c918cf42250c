"""An attribute that its class does have, but only on some ways through its code."""

from __future__ import annotations

import re
from dataclasses import replace

from ....core.model import Finding
from .. import messages
from ..failures import failures
from ..tracebacks import Error
from .definitions import lineages, owners_of
from .releases import Releases
from .statements import Statement, shown, statements


def never_set(error: Error, releases: Releases) -> Finding | None:
    found = messages.ATTRIBUTE.search(error.statement)
    if not found:
        return None
    store = re.compile(rf"self\.{found['name']}(?::[^=]+)? = ")
    for package, owner in owners_of(found["owner"], [frame.library for frame in reversed(error.frames)], releases):
        for source in releases.own(package)[-1:]:
            for lineage in lineages(source, owner):
                stores = [
                    item
                    for path, node in lineage.places
                    for item in statements(source, path)
                    if node.lineno < item.lines[0] <= (node.end_lineno or 0) and store.match(item.code)
                ]
                if len(stores) == 1 and (when := _when(stores[0])):
                    words = {"library": package, "name": f"{owner}.{found['name']}", "when": when}
                    finding = failures()["attribute-not-set"].worded(place=stores[0].place, **words)
                    return replace(finding, packages=(package,), found=(f"{finding.title}.",))
    return None


def _when(store: Statement) -> str | None:
    if store.guards and store.guards[-1].startswith(("if ", "elif ")):
        return f"under {shown(store.guards[-1].rstrip(':'))}"
    return None if store.function in ("__init__", "__post_init__") else f"in `{store.function}()`"
