"""Reads and writes attributes: of modules, classes, objects and the built-in types."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Symbol
from . import lineage
from .native import OBJECTS, lifted
from .undefined import is_set_nowhere
from .values import (
    MISSING,
    Bound,
    Class,
    Deferred,
    Function,
    Hint,
    Instance,
    Module,
    Super,
    Table,
    Value,
    Wrapped,
    content,
    is_constant,
    is_of_project,
    is_vague,
)

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_NAME = 500  # of a dotted name, which `x = x.y` lengthens on every line
METHOD = Symbol("builtins.<method>")  # of a built-in type; its object and its name are its first arguments
GLOBALS = "builtins.<globals>"  # the kind of a module's dict
_ON_DISK = ("absolute", "exists", "expanduser", "is_dir", "is_file", "open", "read_text", "resolve")
_SAME_AS = {"importlib_metadata": "importlib.metadata", "typing_extensions": "typing", "posixpath": "os.path"}


def standard_name(it: Interpreter, name: str) -> str:
    """Returns the name in the standard library for one in a backport, so that the two count as one."""
    top, dot, rest = name.partition(".")
    return _SAME_AS[top] + dot + rest if top in _SAME_AS and it.strict else name


def resolve(it: Interpreter, name: str) -> Value:
    """Returns what a library's dotted name stands for."""
    if len(name) > _MAX_NAME:
        return UNKNOWN
    name = standard_name(it, name)
    if name in it.surroundings.constants:
        return it.surroundings.constants[name]
    if name.endswith(".TYPE_CHECKING"):
        return False
    return it.libraries.resolve(it, name) if it.libraries and name not in it.models else Symbol(name)


def attribute(it: Interpreter, owner: Value, name: str) -> Value:
    value = optional(it, owner, name)
    if value is UNKNOWN:
        it.may_raise()
    if value is not MISSING:
        return value
    kind = lineage.type_of(owner)
    described = owner.name if type(owner) is Class else getattr(kind, "name", "?").rpartition(".")[2]
    if type(owner) is Instance and type(owner.content) is Table:
        it.inputs.not_among(name, owner.content)
    sure = type(owner) is Instance or (type(owner) is Class and owner.members is not None)
    if sure and it.certain and type(owner) is Instance:
        sure = is_set_nowhere(it, name, "attribute", *(["self"] if owner.cls else []))
    return it.fail("AttributeError", f"'{described}' object has no attribute '{name}'", sure=sure, about=[owner])


def optional(it: Interpreter, owner: Value, name: str) -> Value:
    """Returns the attribute, or MISSING if the owner certainly lacks it."""
    kind = type(owner)
    if kind is Instance:
        return _of_instance(it, owner, name)
    if kind is Symbol:
        return _of_symbol(it, owner, name)
    if kind is Class:
        return _of_class(it, owner, name)
    if kind is Module and name == "__dict__":
        return Instance(kind=GLOBALS, attributes={"scope": owner.scope}) if it.strict else UNKNOWN
    if kind is Module:
        return owner.scope.names.get(name, UNKNOWN)
    if kind is Super:
        return _of_super(it, owner, name)
    if kind is Function:
        return owner.attributes.get(name, owner.name if name == "__name__" else UNKNOWN)
    if kind is Wrapped and name == "setter":
        return Bound(Symbol("builtins.property.setter"), owner)
    if kind is Hint:
        return {"__origin__": owner.origin, "__args__": owner.args}.get(name, UNKNOWN)
    return UNKNOWN if kind in (Bound, Wrapped) else _of_built_in(owner, name)


def special(it: Interpreter, owner: Value, name: str) -> Value:
    """Returns a method such as `__len__` from the object's class, or MISSING."""
    if type(owner) is Class and type(owner.metaclass) is Class:
        found = lineage.find(owner.metaclass.classes, name)[0]
        return Bound(found, owner) if type(found) is Function else MISSING
    if type(owner) is not Instance:
        return MISSING
    if owner.cls is None:
        return _modelled(it, owner, name, MISSING, None) or MISSING
    found = lineage.find(owner.cls.lineage, name)[0]
    if found is MISSING:
        return MISSING
    return Bound(found, owner) if type(found) in (Function, Symbol) else UNKNOWN


def _of_built_in(owner: Value, name: str) -> Value:
    native = lineage.python_type(owner)
    if native is None:
        return UNKNOWN
    if name == "__class__":
        return lineage.type_of(owner)
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    if not hasattr(native, name):
        newer = name in ("removeprefix", "removesuffix", "move_to_end") or (not is_constant(owner) and name[:1] == "_")
        return (
            UNKNOWN
            if newer or (isinstance(owner, OBJECTS) and not _is_path(owner, name))
            else _path_or_missing(owner, name)
        )
    if isinstance(owner, OBJECTS) and not callable(getattr(native, name)):
        return lifted(getattr(owner, name, UNKNOWN))
    return Bound(METHOD, owner, name) if callable(getattr(native, name)) else UNKNOWN


