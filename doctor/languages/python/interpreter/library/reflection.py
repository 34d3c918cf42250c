"""Models of the standard modules that work by reflection: dataclasses, typing, inspect, functools and copy."""

from __future__ import annotations

import ast
from functools import partial
from typing import TYPE_CHECKING

from .....core.errors import InputError
from .....core.model import UNKNOWN, Call, Symbol
from ...syntax import parse, words_in
from .. import lineage
from ..binding import signature_of
from ..errors import Raised
from ..objects import NO_DEFAULT
from ..operators import NONE_TYPE, truth, union
from ..surroundings import Models
from ..values import (
    MISSING,
    Arguments,
    Bound,
    Class,
    Deferred,
    Frame,
    Function,
    Hint,
    Instance,
    Items,
    Table,
    Value,
    Wrapped,
    is_vague,
    maybe,
)

if TYPE_CHECKING:
    from ..core import Interpreter

MODELS = Models()
_IDENTITY = Symbol("builtins.<identity>")
_FIELD = "dataclasses.Field"
_MAX_COPIED = 2000

MODELS.update(
    {
        **dict.fromkeys(
            [_IDENTITY.name, "abc.abstractmethod", "typing.final", "typing.override", "typing.overload", "enum.unique"],
            lambda _it, given: given.get(0),
        ),
        "contextlib.contextmanager": lambda _it, given: given.get(0),
        "functools.wraps": lambda _it, given: Bound(Symbol("functools.<wraps>"), given.get(0)),
        "functools.cached_property": lambda _it, given: Wrapped("cached_property", given.get(0)),
        "typing.cast": lambda _it, given: given.get(1),
    }
)


@MODELS.add("functools.<wraps>")
def _wraps(_it: Interpreter, given: Arguments) -> Value:
    wrapped, wrapper = given.get(0), given.get(1)
    if type(wrapper) is Function:
        wrapper.attributes.update(__wrapped__=wrapped, __name__=getattr(wrapped, "name", UNKNOWN))
    return wrapper


@MODELS.add("functools.update_wrapper")
def _update_wrapper(it: Interpreter, given: Arguments) -> Value:
    return _wraps(it, Arguments([given.get(1, "wrapped"), given.get(0, "wrapper")]))


@MODELS.add("functools.lru_cache", "functools.cache")
def _cache(_it: Interpreter, given: Arguments) -> Value:
    first = given.get(0, default=None)
    return Symbol("functools.cache") if first is None or type(first) is int else Wrapped("cache", first)


@MODELS.add("functools.partial")
def _partial(_it: Interpreter, given: Arguments) -> Value:
    if given.open or given.keywords.doubtful or type(given.get(0)) not in (Function, Bound, Class):
        return NotImplemented
    made = Bound(*given.args, keywords=dict(given.keywords))
    made.is_partial = True
    return made


@MODELS.add("dataclasses.field")
def field(_it: Interpreter, given: Arguments) -> Instance:
    defaults = {
        "default": NO_DEFAULT,
        "default_factory": NO_DEFAULT,
        "init": True,
        "kw_only": False,
        "metadata": Table(),
    }
    attributes = {name: given.keywords.get(name, UNKNOWN if given.open else value) for name, value in defaults.items()}
    return Instance(kind=_FIELD, attributes=attributes)


@MODELS.add("dataclasses.dataclass")
def _dataclass(it: Interpreter, given: Arguments) -> Value:
    cls = given.get(0, default=None)
    if cls is None:
        return Bound(Symbol("dataclasses.dataclass"), keywords=dict(given.keywords))
    if type(cls) is not Class:
        return UNKNOWN
    fields = Table()
    for base in reversed(cls.classes[1:]):
        fields.update(base.fields or {})
    keyword_only = truth(it, given.keywords.get("kw_only", False)) is not False
    for name, node in cls.annotations().items():
        it.spend(3)
        words = set(words_in(node.annotation))
        if "KW_ONLY" in words:
            keyword_only = True
        elif "ClassVar" not in words:
            fields[name] = _field_of(it, cls, name, node)
            fields[name].attributes["only_for_init"] = "InitVar" in words
            fields[name].attributes["kw_only"] = keyword_only or fields[name].attributes["kw_only"] is not False
    cls.fields, cls.generates_init = fields, truth(it, given.keywords.get("init", True)) is True
    return cls


