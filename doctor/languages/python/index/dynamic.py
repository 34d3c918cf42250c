"""Whether a module makes names or modules at run time, which its outline cannot show.

The syntax tree decides. A search of the text comes first, only to spare most modules the parsing.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from ....core.errors import InputError
from ..syntax import dotted, parse, subscript
from .lexing import blank_long_strings, code_of, statements
from .terms import FUNCTION, Term

_MAY_ADD_NAMES = ("globals()", "vars()", "locals()", "exec(", "global_enum", "[__name__]", "(__name__)", ":=")
# Each is a literal and a pattern for what follows it. Looking for the literal first is many times faster.
_MAY_ADD_MODULES = {
    "meta_path": "",
    "sys.modules": r"(?:\[(?!__name__\])(?:\n|[^\n]*\] *=[^=])|\.setdefault|\.update)",
    "from sys import": r"[^\n]*modules",
    "__path__": " *[=.+]",
}
_IMPORT_MACHINERY = ("modules[", "modules.", "meta_path", "__path__")
_DEFINITIONS = ("def ", "class ", "@")
_GLOBAL = re.compile(r"\bglobal +([\w, ]+)")

_READING_METHODS = frozenset(["copy", "get", "items", "keys", "values"])
_READING_FUNCTIONS = frozenset(
    ["__import__", "dict", "dir", "eval", "getattr", "hasattr", "len", "list", "set", "sorted", "tuple"]
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def declared_global(text: str) -> list[str]:
    """The names in its `global` statements. That is a keyword, so leaving out strings and comments is enough."""
    if "global " not in text:
        return []
    lines = [line for line in blank_long_strings(text).replace("\\\n", " ").split("\n") if "global " in line]
    return " ".join(_GLOBAL.findall(code_of("\n".join(lines)))).replace(",", " ").split()


def adds_modules(text: str, module: str) -> bool:
    """Whether it may register other modules, or change where they are looked for."""
    if not any(start in text and re.search(re.escape(start) + rest, text) for start, rest in _MAY_ADD_MODULES.items()):
        return False
    try:
        tree = _parse_only(text, module, lambda code: any(word in code for word in _IMPORT_MACHINERY))
    except InputError:
        return True
    return any(map(_registers, ast.walk(tree)))


def _parse_only(text: str, module: str, matters: Callable[[str], bool]) -> ast.Module:
    """Leaves out the functions and classes whose code does not matter."""
    kept = (whole for _, whole, code in statements(text) if not code.startswith(_DEFINITIONS) or matters(code))
    try:
        return parse("\n".join(kept), module)
    except InputError:
        return parse(text, module)  # a layout that the cutting does not foresee


def _registers(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript):
        return isinstance(node.ctx, ast.Store) and _is_module_table(node.value) and not _is_own_module(node)
    if isinstance(node, ast.Attribute):
        if node.attr in ("setdefault", "update") and _is_module_table(node.value):
            return True
        if node.attr == "__path__":
            return isinstance(node.ctx, ast.Store)
        return node.attr == "meta_path" or (dotted(node.value) or "").endswith("__path__")
    if isinstance(node, ast.Name):
        return node.id == "meta_path" or (node.id == "__path__" and isinstance(node.ctx, ast.Store))
    return False


def _is_module_table(node: ast.expr) -> bool:
    name = dotted(node) or ""
    return name == "modules" or name.endswith("sys.modules")


def _is_own_module(node: ast.AST) -> bool:
    """`sys.modules[__name__]` and the other ways in which a module gets hold of itself."""
    if isinstance(node, ast.Subscript):
        return _is_module_table(node.value) and dotted(subscript(node)) == "__name__"
    if isinstance(node, ast.Call) and node.args and dotted(node.args[0]) == "__name__":
        return (dotted(node.func) or "").endswith(("modules.get", "import_module"))
    return False


def added_names(text: str, module: str, names: Mapping[str, Term]) -> set[str] | None:
    """The names that it may give itself besides `names`, or None if they can be any."""
    hook = names.get("__getattr__")
    if hook and hook[0] != FUNCTION:
        return None
    signs = (*_MAY_ADD_NAMES, f"setattr({module.rpartition('.')[2]},", f"setattr({module},")

    def may_add_names(code: str) -> bool:
        searched = code.replace("ogger(__name__)", "")  # most modules make a logger
        return any(sign in searched for sign in signs)

    if not hook and not may_add_names(text):
        return set()
    try:
        # Any function may change the table from which a hook serves.
        return _Module(parse(text, module) if hook else _parse_only(text, module, may_add_names), module).added_names()
    except InputError:
        return None


class _Module:
    def __init__(self, tree: ast.Module, name: str) -> None:
        self.name = name
        self.parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def added_names(self) -> set[str] | None:
        added: set[str] = set()
        for node in self.parents:
            names = self._added_by(node)
            if names is None:
                return None
            added |= names
        return added

    def _added_by(self, node: ast.AST) -> set[str] | None:
        if isinstance(node, ast.FunctionDef) and self._is_hook(node):
            return None if node.decorator_list else self._served(node.body, _parameter(node))
        if isinstance(node, ast.NamedExpr) and not any(self._scopes(node)):  # the outline skips most expressions
            return {node.target.id}
        if self._is_own_namespace(node):
            return self._stored_in(node)
        if _is_own_module(node) and not self._is_only_read(node):
            return None
        if isinstance(node, (ast.Name, ast.Attribute)) and (dotted(node) or "").rpartition(".")[2] == "global_enum":
            return None
        if isinstance(node, ast.Call):
            callee = dotted(node.func)
            if callee in ("exec", "builtins.exec") and len(node.args) == 1:  # with no namespace of its own
                return None
            if callee == "setattr" and node.args and self._is_imported_self(node.args[0]):
                return None
        return set()

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        """The functions and classes around a node, innermost first."""
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, _SCOPES):
                yield node

    def _is_hook(self, function: ast.FunctionDef) -> bool:
        return function.name == "__getattr__" and not any(self._scopes(function))

    def _is_own_namespace(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call) or node.args:
            return False
        callee = dotted(node.func)
        return callee in ("globals", "builtins.globals") or (
            callee in ("vars", "locals") and not any(self._scopes(node))
        )

    def _is_imported_self(self, node: ast.expr) -> bool:
        """Whether it is the module's own name, and not a variable that happens to be called so."""
        name, last = dotted(node), self.name.rpartition(".")[2]
        if name not in (self.name, last):
            return False
        imported = (item.asname or item.name for item in self.parents if isinstance(item, ast.alias))
        return name == self.name or last in imported

    def _stored_in(self, namespace: ast.AST) -> set[str] | None:
        """The names that this use of `globals()` may add."""
        if self._is_only_read(namespace):
            return set()
        parent = self.parents[namespace]
        if not isinstance(parent, ast.Subscript):
            return None
        key, scope = subscript(parent), next(self._scopes(namespace), None)
        if isinstance(scope, ast.FunctionDef) and self._is_hook(scope) and dotted(key) == _parameter(scope):
            return set()  # `__getattr__` keeps what it has served
        return _texts([key])

    def _is_only_read(self, node: ast.AST) -> bool:
        """Whether what is done with a dictionary, a list or a module here certainly adds nothing to it."""
        parent = self.parents[node]
        if isinstance(parent, ast.Subscript):
            return not isinstance(parent.ctx, ast.Store)
        if isinstance(parent, ast.Attribute):
            return parent.attr in _READING_METHODS
        if isinstance(parent, ast.Call):
            return dotted(parent.func) in _READING_FUNCTIONS
        if isinstance(parent, ast.keyword):
            return parent.arg is None
        return isinstance(parent, (ast.Compare, ast.comprehension, ast.For, ast.Starred, ast.BinOp))

    def _served(self, body: list[ast.stmt], parameter: str) -> set[str] | None:
        """The names for which the body of a `__getattr__` may do anything but raise."""
        if not body:
            return None  # it runs off its end, and so answers None to every name
        first, rest = body[0], body[1:]
        if isinstance(first, ast.Raise):
            return set()
        if isinstance(first, ast.If) and (names := self._admitted(first.test, parameter)) is not None:
            others = self._served([*first.orelse, *rest], parameter)
            return None if others is None else names | others
        for node in ast.walk(first):
            rebinds = isinstance(node, ast.Name) and node.id == parameter and isinstance(node.ctx, ast.Store)
            if rebinds or isinstance(node, ast.Return):
                return None
        return self._served(rest, parameter)

    def _admitted(self, test: ast.expr, parameter: str) -> set[str] | None:
        """The only values of the parameter for which the test can hold."""
        if isinstance(test, ast.BoolOp):
            parts = [self._admitted(value, parameter) for value in test.values]
            known = [part for part in parts if part is not None]
            if known and (isinstance(test.op, ast.And) or len(known) == len(parts)):
                return {name for part in known for name in part}
        elif isinstance(test, ast.Compare) and dotted(test.left) == parameter:
            if isinstance(test.ops[0], ast.Eq):
                return _texts(test.comparators[:1])
            if isinstance(test.ops[0], ast.In):
                return self._members(test.comparators[0])
        return None

    def _members(self, node: ast.expr) -> set[str] | None:
        """The texts in a literal collection, which may stand in a variable that is set once and never changed."""
        if isinstance(node, ast.Name):
            uses = [item for item in self.parents if isinstance(item, ast.Name) and item.id == node.id]
            others = [use for use in uses if isinstance(use.ctx, ast.Store) or not self._is_only_read(use)]
            if len(others) != 1 or not isinstance(others[0].ctx, ast.Store):
                return None
            statement = self.parents[others[0]]
            if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or not statement.value:
                return None
            node = statement.value
        if isinstance(node, ast.Call) and dotted(node.func) == "frozenset" and node.args:
            node = node.args[0]
        if isinstance(node, ast.Dict):
            return _texts(node.keys)
        return _texts(node.elts) if isinstance(node, (ast.List, ast.Set, ast.Tuple)) else None


def _parameter(function: ast.FunctionDef) -> str:
    return next((argument.arg for argument in (*function.args.posonlyargs, *function.args.args)), "")


def _texts(nodes: Sequence[ast.expr | None]) -> set[str] | None:
    """None unless all of them are literal strings."""
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return set(texts) if len(texts) == len(nodes) else None
