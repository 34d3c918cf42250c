"""Walks through shell text as a shell would, running nothing, and gathers the launches in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...core.errors import InputError
from ...core.files import read_text
from ...core.model import Install, Launch, Location, Unchecked
from ...core.model.run import ShellSlip
from ...knowledge.tables import table
from ...languages.python.syntax import MAX_CODE
from ...languages.shell.builtins import DECLARATIONS, activate, assign, declare, read_whole, run_builtin
from ...languages.shell.conditions import holds, next_option
from ...languages.shell.expand import fields, here_document
from ...languages.shell.flow import MAX_STEPS, Flow
from ...languages.shell.lexer import ShellError
from ...languages.shell.line_ends import carriage_return
from ...languages.shell.state import State
from ...languages.shell.syntax import Command, commands, parse
from ...languages.shell.words import NAME, Word, bad_substitutions, known, shown
from .edits import Outputs
from .installs import installs_in
from .launchers import is_housekeeping, read_launch
from .make import recipes
from .options import Option, command_name, read_options
from .slurm import directives, schedule
from .wrappers import behind_unknown_wrapper, unwrap

MAX_LAUNCHES = 2000

_PREFIX = re.compile(rf"{NAME}(\[[^\]]*\])?\+?=")
_FLAG = re.compile(r"--[A-Za-z]|[+~]*\w+(\.\w+)+=|\+\+?\w+=")  # or one of Hydra's overrides
_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".sbatch", ".slurm")
_START_UP_FILES = (".bashrc", ".bash_profile", ".profile", ".zshrc", "bashrc", "profile", "conda.sh", "mamba.sh")
_UNFOLLOWED = "; pass the script that holds the launch line, or the line itself after `--`"


class Shell(Flow):
    def __init__(self) -> None:
        super().__init__()
        self.launches: list[Launch] = []
        self.other: Launch | None = None  # the last typed command that is not known to start a run
        self.follows_launch = False  # the last external command was one of `launches`
        self.installs: dict[Install, None] = {}
        self.outputs = Outputs()
        self.unfollowed: list[Unchecked] = []
        self.open: list[str] = []  # the files and functions that we are inside
        self.returns: list[State] = []
        self.carriage_returns: dict[ShellSlip, None] = {}

    def started(self) -> list[Launch]:
        return self.launches

    def results(self) -> list[Launch]:
        launches = self.launches or ([self.other] if self.other else [])
        missed = tuple(dict.fromkeys(self.unfollowed))
        ends = tuple(self.carriage_returns)
        return [replace(launch, unchecked=launch.unchecked + missed, slips=launch.slips + ends) for launch in launches]

    def spend(self, steps: int) -> None:
        super().spend(steps)
        if len(self.launches) > MAX_LAUNCHES:
            raise ShellError(f"starts more than the limit of {MAX_LAUNCHES:,} runs")

    def text(self, text: str, location: Location | None, state: State) -> None:
        where, line = (location.file, location.line or 1) if location else (None, 1)
        try:
            self.spend(len(text) // 10)
            self.walk(parse(text, line), where, state)
        except ShellError as error:
            place = Location(where, error.line) if where else "the launch command"
            raise InputError(f"{place}: cannot be read as shell text: {error}") from None

    def script(self, path: str, state: State, submitted: Sequence[Option] | None = None) -> None:
        """Read a file in a shell of its own. `submitted` holds sbatch's options, if sbatch starts it."""
        state.values["0"] = state.values["BASH_SOURCE"] = (_from_folder(path, state),)
        with self.inside(path), self.returning(state):
            text = read_text(path, MAX_CODE)
            self.note_line_ends(path, submitted is not None or bool(directives(text, None)))
            self.job(text, Location(path, 1), state, submitted)

    def note_line_ends(self, path: str, submitted: bool) -> None:
        if found := carriage_return(path, submitted):
            self.carriage_returns[found] = None

    def job(self, text: str, location: Location | None, state: State, submitted: Sequence[Option] | None) -> None:
        options = directives(text, location)
        if submitted is not None or (options and not state.scheduler):
            schedule("sbatch", [*options, *(submitted or ())], state)
        self.text(text, location, state)

    @contextmanager
    def inside(self, name: str) -> Iterator[None]:
        if name in self.open:
            raise InputError(f"{name}: starts itself")
        self.open.append(name)
        try:
            yield
        finally:
            self.open.pop()

    @contextmanager
    def returning(self, state: State) -> Iterator[None]:
        """A function or sourced file goes on from its end or from any `return` in it."""
        outer, self.returns = self.returns, []
        try:
            yield
            state.become([state, *self.returns])
        finally:
            self.returns = outer

    @contextmanager
    def following(self, word: Word, state: State | None = None) -> Iterator[None]:
        """What the user named must be readable. What a script names is only reported: on `state`, if sourced."""
        try:
            yield
        except InputError as error:
            if word.location is None or self.steps > MAX_STEPS or len(self.launches) > MAX_LAUNCHES:
                raise
            self.prepared = True
            if state:
                state.same_environment = False
                state.note(f"what {shown(word.text)[:80]} sets", word.location, f"{error}; set its variables first")
            else:
                what = f"{shown(word.text)[:80]} ({word.location})"
                self.unfollowed.append(Unchecked(what, f"{error}{_UNFOLLOWED}"))

    def command(self, node: Command, where: str | None, state: State) -> bool | None:
        raw = [Word(token.text, Location(where, token.line) if where else None) for token in node.words]
        self.spend(sum(1 + len(word.text) // 20 for word in raw))
        count = next((index for index, word in enumerate(raw) if not _PREFIX.match(word.text)), len(raw))
        if count < len(raw) and raw[count].text in DECLARATIONS:
            declare(raw[count:], state)
            return None
        if count < len(raw) and raw[count].text.startswith("(("):
            for name in re.findall(rf"({NAME}) *(?:[-+*/]?=(?!=)|\+\+|--)|(?:\+\+|--)({NAME})", raw[count].text):
                state.forget("".join(name), raw[count].location)
            return _counts_arguments(raw[count].text, state)
        words = []
        for word in raw[count:]:
            texts = fields(word.text, state)
            self.spend(sum(1 + len(text) // 20 for text in texts))
            words += [Word(text, word.location) for text in texts]
        target = self.fork(state) if count and words else state
        for word in raw[:count]:
            assign(word.text, word.location, target, export=bool(words))
            self.spend(sum(1 + len(text) // 20 for text in target.values.get(re.split(r"[+=]", word.text)[0], ())))
        self.outputs.note(node, words, state)
        if words and (status := _status([word.text for word in words], state)) is not None:
            return status
        stdin = _stdin(node, where, state) if words else None
        if stdin and not count and read_whole(words, stdin.text, state):
            return False  # it meets the end of its input
        if words and not self.internal(words, target):
            before = len(self.launches)
            self.start(words, self.fork(target), stdin)
            self.follows_launch = len(self.launches) > before
            state.ended = words[0].text == "exec" and len(words) > 1
        return None

    def internal(self, words: Sequence[Word], state: State) -> bool:
        """Run a function or a builtin. False for any other command."""
        name = words[0].text
        if name in self.functions:
            if f"{name}()" not in self.open:
                self.call(name, words[1:], state)
        elif name in ("source", ".") and len(words) > 1:
            self.source(words[1:], state)
        elif name == "return":
            self.returns.append(self.fork(state))
            state.ended = True
        elif name in ("break", "continue") and self.jumps is not None:
            self.jumps[name].append(self.fork(state))
            state.ended = True
        elif name == "eval":
            if not all(known(word.text) for word in words):
                state.same_environment = False
                # It may fill in any empty variable and, where it assigns to an unknown name, any other.
                assigns = any(not known(word.text.partition("=")[0]) and "=" in word.text for word in words)
                for variable in [key for key, value in state.values.items() if assigns or not any(value)]:
                    if variable.isidentifier() and variable not in state.exports:
                        state.forget(variable, words[0].location)
            with self.following(words[0]):
                self.text(" ".join(word.text for word in words[1:]), words[0].location, state)
        else:
            return run_builtin(words, state)
        return True

    def call(self, name: str, words: Sequence[Word], state: State) -> None:
        body, where = self.functions[name]
        before = self.fork(state)
        state.arguments = tuple(word.text for word in words)
        with self.inside(f"{name}()"), self.returning(state):
            self.walk(body, where, state)
        for node, _ in commands(body):
            self.spend(1)
            if node.words[0].text == "local":
                for token in node.words[1:]:
                    variable = token.text.partition("=")[0]
                    state.values.pop(variable, None)
                    state.values.update({variable: before.values[variable]} if variable in before.values else {})
        state.arguments = before.arguments

    def source(self, words: Sequence[Word], state: State) -> None:
        if words[0].basename == "activate":
            activate(words, state)
        elif words[0].basename in _START_UP_FILES:
            state.same_environment = False
        else:
            outer, arguments = state.values.get("BASH_SOURCE", ()), state.arguments
            state.arguments = tuple(word.text for word in words[1:]) or arguments
            with self.following(words[0], state):
                path = _path(words[0], state)
                with self.inside(path), self.returning(state):
                    text = read_text(path, MAX_CODE)
                    self.note_line_ends(path, submitted=False)
                    state.values["BASH_SOURCE"] = (_from_folder(path, state),)
                    self.text(text, Location(path, 1), state)
            state.values["BASH_SOURCE"] = outer
            state.arguments = arguments if words[1:] else state.arguments

    def start(self, typed: Sequence[Word], state: State, stdin: Word | None = None) -> None:
        """Follow an external command through its wrappers to what it starts."""
        words = list(typed)
        if words and _FLAG.match(words[0].text):
            self.note_stray_flag(words[0])
            return
        while words:
            self.spend(len(words) + len(self.installs))
            self.installs.update(dict.fromkeys(installs_in(words)))
            inner = unwrap(words, state)
            if inner is None and (self.subshell(words, state, stdin) or self.make(words, state)):
                return
            if inner is None:
                inner = behind_unknown_wrapper(words, state)
            result = read_launch(words, state) if inner is None else inner
            if isinstance(result, Launch):
                launch = replace(result, words=tuple(shown(word.text) for word in typed), location=typed[0].location)
                launch = replace(launch, prepared=self.prepared, conditional=self.conditions > 0)
                launch = replace(
                    launch, made_folders=tuple(self.outputs.folders), written_files=tuple(self.outputs.files)
                )
                self.prepared |= launch.program not in table("launchers")["make_no_code"]
                if not is_housekeeping(launch):
                    fatal = not launch.conditional
                    self.launches.append(
                        replace(launch, installs=tuple(self.installs), slips=_unexpandable(typed, fatal))
                    )
                elif launch.location is None:
                    self.other = launch
                elif launch.launcher is None and not shown(words[0].text).startswith(("$(", "`")):
                    what = f"the command {shown(words[0].text)} ({launch.location})"
                    self.unfollowed.append(Unchecked(what, f"its value is not known here{_UNFOLLOWED}"))
                return
            words = result

    def note_stray_flag(self, flag: Word) -> None:
        """A command that starts with a flag is the rest of the launch above it, cut off by a comment or a lost `\\`."""
        last, here = self.launches[-1] if self.launches else None, flag.location
        if last and last.location and here and last.location.file == here.file and self.follows_launch:
            slip = ShellSlip("shell-flags-cut-off", shown(flag.text).partition("=")[0], here, fatal=False)
            self.launches[-1] = replace(last, slips=(*last.slips, slip))

    def make(self, words: Sequence[Word], state: State) -> bool:
        """Reads the recipes that `make` would run, each line in a shell of its own. False for any other command."""
        if words[0].basename != "make":
            return False
        with self.following(words[0]):
            for line in recipes(words[1:], state):
                self.spend(len(line.text))
                self.text(line.text, line.location, state.child([]))
        return True

    def subshell(self, words: Sequence[Word], state: State, stdin: Word | None) -> bool:
        """Read what a shell or sbatch is given to run. False for any other command."""
        name = command_name(words[0])
        options: list[Option] = []
        if name in ("bash", "sbatch"):
            options, words = read_options(name, words[1:])
        elif not _is_shell_script(words[0], state):
            return False
        submitted = options if name == "sbatch" else None
        code = next((option.value for option in options if option.name == "wrap"), None)
        if words and any(option.name == "command" for option in options):
            code, words = words[0], words[2:]
        code = code or (None if words else stdin)
        if code:
            with self.following(code):
                self.job(code.text, code.location, state.child([word.text for word in words]), submitted)
        elif words:
            with self.following(words[0]):
                self.script(_path(words[0], state), state.child([word.text for word in words[1:]]), submitted)
        return True


def _unexpandable(words: Sequence[Word], fatal: bool) -> tuple[ShellSlip, ...]:
    found = ((text, word.location) for word in words for text in bad_substitutions(word.text))
    return tuple(ShellSlip("shell-bad-substitution", text, place, fatal) for text, place in found if place)


def _from_folder(path: str, state: State) -> str:
    return path if state.folder == "." else os.path.abspath(path)


def _path(word: Word, state: State) -> str:
    if not known(word.text):
        raise InputError(f"{shown(word.text)}: its value is not known here")
    return state.path(word.text)


def _is_shell_script(word: Word, state: State) -> bool:
    """By its suffix or, for a program given by a relative path, by its first line."""
    if word.text.endswith(_SCRIPT_SUFFIXES):
        return True
    if not known(word.text) or not word.text.startswith(".") or word.text.endswith(".py") or command_name(word):
        return False
    try:
        path = state.path(word.text)
        return os.path.isfile(path) and bool(re.match(r"#!.*\b(ba|z|da|k)?sh\b", read_text(path)))
    except InputError:
        return False


def _stdin(node: Command, where: str | None, state: State) -> Word | None:
    if node.stdin is None:
        return None
    return Word(here_document(node.stdin, state), Location(where, node.words[-1].line + 1) if where else None)


def _status(words: Sequence[str], state: State) -> bool | None:
    """Returns the outcome of a command that only tests, if it is known."""
    if words[0] in ("true", ":", "false"):
        return words[0] != "false"
    if words[0] == "getopts" and len(words) == 3:
        return next_option(words[1], words[2], state)
    return holds(words[1:] if words[0] == "test" else words[1:-1]) if words[0] in ("test", "[") else None


def _counts_arguments(text: str, state: State) -> bool | None:
    """Decides `(( $# ))` and `(( $# > 0 ))`."""
    count = state.lookup("#") if re.fullmatch(r'\(\( *"?\$#"? *(> *0 *)?\)\)', text) else None
    return holds([count[0], "-gt", "0"]) if count else None
