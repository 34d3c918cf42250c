"""One training run: how it is launched, its code and its settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .code import Code, Import, Refusal
from .values import Location, Setting, Unchecked


@dataclass(frozen=True)
class Install:
    """One thing that a `pip install` in the user's script or notebook asks for."""

    name: str | None  # None for a requirements file, a path or an unknown word
    versions: str | None  # as written after the name; None when it replaces whatever is installed
    location: Location | None = None


@dataclass(frozen=True)
class ShellSlip:
    """A mistake in the shell text that leads to a launch."""

    finding: str  # the id that reports it
    text: str
    location: Location
    fatal: bool = True  # the shell or sbatch certainly trips over it


@dataclass(frozen=True)
class Use:
    """A file or folder that the run opens."""

    kind: str  # one of those in matrix/tables/files.toml
    path: str  # as it is given, which for a model may be a Hub id
    place: Location | None  # of the call
    origin: Setting | None = None  # the flag or key that names it, if that is known
    certain: bool = True
    may_be_made: bool = False  # an earlier call may write it
    options: Mapping[str, object] = field(default_factory=dict)  # the call's keywords; "*" stands for unseen ones
    avoidable: bool = False  # the project may quit before it


@dataclass(frozen=True)
class Launch:
    """A launch line taken apart. `None` is unknown."""

    name: str = field(default="", compare=False)  # what messages call its run
    words: tuple[str, ...] = ()  # the line as typed; empty when only files were given
    location: Location | None = None  # where it stands, if in a shell script
    folder: str = "."  # what its relative paths start from
    launcher: str | None = None  # "python", "torchrun", "torch.distributed.launch", "accelerate", "deepspeed", ...
    executable: str | None = None  # the first program as typed, which says which environment it would use
    options: Mapping[str, Setting] = field(default_factory=dict)  # the launcher's, by long name with underscores
    script: str | None = None
    module: str | None = None  # after -m
    program: str | None = None  # a console script such as `llamafactory-cli`
    launcher_words: tuple[str | None, ...] = ()  # what the launcher receives; None for a word of unknown value
    arguments: tuple[str, ...] = ()  # what the script, module or program receives
    unresolved: frozenset[int] = frozenset()  # indexes of the arguments that hold a shell expansion of unknown value
    variables: Mapping[str, Setting] = field(default_factory=dict)
    borrowed: Mapping[str, str] = field(default_factory=dict, compare=False)  # the caller's variables that it expands
    slurm: Mapping[str, Setting] = field(default_factory=dict)  # sbatch's and srun's options, by long name
    container: Mapping[str, Setting] = field(default_factory=dict)  # what `docker run` limits: "gpus" and "shm_mib"
    scheduler: str | None = None  # "sbatch" or "srun": the run happens on a machine that need not be this one
    installs: tuple[Install, ...] = ()  # what is installed on the way to it
    same_environment: bool = True  # False when a wrapper or an earlier step may change what is installed or on PATH
    prepared: bool = False  # an earlier command may have made files that are not here yet
    made_folders: tuple[str | None, ...] = ()  # by an earlier `mkdir`
    written_files: tuple[str, ...] = ()  # written or removed by an earlier command
    conditional: bool = False  # it stands in a branch or a loop of the shell
    wrapped: bool = False  # mpirun, ssh or the like starts it, perhaps on several hosts
    named: bool = True  # False for what was only found in a folder
    slips: tuple[ShellSlip, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()

    @property
    def is_on_later_node(self) -> bool:
        """Whether it plainly does not start rank 0, which may need what the other nodes lack."""
        stated = (self.options[name].value for name in ("node_rank", "machine_rank") if name in self.options)
        return any(type(value) is int and value > 0 for value in stated)


@dataclass(frozen=True)
class Run:
    """The empty `Run()` stands for "no run was given"."""

    name: str = ""
    launch: Launch = field(default_factory=Launch)
    code: Code = field(default_factory=Code)
    settings: Mapping[str, tuple[Setting, ...]] = field(default_factory=dict)  # "hf.fp16": the one in force first
    entries: Mapping[str, str] = field(default_factory=dict)  # namespace in use -> its class, or "" when not seen
    seen: frozenset[str] = frozenset()  # namespaces that were seen whole, so that defaults count
    unused: frozenset[str] = frozenset()  # namespaces that the run is known not to use
    variables: Mapping[str, Setting] = field(default_factory=dict)  # set or unset by the launch line or the script
    unchecked: tuple[Unchecked, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    late_imports: tuple[Import, ...] = ()  # those in the libraries' functions that it gets to
    uses: tuple[Use, ...] = ()
    taken: tuple[str, ...] = ()  # the configs and overrides that its code was seen to load

    @property
    def may_import_anything(self) -> bool:
        """Whether no run was given, or one of an installed program, whose imports are not listed."""
        return not self.name or self.launch.program is not None