def _of_content(owner: Value, name: str) -> Value:
    """Returns what an object inherits from dict, list, str or int."""
    inner = content(owner)
    if type(inner) is Table and name == "__getitem__":
        return Bound(METHOD, owner, name)
    if type(inner) is Table and owner.cls is None and not hasattr(dict, name):
        return MISSING
    return _of_built_in(inner, name)


def _is_path(owner: Value, name: str) -> bool:
    return hasattr(owner, "with_suffix") and name in _ON_DISK


def _path_or_missing(owner: Value, name: str) -> Value:
    return Bound(Symbol(f"pathlib.Path.{name}"), owner) if _is_path(owner, name) else MISSING


def _of_symbol(it: Interpreter, owner: Symbol, name: str) -> Value:
    native = lineage.real_type(owner)
    if native and owner.name.startswith("builtins.") and f"{owner.name}.{name}" not in it.models:
        if name == "__name__":
            return native.__name__
        return Symbol(f"{owner.name}.{name}") if hasattr(native, name) else MISSING
    return it.resolve(f"{owner.name}.{name}")


def _of_instance(it: Interpreter, owner: Instance, name: str) -> Value:
    own, cls = owner.attributes, owner.cls
    if name == "__dict__":
        if it.frame.module.in_project and owner not in it.recorder.opened:
            it.recorder.opened.append(owner)
        return own
    if name == "__class__":
        return lineage.type_of(owner)
    found, holder = lineage.find(cls.lineage, name) if cls else (MISSING, None)
    if type(found) is Wrapped and found.kind == "property":
        return it.apply(found.function, owner)
    if name in own:
        if type(own[name]) is Deferred:
            own[name] = own[name].compute()
        return own[name]
    if modelled := _modelled(it, owner, name, found, holder):
        return modelled
    if found is not MISSING:
        # An unread base, as pydantic's is, may put a field's value in place of its default.
        replaced = cls and name in getattr(holder, "annotations", dict)() and cls.foreign_bases and cls.members is None
        is_data = type(found) not in (Function, Wrapped, Symbol)
        return UNKNOWN if is_data and (own.open or replaced) else _bound(it, found, owner, cls, name)
    if content(owner) is not owner and (inherited := _of_content(owner, name)) is not MISSING:
        return inherited
    if own.open or name.startswith("__" if cls else "_") or (cls and not all(map(_is_read, cls.lineage))):
        return UNKNOWN
    if is_of_project(owner) and special(it, owner, "__getattribute__") is not MISSING:
        return UNKNOWN
    fallback = special(it, owner, "__getattr__")
    if fallback is not MISSING:
        return _from_getattr(it, fallback, name)
    return MISSING if (not cls.foreign_bases if cls else owner.kind == "argparse.Namespace") else UNKNOWN


def _is_read(base: Value) -> bool:
    return type(base) is Class or base == Symbol("builtins.dict")


def _from_getattr(it: Interpreter, fallback: Value, name: str) -> Value:
    """A class's `__getattr__` says that a name is absent by raising, which here gives UNKNOWN. A model's returns."""
    if type(fallback) is Bound and type(fallback.function) is Symbol:
        return it.apply(fallback, name)
    found = [UNKNOWN]
    with it.perhaps():
        found.append(it.apply(fallback, name))
    return found[-1]


def _modelled(it: Interpreter, owner: Instance, name: str, found: Value, holder: Value) -> Bound | None:
    """Returns the model of a method that an object has from its kind, or from a base without source."""
    if found is not MISSING and type(holder) is Class:
        return None
    for kind in owner.cls.foreign_bases if owner.cls else [owner.kind]:
        if f"{kind}.{name}" in it.models:
            return Bound(Symbol(f"{kind}.{name}"), owner)
    return None


def _bound(it: Interpreter, found: Value, owner: Value, cls: Class | None, name: str) -> Value:
    """Applies the descriptor protocol. `owner` is None when the attribute is taken from the class."""
    if type(found) is Function or (type(found) is Symbol and found.name in it.models and "builtins" not in found.name):
        return found if owner is None else Bound(found, owner)
    if type(found) is Instance and found.cls and special(it, found, "__get__") is not MISSING:
        if "builtins.property" not in found.cls.foreign_bases or "cached" not in found.cls.name:
            return UNKNOWN
        found = Wrapped("cached_property", found.attributes.get("fget", UNKNOWN))
    if type(found) is not Wrapped:
        return found
    if found.kind == "staticmethod":
        return found.function
    if found.kind == "classmethod":
        return Bound(found.function, cls)
    if owner is None:
        return found
    if found.kind == "cache":
        return Bound(found, owner)
    value = it.apply(found.function, owner)
    if found.kind == "cached_property":
        it.heap.store(owner.attributes, name, value)
    return value


