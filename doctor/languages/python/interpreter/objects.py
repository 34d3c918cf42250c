"""Builds objects: of plain classes, dataclasses and enums, and of classes with a base that cannot be read."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Call, Setting, Symbol
from ....core.model.shown import spell
from . import boundary, lineage, texts
from .binding import Signature, bind
from .containers import iterate, update
from .operators import equal, truth
from .recorder import freeze
from .values import MISSING, Arguments, Class, Function, Instance, Items, Table, Value, Wrapped

if TYPE_CHECKING:
    from .core import Interpreter

NO_DEFAULT = Symbol("dataclasses.MISSING")


def blank(it: Interpreter, cls: Class) -> Instance:
    """Returns an object whose `__init__` has not run."""
    instance, bases = Instance(cls), cls.foreign_bases
    if cls.scope.module.in_project:
        instance.call = Call((boundary.library_bases(cls) or [cls.name])[0], it.place, open=True, direct=False)
        it.recorder.in_use(cls, instance)
    if "builtins.dict" in bases or "collections.OrderedDict" in bases:
        instance.content = Table()
    elif "builtins.list" in bases:
        instance.content = Items()
    elif {"builtins.str", "builtins.int", "builtins.float", "builtins.tuple", "builtins.set"}.intersection(bases):
        instance.content = UNKNOWN
    return instance


def instantiate(it: Interpreter, cls: Class, given: Arguments) -> Value:
    if cls.members is not None:
        return _member(it, cls, given.get(0, "value"))
    if it.strict and cls.scope.module.in_project and it.special(cls, "__call__") is not MISSING:
        return it.call(it.special(cls, "__call__"), given)  # of its metaclass
    new = lineage.find(cls.classes, "__new__")[0]
    if new is MISSING:
        instance = blank(it, cls)
    else:
        instance = it.call(new.function if type(new) is Wrapped else new, given.after(cls))
        if type(instance) is not Instance or not instance.cls or cls not in instance.cls.lineage:
            return instance
    assert instance.cls
    if new is MISSING or lineage.find(instance.cls.lineage, "__init__")[0] is not MISSING:
        initialise(it, instance, instance.cls.lineage, given)
    return instance


def initialise(it: Interpreter, instance: Value, order: list[Value], given: Arguments) -> None:
    """Runs the first `__init__` among those classes."""
    for position, cls in enumerate(order):
        if type(cls) is not Class:
            _initialise_foreign(it, instance, cls, given)
            return
        method = cls.scope.get("__init__")
        if method is not MISSING or cls.scope.open:
            given = given.after(instance)
            given.discarded = True
            it.call(UNKNOWN if method is MISSING else method, given)
            return
        if cls.generates_init and type(instance) is Instance:
            _initialise_fields(it, instance, cls, order[position:], given)
            return
    if type(instance) is Instance and instance.cls and order is instance.cls.lineage:
        bind(it, Signature(instance.cls.name, (), (), ()), given, lambda _name: UNKNOWN)


def _initialise_foreign(it: Interpreter, instance: Value, base: Value, given: Arguments) -> None:
    name = base.name if type(base) is Symbol else "?"
    native = lineage.real_type(base)
    if type(instance) is not Instance:
        if not native:
            it.recorder.called(name, given, it.place)
    elif model := it.models.get(f"{boundary.modelled_name(it, name)}.__init__"):
        model(it, given.after(instance))
    elif native and issubclass(native, BaseException):
        instance.attributes["args"] = tuple(given.args)
    elif type(instance.content) is Table:
        update(it, instance.content, given.get(0, default=()))
        update(it, instance.content, given.keywords)
    elif type(instance.content) is Items:
        items = iterate(it, given.get(0, default=()))
        it.heap.extend(instance.content, items, items.open)
    elif not native:
        direct = instance.cls is not None and len(boundary.library_bases(instance.cls)) == 1
        made = boundary.call_library(it, name, given, it.place, direct and given.call is None)
        instance.call = getattr(made, "call", None) or instance.call


def default_of(it: Interpreter, field: Instance) -> Value:
    default, factory = field.attributes["default"], field.attributes["default_factory"]
    return default if factory == NO_DEFAULT else it.apply(factory)


def _initialise_fields(it: Interpreter, instance: Instance, cls: Class, order: list[Value], given: Arguments) -> None:
    """Does what the `__init__` does that `dataclass` writes."""
    fields = cls.fields or Table()
    taken = [name for name, field in fields.items() if truth(it, field.attributes["init"]) is not False]
    optional = [
        name
        for name in taken
        if any(fields[name].attributes[key] != NO_DEFAULT for key in ("default", "default_factory"))
    ]
    positional = [name for name in taken if not fields[name].attributes["kw_only"]]
    foreign = next((base for base in order if type(base) is not Class and not lineage.is_transparent(base)), None)
    if foreign is None:
        signature = Signature(f"{cls.name}.__init__", positional, taken, optional, module=cls.scope.module)
    else:  # that base may be a dataclass too, whose fields come first
        signature = Signature(f"{cls.name}.__init__", (), taken, taken, "*", "**")
    values = bind(it, signature, given, lambda name: default_of(it, fields[name]) if name in optional else UNKNOWN)
    for name, field in fields.items():
        value = values[name] if name in values else default_of(it, field)
        if value != NO_DEFAULT and not field.attributes["only_for_init"]:
            it.heap.store(instance.attributes, name, value)
    if cls.scope.module.in_project and _has_setters(cls, fields):
        it.heap.forget(instance.attributes)
    if foreign is not None:
        _hand_on(it, instance, fields, foreign, given)
    if (finish := lineage.find(instance.cls.classes if instance.cls else [], "__post_init__")[0]) is not MISSING:
        it.apply(
            finish,
            instance,
            *(values.get(name, UNKNOWN) for name in fields if fields[name].attributes["only_for_init"]),
        )


def _has_setters(cls: Class, fields: Table) -> bool:
    """Whether the values go through the project's own `__setattr__` or properties."""
    found = (lineage.find(cls.classes, name) for name in ("__setattr__", *fields))
    return any(type(value) in (Function, Wrapped) and owner.scope.module.in_project for value, owner in found)


