"""The `raise` behind a library's own message, and the test that leads to it."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from ..frames import TracebackFrame, culprit
from ..tracebacks import Error
from .releases import Releases, Source
from .statements import Statement, statement_at, statements

_PHRASE = re.compile(r"(?<!\S)(?:[A-Za-z]+,? ){2}[A-Za-z]+")
_MAX_PHRASES = 4
_MIN_TEXT = 24  # characters of the message that the statement must spell out


def with_raise(error: Error, releases: Releases) -> Error:
    """Adds the test to the frame that raises, and that frame to a message which was quoted without it."""
    frame = culprit(error.frames)
    if frame and frame.code.startswith(("raise ", "assert ")):
        located = (statement_at(source, frame.module or "", frame) for source in releases.own(frame.library))
        found = next(filter(None, located), None)
        return replace(error, test=found.test) if found else error
    if not error.raised or (frame and not frame.code) or re.match(r"(?:Attribute|Type|Name)Error", error.statement):
        return error
    said = error.words.partition(": ")[2]
    for source in releases.searched() if _PHRASE.search(said) else ():
        if found := _raising(said, source):
            last = TracebackFrame(f"site-packages/{found.path}", found.lines[0], found.function, found.code)
            return replace(error, frames=(*error.frames, last), test=found.test)
    return error


def _raising(said: str, source: Source) -> Statement | None:
    for phrase in _PHRASE.findall(said)[:_MAX_PHRASES]:
        for path in source.search(phrase, "")[:10]:
            for item in statements(source, path):
                if isinstance(item.node, (ast.Raise, ast.Assert)) and _spells(item.node, said):
                    return item
    return None


def _spells(node: ast.Raise | ast.Assert, said: str) -> bool:
    message = node.exc if isinstance(node, ast.Raise) else node.msg
    texts = (part.value for part in ast.walk(message or ast.Pass()) if isinstance(part, ast.Constant))
    pieces = [" ".join(text.split()) for text in texts if isinstance(text, str)]
    return sum(len(piece) for piece in pieces if piece[:60] in said) >= max(_MIN_TEXT, sum(map(len, pieces)) // 2)
