"""The files that a job's own commands write or remove before its launch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from ...knowledge.tables import table
from ...languages.shell.words import Word, known

_IN_PLACE = re.compile(r"-\w*i|--in-?place")


def edited_by(words: Sequence[Word]) -> Iterator[str]:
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
