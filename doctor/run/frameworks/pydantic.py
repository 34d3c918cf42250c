"""pydantic 2: building a model runs its validators, and holds each value against its field."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ...core.model import UNKNOWN, Symbol
from ...languages.python.interpreter import lineage
from ...languages.python.interpreter.errors import Raised, exception
from ...languages.python.interpreter.library.reflection import hint_of
from ...languages.python.interpreter.objects import blank
from ...languages.python.interpreter.recorder import freeze
from ...languages.python.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Deferred,
    Function,
    Instance,
    Items,
    Table,
    Value,
    Wrapped,
    content,
    is_constant,
    is_vague,
)
from ...languages.python.syntax import dotted, words_in
from .annotations import Mismatch, converted
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

_BASE, _FIELD, _ERROR = "pydantic.BaseModel", "pydantic.Field", "pydantic.ValidationError"
_INFO, _UNDEFINED = "pydantic.fields.FieldInfo", Symbol("pydantic_core.PydanticUndefined")
FRAMEWORK = Framework(constants=lambda _reading: {f"{_BASE}.model_fields": Table()})
MODELS = FRAMEWORK.with_source
_BOUNDS = {"ge": operator.ge, "gt": operator.gt, "le": operator.le, "lt": operator.lt}
_DECORATORS = ("field_validator", "model_validator")
_SERIALISING = ("computed_field", "field_serializer", "model_serializer")
# Settings of a model that change nothing of what it takes.
_HARMLESS = """arbitrary_types_allowed extra frozen json_encoders json_schema_extra populate_by_name
    protected_namespaces title use_enum_values validate_assignment validate_default"""


class _Validator(NamedTuple):
    function: Value
    mode: Value
    fields: list[Value] | None  # None for one of the whole model


MODELS[_FIELD] = lambda _it, given: Instance(kind=_FIELD, attributes={"given": given})
MODELS["pydantic.ConfigDict"] = lambda _it, given: given.keywords
MODELS.update({f"pydantic.{name}": lambda *_: Symbol("builtins.<identity>") for name in _DECORATORS})


def _validators(it: Interpreter, cls: Class) -> list[_Validator] | None:
    """Returns them in the order of their definition. None if the class has some in pydantic 1's style."""
    found: dict[str, _Validator] = {}
    for base in reversed(cls.classes):
        for node in base.node.body:
            for call in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
                name = (dotted(call.func if isinstance(call, ast.Call) else call) or "").rpartition(".")[2]
                if name in ("validator", "root_validator"):
                    return None
                if name in _DECORATORS and isinstance(call, ast.Call) and isinstance(node, ast.FunctionDef):
                    mode = next(
                        (it.evaluate(item.value, base.scope) for item in call.keywords if item.arg == "mode"), "after"
                    )
                    fields = [it.evaluate(item, base.scope) for item in call.args] if name == _DECORATORS[0] else None
                    function = lineage.find(cls.classes, node.name)[0]
                    found[node.name] = _Validator(
                        function.function if type(function) is Wrapped else function, mode, fields
                    )
    return list(found.values())


def _settings(cls: Class) -> Table:
    """Returns `model_config`, which is open if it holds anything that is not understood."""
    merged = Table()
    for base in reversed(cls.classes):
        stated, old = base.scope.get("model_config"), base.scope.get("Config")
        merged.update(stated if type(stated) is Table else {})
        merged.open |= old is not MISSING or bool(base.node.keywords)
        merged.open |= stated is not MISSING and (type(stated) is not Table or stated.open)
    merged.open |= bool(merged.keys() - {*_HARMLESS.split()})
    return merged


def _fields(cls: Class) -> Iterator[tuple[str, Class, ast.AnnAssign]]:
    found = {name: (base, node) for base in reversed(cls.classes) for name, node in base.annotations().items()}
    for name, (base, node) in found.items():
        if not name.startswith("_") and name != "model_config" and "ClassVar" not in words_in(node.annotation):
            yield name, base, node


@MODELS.add(f"{_BASE}.__init__")
def _initialise(it: Interpreter, given: Arguments) -> None:
    """Whichever check fails first, the caller gets one ValidationError. So an undecided check hides no later one."""
    catching, it.catching = it.catching, False
    try:
        _validate(it, given.args[0], given.keywords.duplicate())
    except Raised as error:
        if lineage.is_instance(error.value, Symbol("builtins.ValueError")) and not error.value.cls:
            error.value.kind = _ERROR
        raise
    finally:
        it.catching = catching
    it.may_raise()


