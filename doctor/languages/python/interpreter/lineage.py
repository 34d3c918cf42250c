"""Answers `isinstance` and `issubclass`, and finds a name in a class or its bases."""

from __future__ import annotations

import builtins
import collections.abc
import datetime
import functools
import io
import json
import numbers
import os
import pathlib
import re
import types
from collections.abc import Sequence
from typing import Any

from packaging import version

from ....core.model import UNKNOWN, Symbol
from .native import OBJECTS
from .values import MISSING, Bound, Class, Function, Hint, Instance, Items, Table, Value, any_true, is_constant

# Bases that add nothing that a call could depend on.
EMPTY_BASES = frozenset(["builtins.object", "abc.ABC", "typing.Generic", "typing_extensions.Generic"])
ENUMS = frozenset(["enum.Enum", "enum.IntEnum", "enum.StrEnum"])
_TYPES: dict[str, type] = {
    **{f"builtins.{name}": item for name, item in vars(builtins).items() if isinstance(item, type)},
    **{
        f"{module}.{name}": getattr(collections.abc, name)
        for module in ("collections.abc", "collections", "typing")
        for name in [
            "Callable",
            "Collection",
            "Container",
            "Hashable",
            "Iterable",
            "Iterator",
            "Mapping",
            "MutableMapping",
            "Sequence",
            "Sized",
        ]
    },
    **{f"numbers.{name}": getattr(numbers, name) for name in ("Number", "Real", "Integral")},
    "typing.Dict": dict,
    "typing.List": list,
    "typing.Tuple": tuple,
    "builtins.NoneType": type(None),
    "collections.OrderedDict": dict,
    "datetime.timedelta": datetime.timedelta,
    "io.IOBase": io.IOBase,
    "json.JSONDecodeError": json.JSONDecodeError,
    "json.decoder.JSONDecodeError": json.JSONDecodeError,
    "os.PathLike": os.PathLike,
    "packaging.version.InvalidVersion": version.InvalidVersion,
    "packaging.version.Version": version.Version,
    "pathlib.Path": pathlib.PurePath,
    "pathlib.PurePath": pathlib.PurePath,
    "re.Pattern": re.Pattern,
    "types.FunctionType": types.FunctionType,
    "types.MethodType": types.MethodType,
    "importlib.metadata.PackageNotFoundError": type("PackageNotFoundError", (ModuleNotFoundError,), {}),
    "pydantic.ValidationError": type("ValidationError", (ValueError,), {}),
    "types.NoneType": type(None),
    "argparse.ArgumentTypeError": type("ArgumentTypeError", (Exception,), {}),
}
_ITEMS = {"list": list, "set": set, "iterator": types.GeneratorType}
_NATIVE = {Table: dict, Function: types.FunctionType, Bound: types.MethodType, Class: type}
_ABSTRACT = ("typing", "typing_extensions", "collections", "numbers")  # their classes may claim any object
# Modelled classes that derive from no built-in one.
_MODELLED = ("argparse.", "dataclasses.", "logging.", "omegaconf.DictConfig", "omegaconf.ListConfig")
# What modelled classes are to the standard library.
_LIKE: dict[str, type] = {
    "io.TextIOWrapper": io.TextIOWrapper,
    "omegaconf.DictConfig": collections.abc.MutableMapping,
    "omegaconf.ListConfig": collections.abc.MutableSequence,
}
_ENUMS_OF = {"enum.IntEnum": "builtins.int", "enum.StrEnum": "builtins.str"}
_PROTOCOL_METHODS = {"Callable": "__call__", "Iterable": "__iter__", "Sized": "__len__", "PathLike": "__fspath__"}


def real_type(value: Value) -> type | None:
    """Returns the class of our own Python that a name stands for."""
    return _TYPES.get(value.name) if type(value) is Symbol else None


def is_transparent(base: Value) -> bool:
    """Whether a base that has no source is known not to have what we look for."""
    return type(base) is Symbol and (base.name in ENUMS or base.name.startswith("builtins.") or base.name in _TYPES)


def linearised(cls: Class) -> list[Value]:
    """Keeping the last of each repeat gives Python's order for all but odd hierarchies."""
    found: list[Value] = []
    for base in cls.bases:
        if type(base) is Class:
            found += base.lineage
        elif type(base) is not Symbol:
            found.append(UNKNOWN)
        elif base.name not in EMPTY_BASES:
            found.append(base)
    return [cls, *reversed(dict.fromkeys(reversed(found)))]


