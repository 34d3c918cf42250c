"""Rule conditions: Python syntax, parsed by `ast` and interpreted over a short list of node types. Never `eval`ed."""

from __future__ import annotations

import ast
import re
import warnings
from functools import lru_cache
from typing import Mapping

from ...core.documents import parse_toml
from ...core.files import read_text
from ...core.model import UNKNOWN
from ...knowledge.rules import rule_files
from ...knowledge.tables import matrix_path
from ...languages.python.syntax import dotted, subscript
from ..facts import FUNCTIONS, SETTING_FUNCTIONS, Facts, named, values
from ..facts.arithmetic import arithmetic, item
from ..facts.values import NOT_KNOWN, Evidence, Fact, Items, all_of, any_of, derived, elements, negate, truth

MAX_LENGTH = 4000
PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}")

_Bound = Mapping[str, Fact]


@lru_cache(maxsize=None)
def parse_expression(text: str) -> ast.expr:
    """Raises ValueError for text that is not an expression. `lint` says whether the language allows it."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # `1if` and `'\d'` become errors, as they will in a later Python
            return ast.parse(f"({text}\n)", mode="eval").body
    except SyntaxError as error:
        raise ValueError(error.msg) from None
    except (RecursionError, MemoryError):
        raise ValueError("nested too deeply") from None


@lru_cache(maxsize=None)
def defined_facts() -> dict[str, str]:
    """The facts that are themselves expressions, by their dotted names."""
    files = [parse_toml(read_text(path), path) for path in rule_files(matrix_path("conditions"))]
    return {f"run.{name}": text for data in files for name, text in data["run"].items()}


def evaluate(text: str, facts: Facts) -> Fact:
    """The value of an expression that passed the lint."""
    return Evaluator(facts).value(parse_expression(text), {})


def fill(template: str, facts: Facts) -> str | None:
    """Text with each `{{expression}}` replaced by its value; None if one of them is unknown or absent."""
    found = {text: evaluate(text, facts).value for text in PLACEHOLDER.findall(template)}
    if any(value is UNKNOWN or value is None for value in found.values()):
        return None
    return PLACEHOLDER.sub(lambda match: _text(found[match[1]]), template)


def _text(value: object) -> str:
    if isinstance(value, Items):
        value = [fact.value for fact in value.items]
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


class Evaluator:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def value(self, node: ast.expr, bound: _Bound) -> Fact:
        fact: Fact = getattr(self, f"_{type(node).__name__.lower()}")(node, bound)
        return fact

    def _constant(self, node: ast.Constant, _bound: _Bound) -> Fact:
        return Fact(node.value)

    def _list(self, node: ast.List | ast.Tuple, bound: _Bound) -> Fact:
        facts = [self.value(element, bound) for element in node.elts]
        return derived([fact.value for fact in facts], *facts)

    _tuple = _list

    def _name(self, node: ast.Name, bound: _Bound) -> Fact:
        return bound[node.id] if node.id in bound else named(node.id, self.facts) or NOT_KNOWN

    def _attribute(self, node: ast.Attribute, bound: _Bound) -> Fact:
        name = dotted(node)
        if name and name.partition(".")[0] not in bound and (fact := self._named(name)):
            return fact
        return values.field(self.value(node.value, bound), node.attr)

    def _named(self, name: str) -> Fact | None:
        if name in defined_facts() and name not in self.facts.memo:
            self.facts.memo[name] = evaluate(defined_facts()[name], self.facts)
        return named(name, self.facts)

    def _subscript(self, node: ast.Subscript, bound: _Bound) -> Fact:
        owner, key = self.value(node.value, bound), self.value(subscript(node), bound)
        return owner if owner.value is None else derived(item(owner.value, key.value), owner, key)

    def _unaryop(self, node: ast.UnaryOp, bound: _Bound) -> Fact:
        operand = self.value(node.operand, bound)
        return derived(
            negate(operand.value) if isinstance(node.op, ast.Not) else arithmetic(ast.Sub(), 0, operand.value), operand
        )

    def _binop(self, node: ast.BinOp, bound: _Bound) -> Fact:
        left, right = self.value(node.left, bound), self.value(node.right, bound)
        return derived(arithmetic(node.op, left.value, right.value), left, right)

    def _boolop(self, node: ast.BoolOp, bound: _Bound) -> Fact:
        combine = any_of if isinstance(node.op, ast.Or) else all_of
        return combine(self.value(operand, bound) for operand in node.values)

    def _ifexp(self, node: ast.IfExp, bound: _Bound) -> Fact:
        test = self.value(node.test, bound)
        if truth(test.value) is None:
            return NOT_KNOWN
        chosen = self.value(node.body if truth(test.value) else node.orelse, bound)
        return derived(chosen.value, test, chosen)

    def _compare(self, node: ast.Compare, bound: _Bound) -> Fact:
        facts = [self.value(operand, bound) for operand in (node.left, *node.comparators)]
        return all_of(map(values.compare, node.ops, facts, facts[1:]))

    def _call(self, node: ast.Call, bound: _Bound) -> Fact:
        name, first = dotted(node.func) or "", node.args[0] if node.args else node
        if isinstance(first, ast.GeneratorExp):
            return self._quantify(first, name == "any", bound)
        if name in SETTING_FUNCTIONS:
            return SETTING_FUNCTIONS[name](self.facts, dotted(first) or "")
        return FUNCTIONS[name].call(self.facts, *(self.value(arg, bound) for arg in node.args))

    def _quantify(self, node: ast.GeneratorExp, is_any: bool, bound: _Bound) -> Fact:
        (loop,) = node.generators
        if isinstance(loop.iter, (ast.List, ast.Tuple)):  # each keeps its own evidence
            found: Items | None = Items(tuple(self.value(element, bound) for element in loop.iter.elts))
        else:
            found = elements(self.value(loop.iter, bound))
        if found is None:
            return NOT_KNOWN

        def holds(element: Fact) -> Fact:
            inner = {**bound, dotted(loop.target) or "": element}
            tests = [self.value(test, inner) for test in loop.ifs]
            if is_any:
                # What holds of a call that may not be made is no more certain than the call.
                reached = Fact(
                    True, tuple(Evidence("", certain=False) for item in element.evidence if not item.certain)
                )
                return all_of([*tests, self.value(node.elt, inner), reached])
            return any_of([*(Fact(negate(test.value)) for test in tests), self.value(node.elt, inner)])

        answer = (any_of if is_any else all_of)(map(holds, found.items), found.complete)
        return answer if truth(answer.value) or not is_any else Fact(answer.value)