@MODELS.add(f"{_ERROR}.errors")
def _errors(_it: Interpreter, given: Arguments) -> Value:
    missing = given.args[0].attributes.get("missing")
    if missing is None:
        return Items([Table({"type": "value_error"}, open_=True)])
    return Items([Table({"type": "missing", "loc": missing}, open_=True)], open_=True)


@MODELS.add(f"{_BASE}.<__mro__>")
def _ancestors(_it: Interpreter, given: Arguments) -> Value:
    cls = given.args[0]
    return (*cls.classes, Symbol(_BASE)) if cls.foreign_bases == [_BASE] else UNKNOWN


@MODELS.add(f"{_BASE}.<model_fields>")
def _model_fields(it: Interpreter, given: Arguments) -> Value:
    """Of each field, only its annotation, its aliases and its default are known."""
    cls, made = given.args[0], Table()
    if cls.foreign_bases != [_BASE] or _settings(cls).open or not _is_version_2(it):
        return UNKNOWN
    for name, base, node in _fields(cls):
        made[name] = info = Instance(kind=_INFO)
        info.attributes["annotation"] = Deferred(partial(hint_of, it, base.scope, node.annotation))
        for key in ("alias", "validation_alias", "default"):
            info.attributes[key] = Deferred(partial(_of_field, base, name, node, key))
    it.spend(len(made))
    return made


def _of_field(base: Class, name: str, node: ast.AnnAssign, key: str) -> Value:
    field = _declaration(base, name, node)
    if "Annotated" in words_in(node.annotation) or field.open:
        return UNKNOWN
    if key != "default":
        return field.keywords.get(key, field.keywords.get("alias"))
    default = _default(field)
    return _UNDEFINED if default is MISSING else default if is_constant(default) else UNKNOWN


MODELS[f"{_INFO}.get_default"] = lambda it, given: it.attribute(given.args[0], "default")


def _declaration(base: Class, name: str, node: ast.AnnAssign) -> Arguments:
    """Returns the arguments of `Field` that a field has or stands for."""
    stated = base.scope.get(name) if node.value else MISSING
    if getattr(stated, "kind", "") != _FIELD:
        return Arguments([] if stated is MISSING else [stated])
    given: Arguments = stated.attributes["given"]
    return given


def _default(field: Arguments) -> Value:
    return field.get(0, "default", UNKNOWN if "default_factory" in field.keywords else MISSING)


def _is_version_2(it: Interpreter) -> bool:
    return str(getattr(reading_of(it).environment.packages.get("pydantic"), "version", None)).startswith("2.")


@MODELS.add(f"{_BASE}.model_dump")
def _dump(it: Interpreter, given: Arguments) -> Value:
    model = given.get(0)
    if type(model) is not Instance or not model.cls or given.keywords.keys() - {"exclude_none"}:
        return UNKNOWN
    values, methods = model.attributes, (node for base in model.cls.classes for node in base.node.body)
    decorators = (item for node in methods for item in getattr(node, "decorator_list", ()))
    if any(word in _SERIALISING for item in decorators for word in words_in(item)):
        return Table(open_=True)
    made = Table({name: UNKNOWN if type(item) is Instance else item for name, item in values.items()}, values.open)
    made.doubtful = set(values.doubtful)
    if given.keywords:
        made.doubtful.update(name for name, item in values.items() if is_vague(item))
        for name in [name for name, item in made.items() if item is None]:
            del made[name]
    it.spend(len(made))
    return made


