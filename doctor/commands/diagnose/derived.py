"""Causes that need no rule: a module, name, argument or package that some code misses in a library."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...checks.built_in import built_in
from ...checks.link import cures
from ...checks.link.walk import KEYWORD, PACKAGE, Break, Link
from ...checks.link.wording import link_id
from ...checks.requirements import admits
from ...core.model import Environment, Finding, Remedy
from ...core.needs import CALL, MODULE, NAME, REQUIRE, Need
from ...knowledge.history.library import History, history_of, newest
from ...knowledge.libraries import package_of, relevant
from ...knowledge.vocabulary import known_packages
from . import messages
from .failures import failures
from .frames import TracebackFrame, user_of
from .tracebacks import Error

_MODEL_TYPE = re.compile(r"has model type `([\w-]+)`|^KeyError: '([a-z]+\d\w*)'$")
_FIELD = re.compile(r"'(\w+(?:Arguments|Config))' object has no attribute '(\w+)'")
_WITH_OWN_PARSER = frozenset(["llamafactory", "ms-swift"])
_CONFIGS = {"TrainingArguments", "SFTConfig", "DPOConfig", "GRPOConfig"}
_DEMAND = re.compile(r"(?i)requir|install|upgrad|update|needs?\b|must be")
_SPECIFIED = re.compile(
    r"([A-Za-z][\w.-]*)`?(?: version)? ?((?:[<>=!~]=|[<>]) ?\d[\w.*]*(?: ?, ?[<>=!]=? ?\d[\w.*]*)*)"
)
_WANTED = re.compile(
    r"No package metadata was found for ([\w.-]+)"
    r"|^(?:Import|ModuleNotFound)Error: .*?pip install (?:-U |--upgrade )?['\"]?([A-Za-z][\w-]*)(?![\w+])"
)
_SYMBOL = re.compile(r"(\S+\.so[.\d]*): undefined symbol: (_Z\w*?(?:3c10|2at|5torch)\w*)")


def derived_cause(error: Error, environment: Environment) -> Finding | None:
    for item in _breaks(error, environment):
        if _is_met(item, environment):
            continue
        if finding := _finding(item if error.frames else _with_user(item, environment), error, environment):
            return finding
    if found := _SYMBOL.search(error.statement):
        package = TracebackFrame(found[1].replace("\\", "/")).library or ""
        package = package if package in relevant() else user_of(error.frames) or package
        if package and package != "torch":
            return replace(
                built_in("binary-missing-symbol", package=package, other="torch"), packages=(package, "torch")
            )
    return None


def unknown_model_type(error: Error, environment: Environment) -> Finding | None:
    """Each type is a subpackage of transformers, so the history knows the release that brought it."""
    history, package = history_of("transformers"), environment.packages.get("transformers")
    found = _MODEL_TYPE.search(error.statement)
    name = (found[1] or (found[2] if error.is_cut else "")) if found else ""
    lacking = history.facts("no-name", "transformers.models").get(name.replace("-", "_"), 0) if history else 0
    at = history.position(package) & lacking if history and package else 0
    if not history or not package or not at or lacking.bit_length() == len(history.versions):
        return None
    first = history.versions[lacking.bit_length()]
    fact = f"Models of type `{name}` came with transformers {first}."
    finding = failures()["model-newer-than-transformers"].worded(type=name)
    return replace(
        finding,
        why=f"{finding.why} {fact}",
        found=(fact,),
        remedies=(Remedy(install=(f"transformers>={first}",)),),
        packages=("transformers",),
    )


def _with_user(item: Break, environment: Environment) -> Break:
    """Without frames, the history may know the one installed library that needs what is missing."""
    others = (replace(item, user=name) for name in environment.packages if name != item.provider and history_of(name))
    needing = [
        other
        for other in (others if item.kind in (NAME, MODULE, KEYWORD) else ())
        if any(history.name == other.user for history, _, _ in cures.cures([other], environment, observed=True))
    ]
    return needing[0] if len(needing) == 1 else item


def _is_met(item: Break, environment: Environment) -> bool:
    """Whether the installed version meets what a message asks for, so that its fault must be another."""
    if item.kind != REQUIRE or item.provider not in environment.packages:
        return False
    specifier, package = item.target[len(item.provider) :], environment.packages[item.provider]
    return specifier.startswith(("<", ">", "=", "!")) and bool(package.version) and admits(specifier, package.version)


def _finding(item: Break, error: Error, environment: Environment) -> Finding | None:
    remedies = _remedies(item, environment)
    if not remedies and not _stands_alone(item, error):
        return None
    user = item.user or error.own_code
    finding_id = "link-missing-name" if _FIELD.search(error.statement) else link_id(item)
    finding = built_in(finding_id, user=user, provider=item.provider)
    if not remedies and not item.user:
        remedies = [Remedy(f"Install the {item.provider} that this code was written for, or adapt the code.")]
    packages = tuple(dict.fromkeys(filter(None, [item.user, item.provider])))
    if item.kind in (NAME, MODULE, KEYWORD):
        installed = environment.packages.get(item.provider)
        missing = f"the argument `{item.keyword}` of {item.target}" if item.keyword else item.target
        finding = replace(finding, why=f"{installed.label if installed else f'This {item.provider}'} lacks {missing}.")
    return replace(finding, packages=packages, remedies=tuple(remedies) or finding.remedies, subject=item.name)


def _remedies(item: Break, environment: Environment) -> list[Remedy]:
    ranges = cures.remedies([item], environment, observed=True)
    of_user = [remedy for remedy in ranges if item.user and re.split("[<>]", remedy.install[0])[0] == item.user]
    if item.kind in (REQUIRE, PACKAGE) and item.provider in known_packages():
        wanted = item.target if item.kind == REQUIRE else item.provider
        return ranges if item.kind == PACKAGE and ranges != of_user else [Remedy(install=(wanted,)), *of_user]
    history = history_of(item.provider)
    # The history may know only when the name's module came, and that module is there.
    if (
        history
        and item.kind in (NAME, MODULE)
        and item.target not in dict(history.lacking(item.target, item.kind == MODULE))
    ):
        return of_user
    return ranges


def _stands_alone(item: Break, error: Error) -> bool:
    """Whether the break is a cause though the history offers no release that ends it."""
    if item.user:
        is_installed = item.provider in known_packages() or "-packages" in error.statement
        return item.user != item.provider and (item.kind in (PACKAGE, REQUIRE) or is_installed)
    if item.kind == PACKAGE or item.provider not in relevant():
        return False
    # In the user's own code, a name that no release of a recorded module ever had is a slip of theirs.
    history, parent = history_of(item.provider), item.target.rpartition(".")[0]
    return not history or not history.facts("no-name", parent)


def _break(kind: str, target: str, error: Error, keyword: str = "") -> Break:
    name = re.split("[<>=!~]", target)[0]
    provider = str(canonicalize_name(name)) if kind == REQUIRE else package_of(target.partition(".")[0])
    user = user_of(error.frames, beyond=provider if kind in (KEYWORD, REQUIRE) else None)
    return Break(kind, target, user, provider, Link(Need(CALL if keyword else kind, target)), keyword)


def _breaks(error: Error, environment: Environment) -> Iterator[Break]:
    message = error.statement
    if name := messages.missing_name(message):
        item = _break(NAME, ".".join(name), error)
        if item.user != item.provider:
            yield item
    if missing := messages.MODULE.search(message):
        item = _break(MODULE if "." in missing[1] else PACKAGE, missing[1], error)
        if item.user != item.provider:
            yield item
    yield from (_break(REQUIRE, requirement, error) for requirement in _requirements(error))
    if call := messages.KEYWORD.search(message):
        # Before Python 3.10 the message does not name the class, so the calling lines must.
        named = [call[1]] if call[1] else re.findall(r"(\w+)\(", " ".join(frame.code for frame in error.frames[-4:]))
        function = f"{call[1]}.{call[2]}" if call[1] else call[2]
        yield from _refusing(call[3], set(named) if call[2] == "__init__" else {function}, error)
    if field := _FIELD.search(message):
        yield from _refusing(field[2], {field[1]}, error)
    if error.alias:
        yield from _refused_options(error.names[0].lstrip("-").replace("-", "_"), error, environment)


def _refused_options(key: str, error: Error, environment: Environment) -> Iterator[Break]:
    # Without frames, the parser may be that of any installed framework.
    parsers = {frame.library for frame in error.frames} or _WITH_OWN_PARSER & environment.packages.keys()
    if key.startswith("trainer."):
        yield from _refusing(key.rpartition(".")[2], {"Trainer"}, error)
    elif not relevant() & parsers - {"transformers", "trl"}:
        yield from _refusing(key, _CONFIGS, error)
    else:  # a framework has parsers that do not build on `TrainingArguments`, so only a removal is telling
        for item in _refusing(key, {"TrainingArguments"}, error):
            history = history_of(item.provider)
            if history and history.refusing(item.target, key).bit_length() == len(history.versions):
                yield item


def _requirements(error: Error) -> Iterator[str]:
    """Yields what a library's own message says must be installed."""
    message = error.statement
    for name, versions in _SPECIFIED.findall(message) if _DEMAND.search(message) else ():
        name = "torch" if name.lower() == "pytorch" else package_of(name)
        try:
            if name in known_packages() and not re.search(
                rf"found {re.escape(name)}=={re.escape(versions[2:])}", message
            ):
                yield f"{name}{Requirement(name + versions.rstrip('.')).specifier}"
        except InvalidRequirement:
            continue
    if wanted := _WANTED.search(error.words):
        yield wanted[1] or wanted[2]


