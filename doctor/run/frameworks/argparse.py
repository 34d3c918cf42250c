"""argparse: notes what a parser declares, and has the real argparse split the command line by that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.model import UNKNOWN, Call, Setting, Symbol
from ...core.model.shown import spell
from ...languages.python.interpreter import lineage
from ...languages.python.interpreter.containers import iterate, update
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import MISSING, Arguments, Class, Instance, Items, Table, Value
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

PARSER, GROUP, SUBPARSERS = "argparse.ArgumentParser", "argparse._ArgumentGroup", "argparse._SubParsersAction"
_NOTHING_TAKEN = {"store_true": False, "store_false": True, "store_const": None, "append_const": None, "count": None}
_CLASSES = {"store": "_StoreAction", "store_true": "_StoreTrueAction", "store_const": "_StoreConstAction"}
_CONSTANTS = {"SUPPRESS": "==SUPPRESS==", "REMAINDER": "...", "OPTIONAL": "?", "ZERO_OR_MORE": "*", "ONE_OR_MORE": "+"}


def _extends(it: Interpreter, name: str, given: Arguments) -> Value:
    """A library that is handed a parser adds options of its own."""
    parser = next((value for value in given.values() if is_parser(value)), None)
    if parser is None or (it.libraries and name.rpartition(".")[2] in ("print_help", "format_help")):
        return NotImplemented
    parser.escaped = True
    return (
        parser if name.rpartition(".")[2].startswith("add_") and name.rpartition(".")[2] != "add_" else NotImplemented
    )


FRAMEWORK = Framework(
    constants=lambda _reading: {f"argparse.{name}": value for name, value in _CONSTANTS.items()},
    on_unread_call=_extends,
)
MODELS = FRAMEWORK.models


def is_parser(value: Value) -> bool:
    return type(value) is Instance and type(value.attributes.get("_declared")) is list


def declared(parser: Instance) -> list[Instance]:
    """Returns its declarations. They are kept out of the heap, so that one in an undecided branch is not lost."""
    found: list[Instance] = parser.attributes["_declared"]
    return found


def is_vague(parser: Instance) -> bool:
    """Whether it may set attributes, or read the command line, in a way that was not seen."""
    return bool(parser.attributes["_unseen"])


def is_extended(parser: Instance) -> bool:
    """Whether it may have options that were not seen."""
    return any(item.escaped for item in (parser, *parser.attributes["_related"]))


@MODELS.add(PARSER)
def make(it: Interpreter, given: Arguments, kind: str = PARSER) -> Instance:
    parser = Instance(kind=kind)
    initialise(it, given.after(parser))
    return parser


@MODELS.add(f"{PARSER}.__init__")
def initialise(it: Interpreter, given: Arguments) -> None:
    parser, options = given.args[0], given.keywords
    unusual = {"fromfile_prefix_chars", "prefix_chars", "argument_default", "exit_on_error"} & options.keys()
    parser.attributes.update(_declared=[], _related=[], _actions=Items(), _action_groups=Items(), _defaults=Table())
    parser.attributes.update(
        _unseen=[True] if given.open or unusual or len(given.args) > 5 else [],
        allow_abbrev=options.get("allow_abbrev", True),
        conflict_handler=options.get("conflict_handler", "error"),
    )
    parents = iterate(it, options.get("parents", ()))
    for parent in parents:
        if is_parser(parent):
            for action in declared(parent):
                _declare(parser, action)
            update(it, parser.attributes["_defaults"], parent.attributes["_defaults"])
            parser.attributes["_unseen"] += parent.attributes["_unseen"]
        parser.escaped |= not is_parser(parent) or is_extended(parent)
    parser.escaped |= parents.open


def _declare(parser: Instance, action: Instance) -> Instance:
    """Under `conflict_handler="resolve"` it takes the place of one with the same options."""
    if parser.attributes.get("conflict_handler") == "resolve" and action.attributes.get("sure") is True:
        options = set(action.attributes["option_strings"])
        replaced = [old for old in declared(parser) if set(old.attributes["option_strings"] or [None]) <= options]
        declared(parser)[:] = [old for old in declared(parser) if old not in replaced]
    declared(parser).append(action)
    if type(parser.attributes["_actions"]) is Items:
        parser.attributes["_actions"].append(action)
    return action


@MODELS.add(f"{PARSER}.add_argument_group", f"{GROUP}.add_argument_group")
def _group(_it: Interpreter, given: Arguments) -> Value:
    parser = given.args[0]
    if not is_parser(parser):
        return UNKNOWN
    group = Instance(kind=GROUP, attributes=parser.attributes.duplicate())
    parser.attributes["_related"].append(group)
    return group


@MODELS.add(f"{GROUP}.__init__")
def _derived_group(_it: Interpreter, given: Arguments) -> None:
    group, parser = given.args[0], given.get(1, "container")
    if is_parser(parser):
        group.attributes.update(parser.attributes)
        parser.attributes["_related"].append(group)


@MODELS.add(f"{PARSER}.add_mutually_exclusive_group", f"{GROUP}.add_mutually_exclusive_group")
def _exclusive_group(it: Interpreter, given: Arguments) -> Value:
    group = _group(it, given)
    if group is not UNKNOWN:
        group.attributes["required"] = given.keywords.get("required") is True and it.certain
    return group


@MODELS.add(f"{PARSER}.add_argument", f"{GROUP}.add_argument")
def _add_argument(it: Interpreter, given: Arguments) -> Value:
    parser, names, keywords = given.args[0], given.args[1:], given.keywords
    if not is_parser(parser):
        return UNKNOWN
    it.inputs.excuse((it.place, "add_argument"), but="default")  # the command line is to blame, not what it must obey
    if not names or given.more_args or not all(isinstance(name, str) and name for name in names):
        parser.escaped = True
        return UNKNOWN
    options = tuple(names) if names[0].startswith("-") else ()
    long = next((name for name in names if name.startswith("--")), names[0])
    dest = (
        keywords.get("dest") or long.lstrip("-").replace("-", "_")
        if keywords.get("dest") is not UNKNOWN and options
        else names[0]
        if not options
        else UNKNOWN
    )
    if not isinstance(dest, str):
        parser.attributes["_unseen"].append(True)
        return UNKNOWN
    defaults, keywords = parser.attributes["_defaults"], keywords.duplicate()
    if "default" not in keywords and type(defaults) is Table and dest in defaults:
        keywords["default"] = defaults[dest]
    kind = keywords.get("action")
    if type(kind) is Class:
        del keywords["action"]
        keywords.update(option_strings=Items(options), dest=dest)
        action = it.call(kind, Arguments([], keywords))
    else:
        attributes = _attributes(keywords, options, dest)
        name = _CLASSES.get(attributes["action"], "Action") if isinstance(attributes["action"], str) else "Action"
        action = Instance(kind=f"argparse.{name}", attributes=attributes)
    if keywords.open and type(action) is Instance:
        action.attributes["required"] = UNKNOWN
    own = lineage.find(parser.cls.classes, "_add_action")[0] if parser.cls else MISSING
    return _add_action(it, Arguments([parser, action])) if own is MISSING else it.apply(own, parser, action)


@MODELS.add(f"{PARSER}._add_action", f"{GROUP}._add_action")
def _add_action(it: Interpreter, given: Arguments) -> Value:
    parser, action = given.args[0], given.get(1)
    known = action.attributes if type(action) is Instance else Table()
    options = iterate(it, known.get("option_strings", UNKNOWN))
    if options.open or not all(isinstance(name, str) for name in (*options, known.get("dest"))):
        parser.escaped = True
        return UNKNOWN
    known.setdefault("action", action)
    known.update(
        option_strings=tuple(options), sure=it.decided, group=parser if "required" in parser.attributes else None
    )
    return _declare(parser, action)


def _attributes(keywords: Table, options: tuple[str, ...], dest: str) -> dict[str, Value]:
    def given(name: str, default: Value = None) -> Value:
        return keywords.get(name, UNKNOWN if keywords.open else default)

    kind = given("action", "store")
    kind = "store" if kind is None else kind
    if kind == Symbol("argparse.BooleanOptionalAction"):
        kind, options = "either", (*options, *(f"--no-{name[2:]}" for name in options if name.startswith("--")))
    bare = isinstance(kind, str) and kind in (*_NOTHING_TAKEN, "either", "help", "version")
    return {
        **{name: given(name) for name in ("const", "type", "choices")},
        "option_strings": options,
        "dest": dest,
        "action": kind,
        "nargs": 0 if bare else given("nargs") if isinstance(kind, (str, Class)) else UNKNOWN,
        "default": given("default", _NOTHING_TAKEN.get(kind) if isinstance(kind, str) else UNKNOWN),
        "required": given("required", False),
        "help": None,
    }


@MODELS.add("argparse.Action.__init__")
def _action(_it: Interpreter, given: Arguments) -> None:
    names = ("option_strings", "dest", "nargs", "const", "default", "type", "choices", "required")
    given.args[0].attributes.update({name: given.get(index, name, None) for index, name in enumerate(names, 1)})


@MODELS.add(f"{PARSER}.set_defaults", f"{GROUP}.set_defaults")
def _set_defaults(it: Interpreter, given: Arguments) -> None:
    parser = given.args[0]
    if is_parser(parser) and type(parser.attributes["_defaults"]) is Table:
        update(it, parser.attributes["_defaults"], given.keywords)
        for action in declared(parser):
            dest = action.attributes["dest"]
            if given.open or dest in given.keywords:
                it.heap.store(action.attributes, "default", given.keywords.get(dest, UNKNOWN))


@MODELS.add(f"{PARSER}.add_subparsers")
def _add_subparsers(it: Interpreter, given: Arguments) -> Value:
    parser, keywords = given.args[0], given.keywords
    if not is_parser(parser):
        return UNKNOWN
    attributes = _attributes(Table(), (), keywords.get("dest", _CONSTANTS["SUPPRESS"]))
    attributes.update(action="parsers", nargs="A...", choices=Table(), required=keywords.get("required", False))
    attributes.update(sure=it.decided, group=None, parser_class=keywords.get("parser_class", parser.cls))
    if not isinstance(attributes["dest"], str):
        parser.attributes["_unseen"].append(True)
    return _declare(parser, Instance(kind=SUBPARSERS, attributes=attributes))


@MODELS.add(f"{SUBPARSERS}.add_parser")
def _add_parser(it: Interpreter, given: Arguments) -> Value:
    attributes, options = given.args[0].attributes, Arguments([], given.keywords.duplicate())
    names = iterate(it, options.keywords.pop("aliases", ()))
    options.keywords.pop("help", None)
    parser = it.call(attributes["parser_class"] or Symbol(PARSER), options)
    choices = Table(dict.fromkeys([given.get(1, "name"), *names], parser), names.open)
    if type(attributes["choices"]) is Table:
        update(it, attributes["choices"], choices)
    return parser


@MODELS.add(f"{PARSER}.error")
def _error(it: Interpreter, given: Arguments) -> Value:
    message = given.get(1, "message")
    own = it.frame.module.in_project or it.surroundings.is_thin
    return it.fail("SystemExit", message if isinstance(message, str) else "…", sure=own)


MODELS.update(dict.fromkeys([f"{PARSER}.print_help", f"{PARSER}.print_usage"], lambda *_: None))
MODELS[f"{PARSER}.exit"] = lambda it, given: it.apply(Symbol("sys.exit"), given.get(1, "status", 0))


@MODELS.add("argparse.Namespace")
def _namespace(_it: Interpreter, given: Arguments) -> Value:
    return Instance(kind="argparse.Namespace", attributes=given.keywords.duplicate())


@MODELS.add(f"{PARSER}.parse_args")
def _parse_args(it: Interpreter, given: Arguments) -> Value:
    return _parse(it, given, takes_all=True)[0]


@MODELS.add(f"{PARSER}.parse_known_args")
def _parse(it: Interpreter, given: Arguments, takes_all: bool = False) -> tuple[Value, Value]:
    from .argparse_parsing import Parsing  # argparse is slow to import

    parser, reading, words = given.args[0], reading_of(it), given.get(1, "args", None)
    if not is_parser(parser):
        return UNKNOWN, UNKNOWN
    if words is None:
        words = reading.arguments(it)
    untouched = iterate(it, words) == reading.argv[1:] or not reading.launch.words
    parsing = Parsing(it, iterate(it, words), takes_all)
    values = parsing.values_of(parser)
    if given.get(1, "args", None) is None or reading.entering:
        leaves_flags = not takes_all and any(str(word).startswith("--") for word in iterate(it, parsing.extras))
        reading.parsed |= not is_extended(parser) and untouched and not leaves_flags
    it.spend(len(values))
    if (earlier := given.get(2, "namespace", None)) is not None:
        it.heap.forget(getattr(earlier, "attributes", None))
        it.heap.forget(values)
    call = Call("argparse.Namespace", it.place, (), dict(_settings(it, values)), values.open, direct=False)
    return Instance(kind="argparse.Namespace", attributes=values, call=call), parsing.extras


def _settings(it: Interpreter, values: Table) -> Iterator[tuple[str, Setting]]:
    for name, value in values.items():
        frozen = freeze(value)
        yield name, values.stated.get(name) or Setting(frozen, spell(name, frozen), it.place)


for _owner in (PARSER, GROUP, SUBPARSERS, "argparse.Action"):
    MODELS.require_receiver(_owner, lambda value: type(value) is Instance and bool(value.cls or value.kind))
