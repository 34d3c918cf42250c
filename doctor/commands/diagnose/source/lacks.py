"""What an error says is missing, and the release in which that came or went."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ....checks.built_in import built_in
from ....core.model import Finding
from ....knowledge.libraries import package_of
from ....knowledge.tables import table
from .. import messages
from ..failures import failures
from ..frames import user_of
from ..tracebacks import Error
from .definitions import functions, lineages, owners_of
from .releases import Change, Releases, Source, Test

_DAYS = 730
_CHOICE_DAYS = 270  # any word turns up in a library sooner or later


class _Lack(NamedTuple):
    finding_id: str
    word: str
    what: str
    tests: list[tuple[str, Test]]  # by package: whether a release has it, or None if it has not even the place for it
    days: int = _DAYS


def lack(error: Error, releases: Releases) -> Finding | None:
    for item in _lacks(error, releases):
        asked = [(source, test) for name, test in item.tests for source in _lacking(releases.own(name), test)]
        if change := releases.nearest(asked, later=item.days, earlier=item.days):
            return _finding(item, change, error, releases)
    return None


def _lacking(own: list[Source], test: Test) -> list[Source]:
    return [source for source in own if test(source) is False][:1]


def _finding(item: _Lack, change: Change, error: Error, releases: Releases) -> Finding:
    provider = change.own.name
    if change.is_later:
        fact = f"{change.other} has {item.what}, and {change.edge.version} does not yet."
    else:
        fact = f"{change.other} has {item.what}, and {change.edge.version} no longer does."
        moved = change.own.search(item.word, rf"^(?:def|class) {item.word}\b") if item.word.isidentifier() else []
        fact += f" {change.own} has that name in {moved[0]}." if len(moved) == 1 else ""
    if item.finding_id in failures():
        finding = failures()[item.finding_id].worded(
            library=str(change.own), what=item.what, side="older" if change.is_later else "newer"
        )
        return replace(
            finding, packages=(provider,), found=(fact,), why=fact, remedies=(change.remedy(), *finding.remedies)
        )
    user = user_of(error.frames, beyond=provider) if error.frames else _only_user(error, provider, releases)
    finding = built_in(item.finding_id, user=user or error.own_code, provider=provider)
    packages = tuple(filter(None, [user, provider]))
    return replace(finding, packages=packages, found=(fact,), why=fact, remedies=(change.remedy(),), subject=item.word)


def _only_user(error: Error, provider: str, releases: Releases) -> str | None:
    """Without frames, the one other library that has the word is likely to be the one that asks for it."""
    word, use = messages.use_of(error.statement)
    if not messages.is_distinctive(word) or messages.CALL.search(error.statement):
        return None
    users = [source.name for source in releases.searched() if source.name != provider and source.search(word, use)]
    return users[0] if len(users) == 1 else None


def _lacks(error: Error, releases: Releases) -> Iterator[_Lack]:
    near = [frame.library for frame in reversed(error.frames)]
    # msgspec, which vLLM's settings build on, does not name the callee.
    message = error.statement.replace(
        "TypeError: Unexpected keyword", "TypeError: __init__() got an unexpected keyword"
    )
    if missing := messages.missing_name(message):
        module, name = missing
        tests: list[tuple[str, Test]] = [(package_of(module.partition(".")[0]), partial(_has_name, module, name))]
        yield _Lack("link-missing-name", name, f"`{name}` in {module}", tests)
    elif (found := messages.MODULE.search(message)) and "." in found[1]:
        tests = [(package_of(found[1].partition(".")[0]), partial(_has_module, found[1]))]
        yield _Lack("link-missing-module", found[1].rpartition(".")[2], f"the module {found[1]}", tests)
    elif found := messages.ATTRIBUTE.search(message):
        owners = owners_of(found["owner"], near, releases) or _likely_bases(found["owner"])
        tests = [(package, partial(_has_attribute, owner, found["name"])) for package, owner in owners]
        if owners and not any(test(source) for package, test in tests for source in releases.own(package)):
            yield _Lack("link-missing-name", found["name"], f"`{owners[0][1]}.{found['name']}`", tests)
    elif found := messages.CALL.search(message):
        yield _of_call(found, error, near, releases)
    elif error.names and messages.UNKNOWN_OPTION.search(error.words):
        key = re.sub(r"\W", "_", error.names[0].lstrip("-+").rpartition(".")[2])
        tests = [(name, partial(_declares, key)) for name in _parsers(near, releases)]
        yield _Lack("unknown-to-release", key, f"the option `{key}`", tests)
    elif value := messages.refused_value(message):
        tests = [(name, partial(_lists, value)) for name in filter(None, near[:1] or _parsers(near, releases))]
        yield _Lack("unknown-to-release", value, f"`{value}`", tests, _CHOICE_DAYS)


def _likely_bases(name: str) -> list[tuple[str, str]]:
    """A project names its own class after the one that it builds on."""
    found = (base for base, pattern in table("failures")["bases"].items() if re.fullmatch(pattern, name))
    return [(package, owner) for package, _, owner in (base.partition(".") for base in found)]


def _of_call(call: re.Match[str], error: Error, near: list[str | None], releases: Releases) -> _Lack:
    owner, function = call["owner"], call["function"]
    if not owner and function == "__init__" and error.frames:  # before Python 3.10, only the line names the class
        owner = next(iter(re.findall(r"\b([A-Z]\w+)\(", error.frames[-1].code)), None)
    if owner:
        places = owners_of(owner, near, releases)
    else:
        places = [(source.name, "") for source in releases.searched(*near) if functions(source, function)]
    tests: list[tuple[str, Test]] = [(package, partial(_takes, name, call)) for package, name in places]
    wish = f"takes `{call['keyword']}`" if call["keyword"] else "fits this call"
    callee = f"{owner or ''}.{function}".lstrip(".")
    return _Lack("link-unknown-argument", call["keyword"] or function, f"a `{callee}()` that {wish}", tests)


def _parsers(near: list[str | None], releases: Releases) -> list[str]:
    """Returns the framework whose options they are: the one in the frames, or else the outermost that is installed."""
    frameworks = table("failures")["frameworks"].split()
    installed = [name for name in frameworks if name in releases.environment.packages]
    return [name for name in frameworks if name in near][:1] if any(near) else installed[:1]


def _files_of(module: str) -> tuple[str, str]:
    return f"{module.replace('.', '/')}.py", f"{module.replace('.', '/')}/__init__.py"


def _has_module(module: str, source: Source) -> bool:
    return any(path.startswith((_files_of(module)[0], f"{module.replace('.', '/')}/")) for path in source.paths)


def _has_name(module: str, name: str, source: Source) -> bool:
    """It is defined, imported or listed there, or is a module of its own."""
    pattern = (
        rf"^ *(?:(?:def|class) {name}\b|{name} *(?:[:=,]|$)|(?:from \S+ )?import [^#\n]*\b{name}\b)|[\"']{name}[\"'],"
    )
    texts = map(source.text, _files_of(module))
    return any(re.search(pattern, text, re.MULTILINE) for text in texts) or _has_module(f"{module}.{name}", source)


def _has_attribute(owner: str, name: str, source: Source) -> bool | None:
    found = lineages(source, owner)
    return all(item.has(name) for item in found) if found else None


def _takes(owner: str, call: re.Match[str], source: Source) -> bool | None:
    name, keyword = call["function"], call["keyword"]
    found = lineages(source, owner) if owner else []
    if keyword and name == "__init__" and found and not any(item.methods(name) for item in found):  # a dataclass
        return all(keyword in item.declared() for item in found)
    callees = [method for item in found for method in item.methods(name)[:1]] if owner else functions(source, name)
    return all(_fits(callee.args, call) for callee in callees) if callees else None


def _fits(parameters: ast.arguments, call: re.Match[str]) -> bool:
    positional = [item.arg for item in (*parameters.posonlyargs, *parameters.args)]
    named = [item.arg for item in parameters.kwonlyargs]
    if call["keyword"]:
        return call["keyword"] in (*positional, *named) or bool(parameters.kwarg)
    if call["given"]:
        return len(positional) >= int(call["given"]) or bool(parameters.vararg)
    required = positional[: len(positional) - len(parameters.defaults)]
    required += [name for name, default in zip(named, parameters.kw_defaults) if not default]
    return call["required"] not in required


def _declares(key: str, source: Source) -> bool:
    """As a dataclass's field, a key of a YAML file, or a flag."""
    return bool(source.search(key, rf"^(?:    {key}: [^\n]*[^,\n]| *{key}:(?: [\w.${{}}]+)?)$|[\"']--{key}[\"']"))


def _lists(value: str, source: Source) -> bool:
    return bool(source.search(value, rf"[\"']{re.escape(value)}[\"']"))
