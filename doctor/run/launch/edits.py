"""The files that a job's own commands write or remove before its launch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from ...knowledge.tables import table
from ...languages.shell.expand import fields
from ...languages.shell.state import State
from ...languages.shell.syntax import Command
from ...languages.shell.words import Word, known

_MAX_OUTPUTS = 100  # a job prepares its files first, and the later ones of a long sweep are its logs
_IN_PLACE = re.compile(r"-\w*i|--in-?place")


class Outputs:
    """Most commands may make anything. Of some it is known what they make or change."""

    def __init__(self) -> None:
        self.folders: dict[str | None, None] = {}
        self.files: dict[str, None] = {}

    def note(self, node: Command, words: Sequence[Word], state: State) -> None:
        redirected = filter(known, (text for token in node.outputs for text in fields(token.text, state)))
        for text in (*redirected, *(_edited_by(words) if words else ())):
            if os.path.normpath(text) != os.curdir and len(self.files) < _MAX_OUTPUTS:
                self.files[os.path.abspath(state.path(text))] = None
        if words and words[0].text == "mkdir":
            for text in (word.text for word in words[1:] if not word.text.startswith("-")):
                is_kept = known(text) and len(self.folders) < _MAX_OUTPUTS
                self.folders[os.path.abspath(state.path(text)) if is_kept else None] = None


def _edited_by(words: Sequence[Word]) -> Iterator[str]:
    """Yields paths as they are typed. Some may be no paths, such as the script of sed."""
    data, name = table("launchers"), words[0].basename
    operands = [word.text for word in words[1:] if not word.text.startswith("-")]
    if name in ("perl", "sed", "yq") and not any(_IN_PLACE.match(word.text) for word in words[1:]):
        return
    if name in data["edits_all"]:
        yield from filter(known, operands)
    if name in (*data["edits_last"], "mv") and operands and known(operands[-1]):
        yield operands[-1]
        sources = filter(known, operands[:-1])  # the last may be a folder, in which they then lie
        yield from (os.path.join(operands[-1], os.path.basename(source)) for source in sources)
