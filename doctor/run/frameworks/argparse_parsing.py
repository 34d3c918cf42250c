"""One parse of a command line. The real argparse says which words go to which declaration, or why it refuses them."""

from __future__ import annotations

import argparse
import difflib
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

from ...core.model import UNKNOWN, Setting, Symbol
from ...languages.python.interpreter import lineage, texts
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.errors import Raised
from ...languages.python.interpreter.native import MAX_LENGTH
from ...languages.python.interpreter.operators import contains
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import Instance, Items, Table, Value
from .argparse import declared, is_extended, is_parser, is_vague
from .interface import reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

_HOLE = "\0"  # a word of unknown value
_CONVERSION_ERRORS = (Symbol("builtins.ValueError"), Symbol("builtins.TypeError"), Symbol("argparse.ArgumentTypeError"))


class _Refused(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Refused(message)


class _Taken(argparse.Action):
    """Notes the words that it is given. `const` is the declaration."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.taken.append((self.const, option_string, values))


def _may_hide_flags(taken: list[Any], extras: list[str]) -> bool:
    """A word of unknown value that no option takes may hold any flags."""
    return _HOLE in extras or any(not option and _HOLE in (given or ()) for _, option, given in taken)


class Parsing:
    def __init__(self, it: Interpreter, words: Items, takes_all: bool) -> None:
        self.it, self.reading, self.takes_all = it, reading_of(it), takes_all
        self.flags = {flag.option: flag for flag in self.reading.line.flags}
        self.open = words.open  # there may be flags that cannot be seen
        shown, self.hidden = self.reading.without_hidden(words)
        # Some of the words behind a hidden flag may have been no values of it, so the positional ones are out of step.
        self.shifted = any(self.flags[option].values[1:] for option in self.hidden)
        self.open |= self.shifted
        self.words = [word if isinstance(word, str) else _HOLE for word in shown]
        self.extras: Value = UNKNOWN

    def values_of(self, parser: Instance) -> Table:
        values = Table()
        extras = self._parse(parser, self.words, values)
        self.extras = Items(open_=True) if values.open else Items(UNKNOWN if word == _HOLE else word for word in extras)
        if extras:
            self.it.inputs.not_among(extras[0].partition("=")[0], self._options(parser))
        if extras and self.takes_all and not values.open:
            self._refuse(f"unrecognized arguments: {' '.join(extras)}")
        return values

    def _options(self, parser: Instance) -> list[str]:
        return [option for action in declared(parser) for option in action.attributes["option_strings"]]

    def _refuse(self, message: str) -> Value:
        return self.it.fail("SystemExit", message, sure=True)

    def _parse(self, parser: Instance, words: list[str], values: Table) -> list[str]:
        extended, actions = is_extended(parser), declared(parser)
        vague = self.open or is_vague(parser)
        vague |= bool({"-h", "--help", "--version"}.intersection(words).difference(self._options(parser)))
        taken, extras, problem = self._split(parser, words, strictly=not vague and not extended)
        if problem:
            taken, extras, unusable = self._split(parser, words, strictly=False)
            vague |= _may_hide_flags(taken, extras)
            if not vague and not extended and not (self.hidden and "required" in problem):
                self._refuse(problem)
            vague |= bool(unusable)
        vague |= _may_hide_flags(taken, extras)
        vague |= any(action.attributes["nargs"] is UNKNOWN for action, _, _ in taken) and not all(
            action.attributes["option_strings"] for action in actions
        )
        self._defaults(parser, values, vague)
        for action, option, given in taken:
            if action.attributes["action"] == "parsers":
                extras += self._command(action, given, values)
            elif self.shifted and not option:
                continue
            elif option or given not in (None, []) or action.attributes["nargs"] == argparse.REMAINDER:
                self._store(action, option, given, values, checked=not vague and not extended)
        values.open |= vague or extended
        if extended:
            for flag in (self.flags[word.partition("=")[0]] for word in extras if word.partition("=")[0] in self.flags):
                values[flag.name], values.stated[flag.name] = (
                    flag.guess().value if len(flag.values) < 2 else UNKNOWN,
                    flag.guess(),
                )
        return extras

    def _split(self, parser: Instance, words: list[str], strictly: bool) -> tuple[list[Any], list[str], str | None]:
        """Returns each declaration with its option and words, the words left over, and argparse's complaint."""
        prefixes = parser.attributes["allow_abbrev"] is not False and not is_extended(parser)
        real = _Parser("run", add_help=False, allow_abbrev=prefixes, conflict_handler="resolve")
        groups: dict[Instance, Any] = {}
        found = argparse.Namespace(taken=[])
        try:
            for action in declared(parser):
                self.it.spend(5)
                group = action.attributes["group"] if strictly else None
                if group and group not in groups:
                    groups[group] = real.add_mutually_exclusive_group(required=group.attributes["required"] is True)
                self._declare(groups[group] if group else real, action, strictly)
            extras = real.parse_known_args(words, found)[1]
        except _Refused as refused:
            return found.taken, [], str(refused)
        except (argparse.ArgumentError, TypeError, ValueError):  # declarations that were read wrongly
            self.open = True
            return [], [_HOLE], None
        return found.taken, extras, None

    def _declare(self, real: Any, action: Instance, strictly: bool) -> None:
        known = action.attributes
        nargs, options = known["nargs"], known["option_strings"]
        if isinstance(nargs, int) and nargs > MAX_LENGTH:  # argparse would build a pattern of that length
            raise ValueError(nargs)
        required = strictly and known["sure"] is True and known["required"] is True and not self._is_supplied(action)
        keywords = {
            "action": _Taken,
            "const": action,
            "nargs": nargs if isinstance(nargs, (str, int, type(None))) else "*",
        }
        if options:
            real.add_argument(*options, dest="_", required=required, **keywords)
            return
        added = real.add_argument(known["dest"] if known["dest"] != argparse.SUPPRESS else "command", **keywords)
        if known["action"] == "parsers" or not strictly or known["sure"] is not True:
            added.required = required

    def _is_supplied(self, action: Instance) -> bool:
        """Whether the launcher may pass it."""
        passes = self.reading.launch.launcher in ("torch.distributed.launch", "deepspeed", None)
        return passes and action.attributes["dest"] == "local_rank"

    def _defaults(self, parser: Instance, values: Table, vague: bool) -> None:
        options = [option for action in declared(parser) for option in action.attributes["option_strings"]]
        # A refused flag may be meant for a similar option, whose default then says nothing.
        refused = [name for name in self.hidden if not any(option.startswith(name) for option in options)]
        likeness = 0.6 if self.takes_all else 0.75  # it may as well be for another parser
        meant = {option for name in refused for option in difflib.get_close_matches(name, options, cutoff=likeness)}
        for action in declared(parser):
            known = action.attributes
            dest, default = known["dest"], known["default"]
            hidden = any(option.startswith(name) for name in self.hidden for option in known["option_strings"])
            hidden |= dest not in values and not meant.isdisjoint(known["option_strings"])
            if hidden or vague or self._is_supplied(action) or known["sure"] is not True or type(default) is Symbol:
                values[dest] = UNKNOWN
                if known["sure"] is not True:
                    values.doubtful.add(dest)
            elif dest not in values and argparse.SUPPRESS not in (dest, default):
                values[dest] = self._converted(action, default, checked=False) if isinstance(default, str) else default
                if default is None and known["nargs"] == "*" and not known["option_strings"]:
                    values[dest] = Items()
        defaults = parser.attributes["_defaults"]
        values.open |= type(defaults) is not Table or defaults.open
        for name, value in defaults.items() if type(defaults) is Table else {}.items():
            values.setdefault(name, value)

    def _command(self, action: Instance, words: Sequence[str], values: Table) -> list[str]:
        name, choices = words[0], action.attributes["choices"]
        chosen = choices.get(name) if type(choices) is Table else None
        if not is_parser(chosen):
            if name != _HOLE and not action.escaped and contains(self.it, choices, name) is False:
                self._refuse(f"invalid choice: {name!r} (choose from {', '.join(map(repr, choices))})")
            self.it.heap.forget(values)
            return []
        assert chosen
        values[action.attributes["dest"]] = name
        values.pop(argparse.SUPPRESS, None)
        inner = Table()
        extras = self._parse(chosen, list(words[1:]), inner)
        values.update(inner)
        values.stated.update(inner.stated)
        values.open |= inner.open
        return extras

    def _store(self, action: Instance, option: str | None, given: Any, values: Table, checked: bool) -> None:
        known = action.attributes
        dest, kind = known["dest"], known["action"]
        if isinstance(given, list):
            raw = known["nargs"] == argparse.REMAINDER
            value: Value = Items(self._converted(action, word, checked and not raw) for word in given)
            value.open = _HOLE in given
        elif given is action and not isinstance(known["const"], str):
            value = known["const"]
        else:
            value = self._converted(
                action, known["const"] if given is action else given, checked and given is not action
            )
        constants = {"store_true": True, "store_false": False, "store_const": known["const"]}
        if kind == "either":
            value = not str(option).startswith("--no-")
        elif isinstance(kind, str) and kind in constants:
            value = constants[kind]
        elif kind == "append":
            earlier = iterate(self.it, () if values.get(dest) is None else values[dest])
            value = Items([*earlier, value], earlier.open)
        elif kind is action:  # its class has a `__call__` of its own
            self.it.apply(action, UNKNOWN, Instance(kind="argparse.Namespace", attributes=values), value, option)
            value = values.get(dest, UNKNOWN)
        elif kind != "store" or known["nargs"] is UNKNOWN:
            value = UNKNOWN
            values.open |= not isinstance(kind, str)  # an action's own code may set anything
        values[dest] = value
        flag = next((flag for name, flag in self.flags.items() if option and option.startswith(name)), None)
        if flag := self.flags.get(option or "", flag):
            self.reading.claimed.add(flag.option)
            count = len(given) if isinstance(given, list) else int(isinstance(given, str))
            own = flag.words[: count + ("=" not in flag.words[0])]  # positional words may follow
            values.stated[dest] = replace(flag, words=own or flag.words).setting(freeze(value))
        elif option and self.reading.entering:
            words = [given] if isinstance(given, str) else given if isinstance(given, list) else []
            values.stated[dest] = Setting(freeze(value), shlex.join([option, *words]), self.it.place)

    def _converted(self, action: Instance, word: str, checked: bool) -> Value:
        """Applies the declaration's type and choices."""
        it, known = self.it, action.attributes
        if word == _HOLE:
            return UNKNOWN
        name = "/".join(known["option_strings"]) or known["dest"]
        failure: Raised | None = None
        outer, it.catching = (it.catching, it.heap.risk), True
        try:
            value = word if known["type"] is None else it.apply(known["type"], word)
        except Raised as error:
            value, failure = UNKNOWN, error
        finally:
            it.catching, it.heap.risk = outer
        if checked and failure and lineage.is_instance(failure.value, _CONVERSION_ERRORS):
            own = (
                texts.text(it, failure.value) if lineage.is_instance(failure.value, _CONVERSION_ERRORS[2]) else UNKNOWN
            )
            kind = getattr(known["type"], "name", "").rpartition(".")[2]
            return self._refuse(f"argument {name}: {f'invalid {kind} value: {word!r}' if own is UNKNOWN else own}")
        if checked and known["choices"] is not None and contains(it, known["choices"], value) is False:
            choices = ", ".join(repr(freeze(choice)) for choice in iterate(it, known["choices"]))
            return self._refuse(f"argument {name}: invalid choice: {word!r} (choose from {choices})")
        return value