def _hand_on(it: Interpreter, instance: Instance, fields: Table, base: Value, given: Arguments) -> None:
    """Records the call of the library's dataclass behind the project's. The project's own fields are marked as such."""
    keywords = given.keywords.duplicate()
    for name, field in fields.items():
        frozen = freeze(instance.attributes.get(name, UNKNOWN))
        own = keywords.stated.get(
            name, Setting(frozen, spell(name, frozen), field.call and field.call.location, default=True)
        )
        keywords[name], keywords.stated[name] = UNKNOWN, replace(own, handed=False)
    handed = Arguments(given.args, keywords)
    handed.more_args, handed.call = given.more_args, given.call
    _initialise_foreign(it, instance, base, handed)


def _member(it: Interpreter, cls: Class, value: Value) -> Value:
    if type(value) is Instance and value.cls is cls:
        return value
    members = list((cls.members or {}).values())
    it.spend(len(members))
    answers = [equal(it, member.attributes["value"], value) for member in members]
    if True in answers:
        return members[answers.index(True)]
    if None in answers or not members:
        it.may_raise()
        return UNKNOWN
    it.inputs.not_among(value, [member.attributes["value"] for member in members])
    hook = lineage.find(cls.classes, "_missing_")[0]
    found = None if hook is MISSING else it.apply(it.attribute(cls, "_missing_"), value)
    if found is not None:
        return found
    shown = texts.text(it, value, quoted=True)
    return it.fail("ValueError", f"{'…' if shown is UNKNOWN else shown} is not a valid {cls.name}")
