"""A checkup for the terminal."""

from __future__ import annotations

import os

from ...core.model import SEVERITIES, Checkup, Environment, Finding, Remedy, Unchecked
from ...core.model.machine import describe
from ...knowledge.tables import table
from .fold import folded
from .install_commands import commands
from .lines import Line, Span, count, joined, labelled, plain, printable, wrapped

MARKS = {"error": ("✗", "bold red"), "warning": ("!", "bold yellow"), "note": ("·", "bold blue")}

_UNWRAPPED = 10**6  # a width


def render(checkup: Checkup, width: int) -> list[Line]:
    lines = header(checkup.environment, width)
    for finding in folded(checkup.findings):
        lines += [[], *finding_lines(finding, checkup.environment, width)]
    rest = [line for finding in checkup.ignored for line in _ignored_lines(finding, checkup, width)]
    rest += [line for item in checkup.unchecked for line in unchecked_lines(item, width)]
    lines += [[], *rest] if rest else []
    if checkup.findings or rest:
        lines.append([])
    return [*lines, *joined(summary(checkup), width)]


def diagnosis(checkup: Checkup, last_error: str | None, width: int) -> list[Line]:
    lines = header(checkup.environment, width) if checkup.environment.origin else []
    for finding in checkup.findings:
        if lines:
            lines.append([])
        lines += finding_lines(finding, checkup.environment, width)
    if checkup.findings:
        causes = count(len(checkup.findings), "likely cause")
        parts = [(f"{causes}, likeliest first" if checkup.findings[1:] else causes, "bold")]
        if not checkup.environment.origin:
            parts.append(("--python or --from narrows the answer", "dim"))
        return [*lines, [], *joined(parts, width)]
    verdict = (
        f"no known cause for: {last_error[:300]}" if last_error else "no known cause: no error was found in this text"
    )
    return [*lines, *([(part, "bold")] for part in wrapped(verdict, width))]


def message(finding: Finding, environment: Environment) -> str:
    """One finding as plain text, for a format whose reader does the wrapping and shows the id and severity itself."""
    return plain([[(finding.title, "")], *finding_lines(finding, environment, _UNWRAPPED)[1:]]).rstrip()


def remarks(checkup: Checkup) -> list[str]:
    """What was ignored and what was not checked, one plain line each."""
    lines = [f"ignored {finding.id}: {checkup.reason(finding)}" for finding in checkup.ignored]
    return [printable(line) for line in (*lines, *(f"unchecked {_gap(item)}" for item in checkup.gaps))]


def overview(checkup: Checkup) -> str:
    """All but the findings, as plain text."""
    top = plain(header(checkup.environment, _UNWRAPPED)).rstrip()
    return "\n".join([top, *remarks(checkup), one_line(summary(checkup))])


def one_line(parts: list[Span]) -> str:
    return printable(" · ".join(words for words, _ in parts))


def short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if len(home) > 1 and path.startswith(home + os.sep) else path


def header(environment: Environment, width: int) -> list[Line]:
    origin = short_path(environment.origin) if environment.interpreter else f"from {environment.origin}"
    parts = [f"Python {environment.python} ({origin})" if environment.python else origin]
    packages = [environment.packages.get(name) for name in table("libraries")["headline"]]
    parts += [
        f"{package.name} {package.version or package.allowed or '(version unknown)'}" for package in packages if package
    ]
    machine = environment.machine
    hardware = [] if machine.accelerators is None else [describe(machine.accelerators) or "no accelerator"]
    hardware += [f"driver {machine.driver}"] if machine.driver else []
    return joined([("envdoctor", "bold"), *((part, "") for part in (*parts, ", ".join(hardware)) if part)], width)


