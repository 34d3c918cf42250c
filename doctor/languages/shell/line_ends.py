"""Finds Windows line ends in a shell script, which a shell takes as part of the line's last word."""

from __future__ import annotations

import re

from ...core import looks
from ...core.files import open_bytes
from ...core.model import Location
from ...core.model.run import ShellSlip

_COMMENT = re.compile(rb"""(?:[^'"]*\s)?#""")


def carriage_return(path: str, submitted: bool) -> ShellSlip | None:
    """The first one that matters. sbatch refuses a script that has any; to a shell, one in a comment is harmless."""
    if not looks.isfile(path):
        return None
    with open_bytes(path) as stream:
        lines = stream.read().split(b"\n")[:-1]
    ended = {number: line for number, line in enumerate(lines, 1) if line.endswith(b"\r")}
    if ended and submitted:
        return _slip(Location(path, min(ended)), fatal=True)
    commands = [number for number, line in ended.items() if not _COMMENT.match(line)]
    continued = [number for number in commands if ended[number].endswith(b"\\\r")]
    if commands:  # a stray one may as well stand in a here-document or in quotes
        fatal = bool(continued) or len(ended) == len(lines)
        return _slip(Location(path, (continued or commands)[0]), fatal)
    if ended.get(1, b"").startswith(b"#!"):  # `bash job.sh` still works
        return _slip(Location(path, 1), fatal=False)
    return None


def _slip(location: Location, fatal: bool) -> ShellSlip:
    return ShellSlip("shell-script-crlf", "a carriage return", location, fatal)