def _field_of(it: Interpreter, cls: Class, name: str, node: ast.AnnAssign) -> Instance:
    stated = lineage.find(cls.classes, name)[0]
    if type(stated) is Instance and stated.kind == _FIELD:
        made = stated
    else:
        made = field(
            it, Arguments([], {} if stated is MISSING else {"default": UNKNOWN if is_vague(stated) else stated})
        )
    if made.attributes["default"] == NO_DEFAULT:
        cls.scope.names.pop(name, None)
    else:
        cls.scope.names[name] = made.attributes["default"]
    made.attributes.update(
        name=name, type=Deferred(partial(hint_of, it, cls.scope, node.annotation)), annotation=node.annotation
    )
    made.call = Call(_FIELD, cls.scope.at(node), direct=False)
    return made


def hint_of(it: Interpreter, scope: Frame, annotation: ast.expr) -> Value:
    """Evaluates an annotation that stands in a scope, and the forward references in it."""

    def resolved(value: Value, depth: int) -> Value:
        if isinstance(value, str) and depth < 5:
            statement = parse(value, "an annotation").body[0]
            return resolved(it.evaluate(getattr(statement, "value", None), scope.module.scope), depth + 1)
        if type(value) is not Hint or value.origin == Symbol("typing.Literal"):
            return NONE_TYPE if value is None else value
        args = tuple(resolved(item, depth + 1) for item in value.args)
        return union(args, value.by_bar) if value.origin == Symbol("typing.Union") else Hint(value.origin, args)

    muted, it.recorder.muted = it.recorder.muted, True
    try:
        with it.loading():
            return resolved(it.evaluate(annotation, (scope.is_class and scope.parent) or scope), 0)
    except (InputError, IndexError, Raised):
        return UNKNOWN
    finally:
        it.recorder.muted = muted


def _class_of(value: Value) -> Class | None:
    cls = value.cls if type(value) is Instance else value
    return (
        cls
        if type(cls) is Class and all(type(base) is Class or lineage.is_transparent(base) for base in cls.lineage)
        else None
    )


@MODELS.add("dataclasses.is_dataclass")
def _is_dataclass(_it: Interpreter, given: Arguments) -> Value:
    if cls := _class_of(given.get(0)):
        return cls.fields is not None
    return False if type(given.get(0)) is not Class and lineage.python_type(given.get(0)) else UNKNOWN


@MODELS.add("dataclasses.fields")
def _fields(_it: Interpreter, given: Arguments) -> Value:
    cls = _class_of(given.get(0))
    if cls is None or cls.fields is None:
        return UNKNOWN
    return tuple(item for item in cls.fields.values() if not item.attributes["only_for_init"])


@MODELS.add("dataclasses.asdict")
def _asdict(it: Interpreter, given: Arguments) -> Value:
    fields = _fields(it, given)
    if fields is UNKNOWN or given.keywords:
        return UNKNOWN
    values = {item.attributes["name"]: it.attribute(given.args[0], item.attributes["name"]) for item in fields}
    return Table(
        {name: UNKNOWN if type(value) is Instance else _copied(it, value, {}) for name, value in values.items()}
    )


@MODELS.add("dataclasses.replace")
def _replace(it: Interpreter, given: Arguments) -> Value:
    original, fields = given.get(0), _fields(it, given)
    if fields is not UNKNOWN and type(original) is Instance:
        kept = {
            name: it.attribute(original, name)
            for name in (item.attributes["name"] for item in fields if item.attributes["init"] is True)
        }
        if not given.open:
            return it.call(original.cls, Arguments([], {**kept, **given.keywords}))
    for name in [*given.keywords, *(["*"] if given.open else [])]:  # either the copy or the original may be used
        it.recorder.assigned(original, name, UNKNOWN)
    return UNKNOWN


@MODELS.add("typing.get_type_hints")
def _type_hints(it: Interpreter, given: Arguments) -> Value:
    cls = _class_of(given.get(0))
    if cls is None:
        return UNKNOWN
    nodes = {
        name: (base.scope, node.annotation)
        for base in reversed(cls.classes)
        for name, node in base.annotations().items()
    }
    return Table({name: hint_of(it, *pair) for name, pair in nodes.items()})


@MODELS.add("typing.get_args")
def _get_args(_it: Interpreter, given: Arguments) -> Value:
    return given.args[0].args if type(given.get(0)) is Hint else UNKNOWN


