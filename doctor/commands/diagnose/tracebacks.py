"""The errors in a log's text, each with its frames: through colours, rank prefixes, progress bars and notebooks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...knowledge.tables import table
from .frames import TracebackFrame, read_frame

_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\u001b|\^\[|�)\[[0-9;?]{0,30}[A-Za-z]|\[(?:\d;)?\d\d?m")
# What launchers and loggers put before a line. The groups name the process, whose lines belong together.
_PREFIX = re.compile(
    r"(?:> ?)*(?:\d{4}-\d\d-\d\dT[\d:.]+Z |\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\]:? (?!\[[A-Z]))?"
    r"(\[rank\d+\]:|\[default\d+\]:|\[\d+,\d+\]<std\w+>:|"
    r"\(\w[\w.:#= -]{0,60} pid=\d+[^)]{0,40}\)|[\w.-]{0,40}\d: (?=[ A-Z\[]))? ?"
    r"(\[rank\d+\]:)? ?(?:(ERROR|E) [\d :.-]{8,30} \[?[\w./]+:\d+\] ?|E {3})?"
)
_RANK = re.compile(r"\[(?:rank|default|\d+,)(\d+)\]")
_EXCEPTION = re.compile(
    r"(?:^|(?<=[\s\]`*]))(?:[a-zA-Z_]\w{0,60}\.){0,8}(?:[A-Z]\w{0,60})?(?:Error|Exception|NotFound|Conflict|Fail):"
)
_AFTER_FRAMES = re.compile(r"(?:[a-z_]\w{0,60}\.){1,8}[A-Z]\w{0,60}: |(?:\w{1,60}Error|KeyboardInterrupt)$")
_BOLD_INIT = re.compile(r"\b([A-Z]\w{0,80})\.init\(\)(?= got| missing| takes)")  # Markdown takes the underscores
_OTHER_ERROR = re.compile(r"\b(?:[Ee]rror|ERROR|fatal)\b")
_CHAINED = ("During handling of", "The above exception")
_NEW_PART = re.compile(
    r"Traceback \(most|During handling of|The above exception|```|^#{2,} |\wWarning: "
    r"|^\[?(?:\d{4}-\d\d-\d\d |[IWE]\d{3,4} |INFO|WARN)|\d%\|"
)
REMARK = re.compile(r"INFO|WARN|Warning")
_PROGRAM = re.compile(r"cli|launch|script|example|recipe|main|train")  # a library's file that is run by itself
_MAX_LINE = 4000
_MESSAGE_LINES, _EARLIER_LINES, _MAX_FRAMES = 15, 300, 60


class LogLine(NamedTuple):
    number: int
    process: str  # its prefix
    text: str

    @property
    def rank(self) -> int | None:
        found = _RANK.findall(self.process)
        return int(found[-1][:9]) if found else None


@dataclass(frozen=True)
class Error:
    message: str  # the line that states it, then the lines that continue it
    frames: tuple[TracebackFrame, ...] = ()
    raised: bool = True  # an exception, a parser's refusal or a signal, and not only a line that says "error"
    number: int = 0  # of its line in the log
    process: str = ""
    rank: int | None = None
    chain: int = 0  # the line of the first exception of its chain
    caught: bool = False  # something printed it and may have gone on
    earlier: tuple[str, ...] = ()  # the lines that lead up to it
    alias: str = ""  # the same complaint in the words that the rules' symptoms use
    names: tuple[str, ...] = ()  # the flags or keys that a parser refuses
    test: str = ""  # the condition under which the library raises it, if its source was read

    @cached_property
    def statement(self) -> str:
        """The message's first line, with the next where the first only announces it."""
        first, *rest = [line.strip() for line in self.message.split("\n") if line.strip()] or [""]
        return f"{first} {rest[0]}" if rest and first.endswith(":") else first

    @property
    def is_cut(self) -> bool:
        """Whether the frame that raised it seems to have been left out, as people do when they quote a log."""
        if not self.frames:
            return True
        last, drivers = self.frames[-1], table("failures")["drivers"].split()
        calls_driver = any(f".{name}(" in last.code for name in drivers)
        return calls_driver or bool(last.library and last.function in drivers and last.code.endswith("("))

    @property
    def own_code(self) -> str:
        """What to call the failing code where it is no library's."""
        return "The model's own code" if "transformers_modules/" in self.text else "The run"

    @cached_property
    def words(self) -> str:
        """The message on one line."""
        return " ".join((self.alias or self.message).split())

    @cached_property
    def text(self) -> str:
        """What symptoms are looked for in."""
        return " ".join([*(f"{frame.file} in {frame.function} {frame.code}" for frame in self.frames), self.words])