def _of_class(it: Interpreter, cls: Class, name: str) -> Value:
    if name in ("__name__", "__qualname__"):
        return cls.name
    if name == "__module__":
        return cls.scope.module.name
    if name == "__dataclass_fields__" and cls.fields is not None:
        return cls.fields
    if cls.members is not None and name in ("__members__", "_member_map_"):
        return cls.members.duplicate()
    if cls.members is not None and name == "_value2member_map_":
        values = {
            member.attributes["value"]: member
            for member in cls.members.values()
            if is_constant(member.attributes["value"])
        }
        return Table(values, len(values) < len(set(cls.members.values())))
    found, holder = lineage.find(cls.lineage, name)
    if type(holder) is Symbol and f"{holder.name}.{name}" in it.models:
        return Symbol(f"{holder.name}.{name}")
    if type(holder) is Symbol and f"{holder.name}.<{name}>" in it.models:  # the model of a class's property
        return it.apply(Symbol(f"{holder.name}.<{name}>"), cls)
    if found is not MISSING:
        return _bound(it, found, None, cls, name)
    if name in ("__origin__", "__dataclass_fields__"):
        return MISSING
    if cls.members is not None and name.isupper() and cls.metaclass is None:
        it.inputs.not_among(name, cls.members)
        return MISSING
    return UNKNOWN if name.startswith("__") or cls.metaclass is not None or cls.foreign_bases else MISSING


def _of_super(it: Interpreter, view: Super, name: str) -> Value:
    receiver = view.receiver
    cls = receiver.cls if type(receiver) is Instance else receiver
    order = cls.lineage if type(cls) is Class and view.cls in cls.lineage else view.cls.lineage
    rest = order[order.index(view.cls) + 1 :]
    found, holder = lineage.find(rest, name)
    if name == "__init__":
        return Bound(Symbol("builtins.<init>"), receiver, tuple(rest))
    if name == "__init_subclass__" and type(found) is Function:  # a class method, though it is not marked as one
        return Bound(found, receiver)
    if type(holder) is Class:
        owner = None if type(receiver) is Class or name == "__new__" else receiver
        return _bound(it, found, owner, cls if type(cls) is Class else view.cls, name)
    if type(holder) is Symbol and f"{holder.name}.{name}" in it.models:
        return Bound(Symbol(f"{holder.name}.{name}"), receiver)
    if found is MISSING and f"builtins.object.{name}" in it.models:
        return (
            Symbol("builtins.object.__new__")
            if name == "__new__"
            else Bound(Symbol(f"builtins.object.{name}"), receiver)
        )
    inherited = _of_content(receiver, name) if found is MISSING else UNKNOWN
    return UNKNOWN if inherited is MISSING else inherited


def set_attribute(it: Interpreter, owner: Value, name: Value, value: Value, plainly: bool = False) -> None:
    """`plainly` leaves out the class's own hooks. The value MISSING deletes the attribute."""
    kind = type(owner)
    it.recorder.assigned(owner, name if isinstance(name, str) else "*", UNKNOWN if value is MISSING else value)
    if kind is Instance:
        _set_on_instance(it, owner, name, value, plainly)
        if it.strict and is_vague(owner) and isinstance(name, str):  # a call may have returned any escaped object
            it.heap.store_blindly(name)
        return
    value = UNKNOWN if value is MISSING else value
    if not isinstance(name, str):
        it.heap.lose(value)
        if kind in (Class, Module):
            owner.scope.open = True
    elif kind in (Class, Module):
        it.heap.store_name(owner.scope, name, value)
    elif kind is Function:
        it.heap.store(owner.attributes, name, value)
    elif kind is Symbol:
        it.surroundings.constants[f"{owner.name}.{name}"] = value if it.certain else UNKNOWN
        if it.libraries and (module := it.libraries.module(it, owner.name)):
            it.heap.store_name(module.scope, name, value)
    else:
        touched = it.heap.store_blindly(name)
        it.spend(touched if it.frame.module.in_project else 0)
        it.heap.lose(value)


def _set_on_instance(it: Interpreter, owner: Instance, name: Value, value: Value, plainly: bool) -> None:
    own = owner.attributes
    if not isinstance(name, str):
        it.heap.forget(own)
        it.heap.lose(value)
        return
    method, args = ("__delattr__", (name,)) if value is MISSING else ("__setattr__", (name, value))
    hook = MISSING if plainly else special(it, owner, method)
    if type(hook) is Bound and (type(hook.function) is Function or hook.function.name in it.models):
        it.apply(hook, *args)
        return
    found = lineage.find(owner.cls.lineage, name)[0] if owner.cls else MISSING
    if hook is not MISSING and type(content(owner)) is Table:  # as with `__setattr__ = dict.__setitem__`
        it.heap.forget(content(owner))
        it.heap.forget(own)
    elif value is MISSING:
        it.heap.remove(own, name)
    elif type(found) is Wrapped and found.kind == "property":
        it.apply(found.setter or UNKNOWN, owner, value)
    elif type(found) is Instance and found.cls and special(it, found, "__set__") is not MISSING:
        it.apply(special(it, found, "__set__"), owner, value)
    elif name == "__class__":
        owner.cls = value if type(value) is Class and it.heap.is_exact(own) else None
        own.open = True
    elif name != "__dict__":
        it.heap.store(own, name, value)
    elif type(content(value)) is Table and it.heap.is_exact(own):
        owner.attributes = content(value)
    else:
        it.heap.forget(own)
