"""The last resort: what the frames say of a call or an attribute that does not fit."""

from __future__ import annotations

import re
from dataclasses import replace

from ...checks.built_in import built_in
from ...core.model import Finding, Remedy
from ...knowledge.libraries import listed, loaded_by, twin_of
from ...knowledge.tables import table
from . import messages
from .frames import user_of
from .tracebacks import Error


def mismatch(error: Error) -> Finding | None:
    """Returns the finding for code that was written for another release of what it uses."""
    if call := messages.CALL.search(error.statement):
        return _of_call(call["owner"] or "", call["function"], error)
    found, user = messages.ATTRIBUTE.search(error.statement), user_of(error.frames)
    owner = _owner(found["owner"], error) if found else None
    # Without frames, or in its base class's code, the library may as well miss an attribute of its own.
    if not found or not owner or not error.frames or _are_one(user, owner) or user in loaded_by(owner):
        return None
    why = (
        f"This {found['owner']} has no `{found['name']}`. The code was written for another release of {owner},"
        " or for another of its classes."
    )
    return replace(_between("link-missing-name", user, owner), why=why, subject=found["name"])


def _of_call(name: str, function: str, error: Error) -> Finding | None:
    owner, callee = _owner(name, error), f"{name}.{function}()".lstrip(".")
    user = user_of(error.frames, beyond=owner if function == "__init__" else None)
    if owner and not _are_one(user, owner):
        title = f"{user or 'The run'} calls {callee} with arguments that this {owner} does not take"
        why = "The call was written for another release, or has a slip."
        return replace(_between("link-unknown-argument", user, owner), title=title, why=why)
    # torch only calls what it is given, and Trainer hands `forward` whatever the batch holds.
    is_batch = function == "forward" and "/modeling_" not in error.text
    if owner or user not in listed("stack") or user == "torch" or is_batch:
        return None
    return replace(
        built_in("link-unknown-argument"),
        title=f"{user} calls {callee} with arguments that it does not take",
        why=f"It is an override or a patch that was written for another {user}, or its package does not fit this one.",
        packages=(str(user),),
        remedies=(Remedy(f"Adapt its signature, or install the {user} that it was written for."),),
    )


def _owner(name: str, error: Error) -> str | None:
    """Returns the package that a class of that name comes from, preferring one that is in the frames."""
    owners = [owner for owner, pattern in table("failures")["classes"].items() if re.fullmatch(pattern, name)]
    libraries = {frame.library for frame in error.frames}
    if name == "Trainer":  # every other project has one
        return next((owner for owner in ("lightning", "pytorch-lightning", *owners) if owner in libraries), None)
    return next(iter(owners), None)


def _are_one(user: str | None, owner: str) -> bool:
    return user in (owner, twin_of(owner) or owner)


def _between(finding_id: str, user: str | None, owner: str) -> Finding:
    finding = built_in(finding_id, user=user or "The run", provider=owner)
    advice = f"Install the {owner} that this code was written for, or adapt the code."
    if user:
        advice = f"Install the {owner} that this {user} was tested with, or a {user} that was made for this {owner}."
    return replace(finding, packages=tuple(filter(None, [user, owner])), remedies=(Remedy(advice),))
