"""What the interpreter is told from outside: the models of libraries' functions, the machine and the run's inputs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Callable, Dict, NamedTuple, TypeVar

from ....core.model import UNKNOWN, Location, Setting
from .values import Arguments, Table, Value

if TYPE_CHECKING:
    from .core import Interpreter

# Returns the call's result, or NotImplemented to have it treated as a call that is not read.
Model = Callable[["Interpreter", Arguments], Value]
_Model = TypeVar("_Model", bound=Model)


class Models(Dict[str, Model]):
    """Functions that stand in for those of libraries, by dotted name. A method gets its object first."""

    def add(self, *names: str) -> Callable[[_Model], _Model]:
        def register(model: _Model) -> _Model:
            self.update(dict.fromkeys(names, model))
            return model

        return register

    def require_receiver(self, owner: str, fits: Callable[[Value], bool]) -> None:
        """Has the methods of a class stand back where `Class.method(x)` is given an object that they do not know."""

        def checked(model: Model) -> Model:
            return lambda it, given: model(it, given) if fits(given.get(0)) else NotImplemented

        self.update({name: checked(model) for name, model in self.items() if name.rpartition(".")[0] == owner})


class Surroundings:
    """Knows nothing. `run/frameworks` fills it in for one launch."""

    def __init__(self) -> None:
        self.models = Models()
        self.constants: dict[str, Value] = {}  # library names whose value is known, such as `sys.argv`
        self.variables = Table()  # those that the launch or the program sets; None for one that is unset
        self.folder = "."
        self.inputs = Inputs()
        self.is_thin = False  # the script only calls a library's main function, which then gets most of the budget

    def inherited(self, name: str) -> Value:
        """Returns a variable that neither the launch nor the program sets, as a library would find it."""
        return UNKNOWN

    def dotenv_names(self) -> list[str] | None:
        """Returns the variables that the project's `.env` files name, or None if it may have one that is not here."""
        return None

    def read(self, path: str) -> str | None:
        """Returns the text of a file that the program opens, if it can be known."""
        return None

    def opened(self, it: Interpreter, path: str, kind: str = "file") -> None:
        """Hears that the program opens a "file" to read it, or insists that a "path" is there."""

    def called(self, name: str, given: Arguments) -> None:
        """Hears the last part of the name of a function that the project has called, other than its own."""

    def wrote(self, path: str | None) -> None:
        """Hears that the program writes a file, whose path may be unknown."""

    def exists(self, path: str) -> bool | None:
        return None

    def is_folder(self, path: str) -> bool | None:
        return None

    def lacks(self, top: str) -> bool:
        """Whether a top-level module is taken to be absent, though the environment does not say so."""
        return False

    def unknown_word(self, template: str) -> Value:
        """Returns what stands for an unknown field of a text that is being formatted, if that text is a command."""
        return UNKNOWN

    def set_by_launcher(self, name: str) -> bool:
        """Whether a variable is one that launchers set, which the project's code may then rely on `inherited` for."""
        return False

    def split(self, text: str) -> None:
        """Hears that the project takes a text apart, which may be one of its arguments."""

    def imported(self, it: Interpreter, top: str) -> None:
        """Hears that the project imports a library."""

    def imported_late(self, it: Interpreter, module: str, name: str) -> None:
        """Hears that a library's function certainly imports a module, or a name from it, and would not recover."""

    def is_library(self, top: str) -> bool:
        """Whether a top-level module is known to change none of its arguments, and to build no trainer."""
        return False

    def on_unread_call(self, it: Interpreter, name: str, given: Arguments) -> Value:
        """Sees each call of the project's that no model took. Returns its result, or NotImplemented."""
        return NotImplemented


class Input(NamedTuple):
    """Something that the user gave the run."""

    kind: str  # "argument", "omitted" (the arguments not given), "call", "flag", "word", "key", "variable" or "machine"
    call: tuple[Location, str] | None = None  # the place and the callee, for the first three
    name: str = ""
    part: object = None  # tells apart those with one name: a position, an option as typed, a key's file and path


class Inputs:
    """The values that the user wrote. One is to blame for an error if the error goes away when it is `hidden`."""

    def __init__(self, hidden: Iterable[Input] = ()) -> None:
        self.hidden = frozenset(hidden)
        self.seen: dict[Input, Setting] = {}
        self.reached: set[tuple[Location, str]] = set()  # the calls into libraries that were certainly made
        self.entered: set[tuple[str, int]] = set()  # the functions that certainly ran, by file and line
        self.choices: dict[str, list[str]] = {}  # for a text, the texts among which it was last looked for in vain

    def hides(self, key: Input, setting: Setting) -> bool:
        self.seen[key] = setting
        return key in self.hidden

    def excuse(self, call: tuple[Location, str], but: str) -> None:
        """Takes the arguments of the latest call off the suspects, except for one keyword."""
        for key in list(takewhile(lambda key: key.call == call, reversed(self.seen))):
            if key.name != but:
                del self.seen[key]

    def not_among(self, value: Value, choices: Iterable[Value]) -> None:
        texts = [choice for choice in choices if isinstance(choice, str)]
        if isinstance(value, str) and len(texts) > 1:
            self.choices[value] = texts