def heading(severity: str, title: str, name: str, width: int) -> list[Line]:
    """The id stands at the right of the title, or under it when both do not fit."""
    mark, style = MARKS[severity]
    label = f"{mark} {severity}".ljust(8) + " "
    first, *rest = wrapped(title, width - len(label))
    gap = width - len(label) - len(title) - len(name)
    if gap >= 2:
        return [[(label, style), (title, "bold"), (" " * min(gap, 5), ""), (name, "dim")]]
    more: list[Line] = [[(" " * len(label), ""), (part, "bold")] for part in rest]
    return [[(label, style), (first, "bold")], *more, *labelled("id", name, width, "dim")]


def finding_lines(finding: Finding, environment: Environment, width: int) -> list[Line]:
    lines = heading(finding.severity, finding.title, finding.id, width)
    lines += labelled("found", "; ".join(finding.found), width) if finding.found else []
    lines += labelled("via", " → ".join(finding.via), width) if finding.via else []
    lines += labelled("if", finding.risk, width) if finding.risk else []
    lines += labelled("why", finding.why, width) if finding.why else []
    for index, remedy in enumerate(finding.remedies):
        lines += remedy_lines("or" if index else "fix", remedy, environment, width)
    return lines + [line for source in finding.sources[:1] for line in labelled("see", source, width, "underline")]


def remedy_lines(label: str, remedy: Remedy, environment: Environment, width: int) -> list[Line]:
    """A command is never wrapped, so that it can be copied."""
    lines: list[Line] = []
    for command in commands(remedy, environment):
        lines += labelled("" if lines else label, command, width, "green", wrap=False)
    return lines + (labelled("" if lines else label, remedy.text, width) if remedy.text else [])


def unchecked_lines(item: Unchecked, width: int) -> list[Line]:
    return _remark(("? unchecked ", "bold magenta"), _gap(item), width)


def _ignored_lines(finding: Finding, checkup: Checkup, width: int) -> list[Line]:
    return _remark(("- ignored   ", "dim"), f"{finding.id}: {checkup.reason(finding)}", width)


def _gap(item: Unchecked) -> str:
    return item.why if item.why.startswith(f"{item.what}:") else f"{item.what}: {item.why}"


def _remark(label: Span, text: str, width: int) -> list[Line]:
    first, *rest = wrapped(text, width - len(label[0]))
    return [[label, (first, "")], *([(" " * len(label[0]) + part, "")] for part in rest)]


def summary(checkup: Checkup) -> list[Span]:
    counts = {severity: sum(finding.severity == severity for finding in checkup.findings) for severity in SEVERITIES}
    parts = [(count(number, severity), MARKS[severity][1]) for severity, number in counts.items() if number]
    if not parts and not checkup.examined:
        parts = [("nothing was examined", "bold")]
    elif not parts and checkup.ignored:
        parts = [("nothing else found", "bold")]
    elif not parts:
        parts = [
            ("nothing found in what was checked", "bold") if checkup.unchecked else ("✓ no problems", "bold green")
        ]
    if checkup.ignored:
        parts.append((f"{len(checkup.ignored)} ignored", ""))
    parts.append((_what_was_read(checkup), ""))
    if checkup.ranks:
        parts.append((f"tried {checkup.ranks} ranks together", ""))
    if checkup.undecided:
        parts.append((f"{checkup.undecided.what} undecided: {checkup.undecided.why}", "dim"))
    if checkup.settings:
        parts.append((f"settings from {checkup.settings}", "dim"))
    return parts


def _what_was_read(checkup: Checkup) -> str:
    parts = [count(len(checkup.environment.packages), "package"), *_named_or_counted(checkup.scripts, "script")]
    if checkup.modules:
        parts.append(count(checkup.modules, "local module"))
    parts += _named_or_counted(checkup.configs, "config")
    if checkup.launch_given:
        parts.append("the launch")
    if not checkup.run_given:
        parts.append("no run")
    return f"read {', '.join(parts)}"


def _named_or_counted(files: tuple[str, ...], noun: str) -> list[str]:
    """Few names are given, so that it stays one line."""
    names = [os.path.basename(file) for file in files]
    return names if len(", ".join(names)) <= 24 else [count(len(names), noun)]
