"""The state of one reading, and the operations that every part of the interpreter uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Location
from . import attributes, calls, expressions, statements
from .errors import OutOfSteps, Raised, exception, is_clean_exit
from .heap import Heap
from .library import STANDARD
from .recorder import Recorder
from .surroundings import Surroundings
from .values import MISSING, Arguments, Frame, Value, now

if TYPE_CHECKING:
    from .installed import Libraries
    from .project import Project

MAX_STEPS = 2_000_000  # a step is a statement, an expression, or an item that is copied
_LOAD_STEPS = 40_000  # for one name of a library's module
_ALL_LOAD_STEPS = 400_000


class Interpreter:
    """With `strict`, a fault ends the reading as it ends the run. Otherwise only a `raise` does."""

    def __init__(
        self, project: Project, surroundings: Surroundings, libraries: Libraries | None = None, strict: bool = False
    ) -> None:
        self.project, self.surroundings, self.libraries, self.strict = project, surroundings, libraries, strict
        self.models = {**STANDARD, **surroundings.models}
        self.inputs = surroundings.inputs
        self.heap, self.recorder = Heap(), Recorder(self)
        self.steps_left, self.load_steps_left = MAX_STEPS, _ALL_LOAD_STEPS
        self.library_steps_left = calls.ALL_LIBRARY_STEPS
        self.depth = 0
        self.decided = True  # no undecided branch stands around this point
        self.speculating = False  # inside a call that is only followed for what it may change
        self.catching = False  # a `try` around this point may recover from an error
        self.is_loading = False  # inside `loading`, which the run itself may never get to
        self.may_have_ended = False  # an undecided branch of a library has left the program without an error
        self.may_have_quit = False  # one of the project's has: what follows then either happens, or nothing is trained
        self.has_trained = False  # a library has run a loop, in which hooks have changed more than was followed
        self.wording = False  # an error's message is being built, in which an unknown part becomes dots
        self.suspicious = False  # a fault was passed over because the reading is not strict
        self.handling: Raised | None = None
        self.frame: Frame = project.entry.scope
        self.line = 0  # in `frame`
        self.place = Location(project.entry.path)  # the project's line that is being followed

    @property
    def certain(self) -> bool:
        """Whether the run gets to this point, unless it fails or the project quits before."""
        return self.decided and not self.heap.risk and not self.may_have_ended

    @property
    def unavoidable(self) -> bool:
        """Whether a failure at this point means that the run cannot end well."""
        return self.certain and not self.may_have_quit

    def may_exit(self, error: Raised) -> None:
        """Notes an exception that only some runs raise."""
        if self.strict and is_clean_exit(error):
            self.may_have_quit |= error.module.in_project
            self.may_have_ended |= not error.module.in_project

    @property
    def steps_spent(self) -> int:
        return calls.ALL_LIBRARY_STEPS - self.library_steps_left + _ALL_LOAD_STEPS - self.load_steps_left

    def doubt(self) -> None:
        """What follows may not run. The caller restores `decided` and `heap.since`."""
        self.decided, self.heap.since = False, now()

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """What is followed inside may not run, so an error in it proves nothing."""
        before = self.decided, self.heap.since
        self.doubt()
        try:
            yield
        except Raised:
            self.may_raise()
        finally:
            self.decided, self.heap.since = before

    def may_raise(self) -> None:
        """Notes something whose outcome is unknown, and which may therefore jump to a handler."""
        if self.catching and not self.heap.risk:
            self.heap.risk = now()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Follows what a library did when it was imported, whatever branch first needs it."""
        heap, start, allowed = self.heap, now(), min(_LOAD_STEPS, self.load_steps_left)
        state = self.decided, self.speculating, self.catching, self.wording, self.steps_left, self.depth
        place = heap.since, heap.risk, self.frame, self.line, self.is_loading
        self.is_loading = True
        self.decided, self.speculating, self.catching, self.wording = True, False, False, False
        heap.since, heap.risk, self.steps_left, self.depth = 0, 0, allowed, self.depth // 2
        try:
            yield
        finally:
            self.load_steps_left -= allowed - self.steps_left
            self.decided, self.speculating, self.catching, self.wording, self.steps_left, self.depth = state
            heap.since, heap.risk, self.frame, self.line, self.is_loading = place
            heap.loads.append((start, now()))

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps

    def fail(self, kind: str, message: str, sure: bool = False, about: Sequence[Value] = ()) -> Value:
        """Raises an error that Python or a modelled function would, such as a KeyError.

        `sure` says that it needs no input to blame, since no gap in what we follow could have caused it. `about` holds
        the values that the failed operation was given.
        """
        if not self.strict and not self.catching:
            self.suspicious |= self.certain
            return UNKNOWN
        raise Raised(self, exception(kind, message), sure=sure, about=about)

    def evaluate(self, node: ast.expr | None, frame: Frame) -> Value:
        self.steps_left -= 1
        return expressions.EVALUATORS.get(type(node), expressions.unknown)(self, node, frame)

    def bind(self, name: str, value: Value, frame: Frame) -> None:
        if name in frame.outer_names:
            self.heap.store_name(frame.outer_names[name], name, value)
            return
        if frame.journal is not None:
            frame.journal.setdefault(name, frame.names.get(name, MISSING))
        frame.names[name] = value

    def apply(self, target: Value, *args: Value) -> Value:
        return calls.call(self, target, Arguments(args))

    # The parts of the interpreter reach each other through these, and so need not import each other.
    execute = statements.execute
    assign = statements.assign
    call = calls.call
    attribute = attributes.attribute
    special = attributes.special
    resolve = attributes.resolve
