"""A parser's refusal of a command line or a config, which most parsers print without a traceback."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...checks.built_in import built_in
from ...core.model import Finding, Remedy
from ...knowledge.libraries import listed
from . import messages
from .tracebacks import Error, LogLine, error_at

_REFUSALS = (
    # argparse and jsonargparse
    r"^(?:(?P<program>\S+(?: [\w-]+)?): )?error: (?:argument |unrecognized arguments|the following arguments are"
    r"|ambiguous option|one of the arguments|Validation failed|Parser key|Configuration check failed"
    r"|(?:Option|Key|Group|Subcommand) ['\"]|No action for|Problem in default config)",
    # click, typer and fire
    r"^(?:Error:|│) (?:No such (?:option|command)|Invalid value for|Missing (?:option|argument)|Got unexpected extra)",
    r"^ERROR: (?:Could not consume arg|The function received no value|Cannot find key)",
    # Hydra and OmegaConf
    r"^(?:hydra\.errors\.\w+: )?(?:Could not (?:override|append to config|delete from config)|Error merging override"
    r"|In '[^']+': Could not find|Cannot find primary config|Error parsing override|(?:mismatched|extraneous) input '"
    r"|no viable alternative at input|LexerNoViableAltException|missing EQUAL at|You must specify ')",
    r"^omegaconf\.errors\.(?:MissingMandatoryValue|ConfigAttributeError|ConfigKeyError|InterpolationKeyError)",
    # pydantic
    r"ValidationError: \d+ validation errors? for \w*Config",
    # HfArgumentParser, and what trl, LLaMA-Factory and ms-swift make of its leftovers
    r"(?P<listed>not used by the HfArgumentParser|Unknown arguments from config file|ValueError: remaining_argv): \[",
)
_REFUSAL = re.compile("|".join(_REFUSALS))
_LISTED_FLAG = re.compile(r"'(--[A-Za-z][^']*)'")
_LISTED_KEY = re.compile(r"'([a-z]\w*)'")
_UNKNOWN_KEY = re.compile(r"""(?:Option|Key) ['"](trainer\.\w+)['"] is not (?:accepted|expected)""")
_NAMES = (
    re.compile(r"full_key: ([\w.]+)"),
    re.compile(r"(?:arguments?|option|value for|arg):? '?(--?[A-Za-z][\w.-]*)"),
    re.compile(r"""(?:override|[Kk]ey|Option) ['"]([\w.]+)"""),
    re.compile(r"Could not find '(\w+)/"),
)
_OF_CONFIG = re.compile(r"omegaconf|ValidationError|config|Some keys")
_MAX_NAMES = 20


def find_refusals(lines: list[LogLine]) -> Iterator[Error]:
    for index, line in enumerate(lines):
        if _REFUSAL.search(line.text):
            error = error_at(lines, index)
            yield replace(error, message=error.message.lstrip("│ ").partition("│")[0])


def is_refusal(error: Error) -> bool:
    return bool(_REFUSAL.search(error.statement) or _REFUSAL.search(f"│ {error.statement}"))


def by_name(error: Error) -> list[Error]:
    """Splits a refusal into one for each name that it lists, since each may have a cause of its own."""
    found = _REFUSAL.search(error.statement)
    if found and found["listed"]:
        left = error.statement[found.end() :].partition("]")[0]
        names = _LISTED_FLAG.findall(left) or _LISTED_KEY.findall(left)
        return [
            replace(
                error, names=(name.partition("=")[0],), alias=f"not used by the HfArgumentParser: ['{_flag(name)}']"
            )
            for name in names[:_MAX_NAMES]
        ] or [error]
    if key := _UNKNOWN_KEY.search(error.words):
        return [replace(error, names=(key[1],), alias=f'No action for key "{key[1]}"')]
    names = next(filter(None, (pattern.findall(error.words) for pattern in _NAMES)), [])
    return [replace(error, names=tuple(names[:1]))]


def refusal_finding(error: Error) -> Finding:
    found = _REFUSAL.search(error.statement)
    # Whose options they are: the parser's own package comes last.
    libraries = [frame.library for frame in error.frames if frame.library in listed("stack")]
    owner = next((name for name in reversed(libraries) if name != "transformers"), None)
    parser = (found and found["program"]) or owner or "The run"
    finding = replace(built_in("refused-by-parser", parser=parser), packages=(owner,) if owner else ())
    if _OF_CONFIG.search(error.statement):
        finding = replace(finding, title=f"{parser} refuses its config")
    if not error.names or not messages.UNKNOWN_OPTION.search(error.words):
        said = " ".join(error.message.partition("\n\n")[0].split())
        return replace(finding, why=f"{finding.why} {said[:400]}")
    advice = (
        f"Correct or drop {error.names[0]}. If it comes from an example, use the example of the installed release:"
        " options are added and renamed between releases."
    )
    return replace(finding, why=f"It has no option {error.names[0]}.", remedies=(Remedy(advice),))


def _flag(name: str) -> str:
    return name if name.startswith("-") else f"--{name}"
