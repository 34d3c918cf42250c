"""The structure of a shell script, as far as it decides which commands may run and what they see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union

from .lexer import MAX_DEPTH, ShellError, Token, tokenize


@dataclass(frozen=True)
class Command:
    words: tuple[Token, ...]
    stdin: Token | None = None  # a here-document
    outputs: tuple[Token, ...] = ()  # the files that it is redirected to


@dataclass(frozen=True)
class Group:
    body: tuple[Node, ...] = ()
    subshell: bool = False  # what it sets does not outlive it


@dataclass(frozen=True)
class Test:
    """What stands between `[[` and `]]`."""

    words: tuple[Token, ...]


@dataclass(frozen=True)
class Negation:
    body: Node


@dataclass(frozen=True)
class Chain:
    """Each runs if the one before it succeeded or, with `until_success`, if it failed."""

    body: tuple[Node, ...]
    until_success: bool = False


@dataclass(frozen=True)
class Choice:
    """The first arm whose test succeeds runs. The last has none."""

    tests: tuple[Node, ...]
    arms: tuple[Node, ...]


@dataclass(frozen=True)
class Match:
    """The test of one arm of a `case`."""

    subject: Token
    patterns: tuple[Token, ...]


@dataclass(frozen=True)
class Loop:
    body: Node
    test: Node | None = None  # of a `while`
    variable: Token | None = None  # of a `for`, with its
    items: tuple[Token, ...] | None = None


@dataclass(frozen=True)
class Function:
    name: str
    body: Node


Node = Union[Command, Group, Test, Negation, Chain, Choice, Match, Loop, Function]

# These succeed in a script that works, so what follows their `&&` is not conditional.
_STEPS = frozenset({"cd", "pushd", "export", "unset", "source", ".", "set", "mkdir", "echo", "conda", "module", "pip"})
_END_OF_ARM = (";;", ";&", ";;&", "esac")


def parse(text: str, line: int = 1) -> Group:
    return _Parser(tokenize(text, line)).block()


def commands(node: Node, certain: bool = True) -> Iterator[tuple[Command, bool]]:
    """Yields each command outside functions, and whether it runs in every script that works."""
    if isinstance(node, Command):
        yield from [(node, certain)] if node.words else []
    elif isinstance(node, (Loop, Negation)):
        yield from commands(node.body, False)
    elif isinstance(node, Choice):
        for child in (*node.tests, *node.arms):
            yield from commands(child, False)
    elif isinstance(node, (Group, Chain)):
        for child in node.body:
            yield from commands(child, certain and not getattr(node, "until_success", False))


def is_step(node: Node) -> bool:
    return isinstance(node, Command) and all(
        word.text in _STEPS or (word.text.partition("=")[0].isidentifier() and "=" in word.text)
        for word in node.words[:1]
    )


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.index = 0
        self.depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.index + ahead].text if self.index + ahead < len(self.tokens) else ""

    def take(self) -> Token:
        if not self.peek():
            raise ShellError("ends in the middle of a command", self.tokens[-1].line)
        self.index += 1
        return self.tokens[self.index - 1]

    def accept(self, *texts: str) -> bool:
        found = self.peek() in texts
        self.index += found
        return found

    def skip(self, *texts: str) -> None:
        while self.accept(*texts):
            pass

    def until(self, *texts: str) -> tuple[Token, ...]:
        """Returns the tokens before the next of those, and takes that one too."""
        start = self.index
        while self.take().text not in texts:
            pass
        return tuple(self.tokens[start : self.index - 1])

    def block(self, *ends: str) -> Group:
        """The commands up to one of `ends`, which is left unread."""
        body: list[Node] = []
        self.skip("\n", ";")
        while self.peek() and self.peek() not in ends:
            node = self.chain()
            body.append(Group((node,), subshell=True) if self.accept("&") else node)
            self.skip("\n", ";")
        return Group(tuple(body))

    def closed(self, end: str) -> Group:
        body = self.block(end)
        self.take()
        return body

    def chain(self) -> Node:
        parts, last = [self.pipeline()], ""
        while self.peek() in ("&&", "||"):
            operator = self.take().text
            self.skip("\n")
            if last and operator != last:
                parts = [Chain(tuple(parts), last == "||")]
            parts.append(self.pipeline())
            last = operator
        return Chain(tuple(parts), last == "||") if last else parts[0]

    def pipeline(self) -> Node:
        stages = [self.stage()]
        while self.accept("|", "|&"):
            self.skip("\n")
            stages.append(self.stage())
        return stages[0] if len(stages) == 1 else Group(tuple(Group((stage,), subshell=True) for stage in stages))

    def stage(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ShellError(f"nested deeper than the limit of {MAX_DEPTH} levels", self.tokens[self.index - 1].line)
        negated = self.accept("!")
        if self.peek() == "time" and self.peek(1) in ("(", "{", "for", "while"):
            self.take()
        node = self.compound()
        rest = self.command(required=node is None)  # after a compound command, its redirections
        self.depth -= 1
        whole = Group((rest, node)) if node and rest.outputs else node or rest
        return Negation(whole) if negated else whole

    def compound(self) -> Node | None:
        if self.accept("("):
            return Group(self.closed(")").body, subshell=True)
        if self.accept("{"):
            return self.closed("}")
        if self.accept("[["):
            return Test(self.until("]]"))
        if self.accept("if"):
            return self.conditional()
        if self.accept("case"):
            return self.case()
        if self.peek() in ("while", "until"):
            goes_on, test = self.take().text == "while", self.closed("do")
            return Loop(self.closed("done"), test if goes_on else Negation(test))
        if self.peek() in ("for", "select"):
            keyword, variable, words = self.take().text, self.take(), self.until("do", ";", "\n")
            self.skip("\n")
            body = self.closed("done") if self.accept("do") or self.peek() != "{" else self.stage()
            listed = keyword == "for" and bool(words) and words[0].text == "in"
            return Loop(body, variable=variable, items=words[1:] if listed else None)
        if self.accept("function") or (self.peek(1), self.peek(2)) == ("(", ")"):
            name = self.take().text
            if self.accept("("):
                self.take()
            self.skip("\n")
            return Function(name, self.stage())
        return None

    def conditional(self) -> Node:
        tests, arms = [self.closed("then")], [self.block("elif", "else", "fi")]
        while self.accept("elif"):
            tests.append(self.closed("then"))
            arms.append(self.block("elif", "else", "fi"))
        arms.append(self.closed("fi") if self.take().text == "else" else Group())
        return Choice(tuple(tests), tuple(arms))

    def case(self) -> Node:
        subject, tests, arms = self.take(), [], []
        self.until("in")
        self.skip("\n")
        while not self.accept("esac"):
            patterns = [token for token in self.until(")") if token.text not in ("(", "|")]
            tests.append(Match(subject, tuple(patterns)))
            arms.append(self.block(*_END_OF_ARM))
            self.skip("\n", *_END_OF_ARM[:-1])
        return Choice(tuple(tests), (*arms, Group()))

    def command(self, required: bool) -> Command:
        start, words, stdin, outputs = self.index, [], None, []
        while self.peek() and self.tokens[self.index].kind in (("word", "redirect") if required else ("redirect",)):
            token = self.take()
            if token.kind == "word":
                words.append(token)
            else:
                target = self.take()
                stdin = target if target.body is not None else stdin
                outputs += [target] if token.text.endswith((">", ">|")) else []
        if required and self.index == start:
            token = self.take()
            raise ShellError(f"unexpected {token.text!r}", token.line)
        return Command(tuple(words), stdin, tuple(outputs))