def _refusing(keyword: str, names: set[str], error: Error) -> Iterator[Break]:
    """The first callee of one of those names that takes the keyword only in some releases, nearest library first."""
    involved = {frame.library for frame in error.frames}
    libraries = sorted(newest()["versions"], key=lambda name: (name not in involved, name != "pytorch-lightning"))
    for history in filter(None, map(history_of, libraries)):
        if callee := _callee(history, keyword, names) or (
            not names - {"super", "__init__"} and _passed_on(history, keyword, error)
        ):
            yield _break(KEYWORD, callee, error, keyword)
            return


def _callee(history: History, keyword: str, names: set[str]) -> str | None:
    known = (*history.subjects("no-keyword"), *history.subjects("base"))
    callees = [callee for callee in known if any(callee.endswith(f".{name}") for name in names)]
    if own := next((callee for callee in callees if history.refusing(callee, keyword)), None):
        return own
    bases = [
        (history_of(package_of(base.partition(".")[0])), base)
        for callee in callees
        for base in history.facts("base", callee)
    ]
    return next((base for other, base in bases if other and other.refusing(base, keyword)), None)


def _passed_on(history: History, keyword: str, error: Error) -> str | None:
    """Where the line says only `super().__init__(`, the history knows what that library calls with the keyword."""
    if not error.frames or error.frames[-1].library != history.name:
        return None
    needs = (need for entry in history.subjects("needs") for need, _ in history.needs(entry))
    return next((need.target for need in needs if keyword in need.keywords), None)