def find(lineage: Sequence[Value], name: str) -> tuple[Value, Value]:
    """Returns what the first class that has the name binds it to, and that class.

    A base that cannot be read may have it, and ends the search with UNKNOWN.
    """
    for cls in lineage:
        if type(cls) is Class:
            value = cls.scope.get(name)
            if value is not MISSING:
                return value, cls
            if cls.scope.open:
                return UNKNOWN, cls
        elif not is_transparent(cls):
            return UNKNOWN, cls
    return MISSING, None


def python_type(value: Value) -> type | None:
    if is_constant(value) or isinstance(value, (tuple, *OBJECTS)):
        return str if isinstance(value, str) else tuple if isinstance(value, tuple) else type(value)
    if type(value) is Items:
        return _ITEMS[value.kind]
    if type(value) is Bound and value.is_partial:
        return functools.partial
    return type if real_type(value) else _NATIVE.get(type(value))


def type_of(value: Value) -> Value:
    if type(value) is Instance:
        return value.cls or (Symbol(value.kind) if value.kind else UNKNOWN)
    if type(value) is Class and (value.metaclass is not None or value.foreign_bases):
        return UNKNOWN
    native = python_type(value)
    return Symbol(f"builtins.{native.__name__}") if native and f"builtins.{native.__name__}" in _TYPES else UNKNOWN


def is_instance(value: Value, target: Value) -> bool | None:
    if (options := _alternatives(target)) is not None:
        return any_true(is_instance(value, option) for option in options)
    if type(value) is Instance:
        return is_subclass(type_of(value), target)
    if type(value) is Hint and value.by_bar and target == Symbol("types.UnionType"):
        return True
    if type(value) is Hint or (type(value) is Symbol and value.name.startswith(("typing.", "types."))):
        return False if target in (Symbol("builtins.str"), Symbol("builtins.type"), Symbol("types.UnionType")) else None
    native = python_type(value)
    if type(value) is Class and value.members is not None and real_type(target) not in (type, str, list, tuple, dict):
        return None
    return None if native is None else _derives(native, target)


def is_subclass(cls: Value, target: Value) -> bool | None:
    if (options := _alternatives(target)) is not None:
        return any_true(is_subclass(cls, option) for option in options)
    if target == Symbol("builtins.object") or (type(cls) in (Class, Symbol) and cls == target):
        return True
    if type(cls) is Symbol:
        native = real_type(cls)
        if native:
            return _derives(native, target)
        if cls.name in _LIKE and (real := real_type(target)):
            return issubclass(_LIKE[cls.name], real)
        plain_target = type(target) is Class or (real_type(target) and target.name.startswith("builtins."))
        modelled = cls.name.startswith(_MODELLED)
        return False if modelled and (plain_target or getattr(target, "name", "").startswith("argparse.")) else None
    if type(cls) is not Class or type(target) not in (Class, Symbol):
        return None
    if target in cls.lineage or (target == Symbol("enum.Enum") and cls.members is not None):
        return True
    return any_true(_through(cls, base, target) for base in cls.lineage)


def _through(cls: Class, base: Value, target: Class | Symbol) -> bool | None:
    """Whether one class in a lineage makes it a subclass of a target that is not itself in the lineage."""
    if type(base) is not Class:
        name = getattr(base, "name", "")
        return is_subclass(Symbol(_ENUMS_OF.get(name, "builtins.object")) if name in ENUMS else base, target)
    if isinstance(target, Class):
        return None if _claims_others(target) else False
    method = _PROTOCOL_METHODS.get(target.name.rpartition(".")[2])
    if method and real_type(target):
        return base.scope.get(method) is not MISSING
    concrete = target.name.rpartition(".")[2] in ("Mapping", "MutableMapping", "Sequence", "Dict", "List", "Number")
    return None if target.name.startswith(_ABSTRACT) and not concrete else False


def _derives(native: type, target: Value) -> bool | None:
    if real := real_type(target):
        if (native is set and real is frozenset) or (native is dict and target.name == "collections.OrderedDict"):
            return None
        return issubclass(native, real)
    if type(target) is Class:
        return None if _claims_others(target) else False
    if target == Symbol(f"{native.__module__}.{native.__name__}"):
        return True
    return False if type(target) is Symbol and not target.name.startswith(_ABSTRACT) else None


def _claims_others(cls: Class) -> bool:
    """Whether it may count objects as its own that do not derive from it, as a protocol does."""
    if any(name.endswith((".Protocol", ".TypedDict")) for name in cls.foreign_bases):
        return True
    if cls.scope.get("__subclasshook__") is not MISSING:
        return True
    return type(cls.metaclass) is Class and cls.metaclass.scope.get("__instancecheck__") is not MISSING


def _alternatives(target: Value) -> Any:
    if type(target) is Hint and target.origin == Symbol("typing.Union"):
        return target.args
    return target if type(target) is tuple else None
