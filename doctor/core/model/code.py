"""What the user's Python says, as far as it can be known without running it.

Names are dotted and have their aliases resolved: `pl.Trainer` is `pytorch_lightning.Trainer`.
A value is a literal, a list or dict of values, a `Symbol`, a `Call` or `UNKNOWN`. A dict that may hold more has the key
`UNKNOWN`.
`certain` means that the run reaches the place: no undecided branch, `try` or uncalled function stands before it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .values import Location, Setting, Unchecked

_MODULES = "sys.modules."


@dataclass(frozen=True)
class Symbol:
    """A name from a library used as a value, such as `torch.float16`."""

    name: str


@dataclass(frozen=True)
class Import:
    """`import module`, or `from module import name`, of something outside the user's project."""

    module: str
    name: str | None
    location: Location
    certain: bool = True
    via: tuple[Location, ...] = ()  # the local imports that lead from the script to this file
    importer: str = ""  # the library's module that makes it; then `via` is the project's line that calls the library

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


@dataclass(frozen=True)
class Reference:
    """A use of a library's attribute, such as `np.float_`."""

    name: str
    location: Location
    certain: bool = True
    of_result: bool = False  # the attribute of what a call returned, named like a method


@dataclass(frozen=True, eq=False)
class Call:
    """A call into a library, which also stands for its result.

    A method of that result is called `callee.method`, and one of an unknown object `?.method`.
    Building a subclass counts as calling the library's class, with the arguments that reach it.
    """

    callee: str
    location: Location
    args: tuple[object, ...] = ()
    keywords: Mapping[str, Setting] = field(default_factory=dict)
    open: bool = False  # it also unpacks arguments that cannot be seen
    certain: bool = True
    direct: bool = True  # `callee` is the library's own name for it, and the keywords stand in the code


@dataclass(frozen=True)
class Method:
    parameters: tuple[str, ...]  # without `self`
    variadic: bool  # takes *args or **kwargs
    location: Location
    required: tuple[str, ...] = ()  # the parameters without a default


@dataclass(frozen=True, eq=False)
class Class:
    """A class of the user's, with what it inherits from the user's other classes merged in."""

    name: str
    location: Location
    bases: tuple[str, ...]  # the library classes behind it; "?" for one that could not be resolved
    methods: Mapping[str, Method] = field(default_factory=dict)
    used: bool = False  # the run certainly builds it or hands it to a library


@dataclass(frozen=True)
class Assignment:
    """An attribute that is set: on a module (`torch.backends.cudnn.benchmark`), a result, or `self`."""

    name: str  # dotted like a method; a variable is `os.environ.NAME`
    value: object
    location: Location
    certain: bool = True
    target: Call | None = None  # the call that made the object
    calls_before: int = 0  # how many of the run's calls came earlier


@dataclass(frozen=True)
class Unparsed:
    """A file of the user's with a syntax error."""

    location: Location
    message: str
    in_every_python: bool = False  # no newer syntax could explain it
    certain: bool = True


@dataclass(frozen=True)
class Refusal:
    """An exception that ends the run."""

    error: str  # its class, without the module
    message: str
    site: Location  # the line that raises; in a library, from its package on
    package: str | None  # that the line belongs to; None for the project's own
    place: Location | None  # the project's line that leads there; None for a launcher
    callee: str = ""  # what the project calls there
    blamed: Mapping[str, Setting] = field(default_factory=dict)  # by name, the inputs without which it would not be
    nearest: str | None = None  # the valid choice that is most like the refused one
    wanted: str | None = None  # a package that is not installed, and that the code looked for just before
    override: bool = False  # the library calls a method of the project's with arguments that it does not take
    certain: bool = True  # False for an override that the run may never call


@dataclass(frozen=True)
class Code:
    """One script, with the local modules that it imports."""

    files: tuple[str, ...] = ()
    imports: tuple[Import, ...] = ()
    references: tuple[Reference, ...] = ()
    calls: tuple[Call, ...] = ()
    classes: tuple[Class, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    adaptive: frozenset[Location] = frozenset()  # lines under a test of versions or the platform, or with a fallback
    main_guard: bool | None = None  # the script tests `__name__`; None for a notebook
    unparsed: tuple[Unparsed, ...] = ()  # the files that envdoctor's own Python refuses
    missing: tuple[Import, ...] = ()  # imports of modules that a package of the user's does not have
    complete: bool = False  # every file that the run executes outside the libraries was read
    unchecked: tuple[Unchecked, ...] = ()

    @cached_property
    def stand_ins(self) -> frozenset[str]:
        """The names under which it puts a module into `sys.modules`."""
        names = [item.name[len(_MODULES) :] for item in self.assignments if item.name.startswith(_MODULES)]
        for call in self.calls:
            if call.callee in (f"{_MODULES}setdefault", f"{_MODULES}update") and call.args:
                keys = call.args[0] if isinstance(call.args[0], dict) else call.args[:1]
                names += [key for key in keys if isinstance(key, str)]
        return frozenset(names)