@MODELS.add("typing.get_origin")
def _get_origin(_it: Interpreter, given: Arguments) -> Value:
    hint = given.get(0)
    if type(hint) is Hint:
        return Symbol("types.UnionType") if hint.by_bar else hint.origin
    return None if type(hint) is Class or lineage.real_type(hint) else UNKNOWN


@MODELS.add("inspect.isclass")
def _isclass(_it: Interpreter, given: Arguments) -> Value:
    return maybe(lineage.is_instance(given.get(0), Symbol("builtins.type")))


@MODELS.add("inspect.signature")
def _signature(_it: Interpreter, given: Arguments) -> Value:
    """Only the names of the parameters are known."""
    target, skipped = given.get(0), 0
    if type(target) is Class and lineage.find(target.classes, "__new__")[0] is MISSING:
        holder = next(
            (
                base
                for base in target.lineage
                if type(base) is not Class or base.generates_init or base.scope.get("__init__") is not MISSING
            ),
            None,
        )
        target, skipped = holder.scope.get("__init__") if type(holder) is Class else UNKNOWN, 1
    elif type(target) is Bound and not target.keywords:
        target, skipped = target.function, len(target.args)
    while type(target) is Function and "__wrapped__" in target.attributes:
        target = target.attributes["__wrapped__"]
    if type(target) is not Function or target.hidden_arguments or target.attributes:
        return UNKNOWN
    found = signature_of(target)
    names = list(
        dict.fromkeys(filter(None, [*found.positional, found.more_args, *found.keywords, found.more_keywords]))
    )
    parameters = {name: Instance(kind="inspect.Parameter", attributes={"name": name}) for name in names[skipped:]}
    return Instance(kind="inspect.Signature", attributes={"parameters": Table(parameters)})


@MODELS.add("inspect.getmembers")
def _getmembers(it: Interpreter, given: Arguments) -> Value:
    """For the registries that a package fills from its own classes."""
    module = given.get(0)
    outline = it.libraries.tree.outline(module.name) if it.libraries and type(module) is Symbol else None
    if outline is None or outline.stars or outline.lazy or len(given.args) != 2:
        return UNKNOWN
    found, complete = [], True
    for name in sorted(outline.names):
        value = it.resolve(f"{module.name}.{name}")
        wanted = False if type(value) is Symbol else truth(it, it.apply(given.args[1], value))
        complete &= wanted is not None
        if wanted:
            found.append((name, value))
    return Items(found, not complete)


@MODELS.add("copy.copy")
def _copy(it: Interpreter, given: Arguments) -> Value:
    return _copied(it, given.get(0), None)


@MODELS.add("copy.deepcopy")
def _deepcopy(it: Interpreter, given: Arguments) -> Value:
    return _copied(it, given.get(0), {})


def _copied(it: Interpreter, value: Value, done: dict[int, Value] | None) -> Value:
    """Without `done`, the copy is shallow."""
    if done is not None and (id(value) in done or len(done) > _MAX_COPIED):
        return done.get(id(value), UNKNOWN)
    if type(value) is Instance and not (value.cls and value.cls.members is not None):
        if value.kind and (model := it.special(value, "__deepcopy__")) is not MISSING:
            return it.apply(model)
        hooks = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__")
        if is_vague(value) or any(it.special(value, name) is not MISSING for name in hooks):
            return UNKNOWN
        copy: Value = Instance(value.cls, value.kind, value.attributes.duplicate())
        if value.content is not MISSING:
            # The items are put back through the class's own methods.
            refills = any(it.special(value, name) is not MISSING for name in ("__setitem__", "append", "items"))
            if refills or not value.cls or type(value.content) not in (Table, Items):
                return UNKNOWN
            copy.content = _copied(it, value.content, done)
        inner = copy.attributes
    elif type(value) is Table:
        copy = inner = value.duplicate()
    elif type(value) is Items:
        copy = inner = Items(value, value.open, value.kind)
    else:
        return tuple(_copied(it, item, done) for item in value) if type(value) is tuple and done is not None else value
    it.spend(len(inner))
    if done is not None:
        done[id(value)] = copy
        for key in list(inner) if type(inner) is Table else range(len(inner)):
            inner[key] = _copied(it, inner[key], done)
    return copy