def _validate(it: Interpreter, model: Instance, data: Value) -> Value:
    assert model.cls
    cls = model.cls
    validators, settings = _validators(it, cls), _settings(cls)
    understood = _is_version_2(it) and cls.foreign_bases == [_BASE] and not settings.open
    if not understood or validators is None or any(item.mode not in ("before", "after") for item in validators):
        model.attributes.open = True
        return model
    for item in reversed(validators):
        if item.fields is None and item.mode == "before":
            data = content(_run(it, item, cls, data))
    if type(data) is not Table:
        model.attributes.open = True
        return model
    names = set()
    for name, base, node in _fields(cls):
        it.spend(2)
        names |= _set_field(it, model, name, base, node, data, validators)
    for key in (
        data.keys() - names - data.doubtful if settings.get("extra") == "forbid" and UNKNOWN not in names else ()
    ):
        it.inputs.not_among(key, names)
        _refuse(it, cls, key, "Extra inputs are not permitted")
    model.attributes.open |= settings.get("extra") == "allow"
    if settings.get("use_enum_values"):
        for name, value in model.attributes.items():
            is_member = type(value) is Instance and value.cls and value.cls.members is not None
            model.attributes[name] = UNKNOWN if is_member else value
    for item in validators:
        if item.fields is None and item.mode == "after":
            it.apply(item.function, model)
    return model


def _run(it: Interpreter, validator: _Validator, cls: Class, value: Value) -> Value:
    function = validator.function
    takes_info = type(function) is Function and len(function.node.args.args) > 2
    return it.apply(function, cls, value, *([UNKNOWN] if takes_info else []))


def _refuse(it: Interpreter, cls: Class, name: str, problem: str) -> Value:
    return it.fail(_ERROR, f"{name} in {cls.name}: {problem}", sure=True)


def _set_field(
    it: Interpreter,
    model: Instance,
    name: str,
    base: Class,
    node: ast.AnnAssign,
    data: Table,
    validators: list[_Validator],
) -> set[Value]:
    """Returns the keys by which the field may be given."""
    assert model.cls
    field = _declaration(base, name, node)
    annotated = "Annotated" in words_in(node.annotation)  # it may carry a field or validators of its own
    aliases = [field.keywords[key] for key in ("alias", "validation_alias") if key in field.keywords]
    keys = {name, *(alias if isinstance(alias, str) else UNKNOWN for alias in aliases)}
    key = next((key for key in sorted(keys, key=str) if isinstance(key, str) and key in data), None)
    if key is None or key in data.doubtful or annotated or (aliases and key == name):
        default = _default(field)
        absent = key is None and not data.open and not annotated and UNKNOWN not in keys
        if absent and default is MISSING:
            error = exception(_ERROR, f"{name} in {model.cls.name}: Field required")
            error.attributes["missing"] = (UNKNOWN if aliases else name,)
            raise Raised(it, error, sure=True)
        model.attributes[name] = (
            default if absent and default is not MISSING and not isinstance(default, str) else UNKNOWN
        )
        if absent and isinstance(default, str):
            model.attributes[name] = UNKNOWN if _settings(model.cls).get("validate_default") else default
        return keys | ({UNKNOWN} if annotated else set())
    own = [item for item in validators if item.fields is not None and {name, "*", UNKNOWN} & {*item.fields}]
    value = data[key]
    for item in reversed(own):
        value = _run(it, item, model.cls, value) if item.mode == "before" else value
    value = _checked(it, model.cls, key, hint_of(it, base.scope, node.annotation), value, field)
    for item in own:
        value = _run(it, item, model.cls, value) if item.mode == "after" else value
    model.attributes[name] = value
    return keys


def _checked(it: Interpreter, cls: Class, key: str, hint: Value, value: Value, field: Arguments) -> Value:
    def nested(inner: Class, table: Table) -> Value:
        if _BASE not in inner.foreign_bases:
            return UNKNOWN
        if lineage.find(inner.classes, "__init__")[0] is not MISSING:  # pydantic calls a model's own
            return it.call(inner, Arguments([], table.duplicate()))
        return _validate(it, blank(it, inner), table.duplicate())

    try:
        result = converted(it, hint, value, nested=nested)
    except Raised as error:
        if type(error.value) is Instance and "missing" in error.value.attributes:  # its place is inside this field
            error.value.attributes["missing"] = UNKNOWN
        raise
    except Mismatch as problem:
        return _refuse(it, cls, key, f"Input {problem}, not {freeze(value)!r}")
    for name, holds in _BOUNDS.items():
        bound = field.keywords.get(name, UNKNOWN)
        if type(result) in (int, float) and type(bound) in (int, float) and not holds(result, bound):
            return _refuse(it, cls, key, f"Input should satisfy {name}={bound}, not {result}")
    return result