def processes(text: str) -> list[list[LogLine]]:
    """Returns the lines of each process, without their prefixes."""
    lines: dict[str, list[LogLine]] = {}
    for number, line in enumerate(_COLOUR.sub("", text).split("\n")):
        prefix = _PREFIX.match(line)
        assert prefix
        name = "".join(filter(None, prefix.groups()))
        lines.setdefault(name, []).append(LogLine(number, name, line[prefix.end() : _MAX_LINE].rstrip()))
    return list(lines.values())


def error_at(lines: list[LogLine], index: int, start: int = 0) -> Error:
    """Returns the error that a line states from `start` on, with the lines that continue it."""
    line, message = lines[index], [lines[index].text[start:].strip()]
    for following in lines[index + 1 : index + 1 + _MESSAGE_LINES]:
        if _NEW_PART.search(following.text) or _EXCEPTION.match(following.text) or read_frame(following.text):
            break
        message.append(following.text)
    text = _BOLD_INIT.sub(r"\1.__init__()", "\n".join(message))
    return Error(text, number=line.number, process=line.process, rank=line.rank, chain=line.number)


def find_errors(by_process: list[list[LogLine]]) -> list[Error]:
    """Returns them in order of appearance, each once. Of chained exceptions the cause comes first."""
    errors: dict[str, Error] = {}
    for error in sorted((error for lines in by_process for error in _errors(lines)), key=lambda error: error.number):
        first = errors.setdefault(error.statement, error)
        frames = max(first.frames, error.frames, key=len)
        errors[error.statement] = replace(first, frames=frames, caught=first.caught and error.caught)
    return list(errors.values())


def _errors(lines: list[LogLine]) -> Iterator[Error]:
    frames: list[TracebackFrame] = []
    seen: set[str] = set()
    header, previous, chained = -1, None, False
    for index, (_, _, text) in enumerate(lines):
        if "Traceback (most" in text and not _EXCEPTION.search(text.partition("Traceback (most")[2]):
            frames, header = [], index
        elif text.lstrip().startswith(_CHAINED):
            chained = True
        elif frame := read_frame(text):
            frames.append(replace(frame, code=_code(lines, index)))
        elif frames and _is_source(text):
            continue
        elif found := _EXCEPTION.search(text) or (_AFTER_FRAMES.match(text) if frames else None):
            caught = _is_caught(lines, header, frames) if frames else bool(REMARK.search(text[: found.start()]))
            error = error_at(lines, index, found.start())
            previous = replace(
                error,
                frames=tuple(frames[-_MAX_FRAMES:]),
                chain=previous.chain if previous and chained else error.chain,
                caught=caught,
                earlier=()
                if text in seen
                else tuple(line.text for line in lines[max(0, index - _EARLIER_LINES) : index]),
            )
            yield previous
            seen.add(text)
            frames, header, chained = [], -1, False
        elif _OTHER_ERROR.search(text) and text not in seen:
            seen.add(text)
            yield replace(error_at(lines, index), frames=tuple(frames[-_MAX_FRAMES:]), raised=False)


def _is_caught(lines: list[LogLine], header: int, frames: list[TracebackFrame]) -> bool:
    """A traceback starts at the `try` that caught it, so one that ends a program does not start inside a library."""
    if header < 0:
        return False
    if header and "Exception ignored" in lines[header - 1].text:
        return True
    first = frames[0]
    is_whole = f'"{first.file}"' in lines[header + 1].text.replace("\\", "/")
    return is_whole and bool(first.module) and not _PROGRAM.search(first.module or "")


def _is_source(line: str) -> bool:
    """Whether it is a line of code that a traceback quotes, such as `except ImportError:`."""
    return bool(re.match(r"[ │❱]*(-*> *)?\d+ |[ │]*(except|raise)\b", line))


def _code(lines: list[LogLine], index: int) -> str:
    """Returns the statement that a frame was running: marked by an arrow in notebooks, or else on the next line."""
    following = []
    for _, _, text in lines[index + 1 : index + 12]:
        if _EXCEPTION.match(text) or read_frame(text):
            break
        if marked := re.match(r"(?:-+> *|[ │]*❱ *)(?:\[\d+\]\(\S*\)|\d*)[ │]*(.*)", text):
            return marked[1].strip(" │")
        following.append(text)
    return following[0].strip() if following else ""
