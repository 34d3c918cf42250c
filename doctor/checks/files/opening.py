"""One use of a file in one run: where it leads on this machine, and how a finding about it is worded."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...core import looks
from ...core.model import UNKNOWN, Finding, Unchecked
from ...core.model.run import Use
from ...run.artifacts import hub
from ...run.artifacts.headers import Damaged
from ...run.artifacts.model import ModelFolder, find_model
from ..built_in import built_in
from ..facts import Facts
from ..facts.values import stated
from ..rules.apply import phrases
from ..severity import reach

_SHOWN = 3  # of the damaged files of one use


@dataclass
class Opening:
    use: Use
    facts: Facts

    def variable(self, name: str) -> object:
        return self.facts.variable(name).value

    def option(self, name: str) -> object:
        return self.use.options.get(name)

    def here(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.facts.run.launch.folder, path))

    @property
    def path(self) -> str:
        return self.here(self.use.path)

    @property
    def is_hub_id(self) -> bool:
        return hub.is_id(self.use.path, self.facts.run.launch.folder)

    @cached_property
    def model(self) -> ModelFolder | None:
        """The folder that `from_pretrained` would read, if it is here."""
        return find_model(self.use, self.facts.run.launch.folder, self.variable)

    @property
    def is_final(self) -> bool:
        """Whether what is absent now is absent when the run opens it."""
        launch, environment = self.facts.run.launch, self.facts.environment
        on_this_machine = (
            environment.interpreter and launch.words and launch.named and not environment.variables.get("CI")
        )
        path = os.path.abspath(self.path)
        shared = path.startswith((os.getcwd() + os.sep, os.path.expanduser("~") + os.sep))
        elsewhere = (launch.scheduler and not shared) or not launch.same_environment or launch.unchecked
        return bool(on_this_machine) and not (elsewhere or launch.prepared or self.use.may_be_made or self._moves)

    @property
    def _moves(self) -> bool:
        """Whether the run may change its folder, as Hydra did by default before 1.2."""
        calls = self.facts.run.code.calls
        hydra = [call for call in calls if call.callee == "hydra.main"]
        stays = all(getattr(call.keywords.get("version_base"), "value", "1.1") != "1.1" for call in hydra)
        asked = any("chdir" in word for word in self.facts.run.launch.arguments)
        return not os.path.isabs(self.use.path) and (
            asked or not stays or any(call.callee == "os.chdir" for call in calls)
        )

    def finding(self, finding_id: str, *found: str, certain: bool = True, **words: object) -> Finding:
        use, launch = self.use, self.facts.run.launch
        evidence = stated(use.origin).evidence if use.origin else ()
        named = phrases(evidence) or [f"{use.path!r} at {use.place}" if use.place else repr(use.path)]
        certain &= use.certain and not (use.may_be_made or use.avoidable or launch.conditional or launch.prepared)
        return replace(
            built_in(finding_id, **words),
            found=(*named, *found),
            subject=use.path,
            locations=tuple(dict.fromkeys(filter(None, [use.origin.location if use.origin else None, use.place]))),
            reach=reach(certain and bool(launch.words or launch.named)),
        )

    def absent(self, what: str, path: str | None = None) -> Iterator[Finding | Unchecked]:
        """A use that may not happen is often behind a test of this very file, so nothing is said of it."""
        path = path or self.path
        if looks.islink(path):
            yield from self.problems({path: Damaged("is a link to nothing")})
        elif self.use.certain and self.is_final and not self.facts.run.launch.conditional:
            yield self.finding("file-not-found", f"there is no {path}", what=what)
        elif self.use.certain and self.facts.run.launch.named and not (self.use.may_be_made and self._is_output(path)):
            hope = "an earlier call may make it" if self.use.may_be_made else "check on the machine that trains"
            yield Unchecked(path, f"the run opens this {what}, but it is not here; {hope}")

    def _is_output(self, path: str) -> bool:
        folders = (self.here(use.path) for use in self.facts.run.uses if use.kind == "output")
        return any(f"{path}{os.sep}".startswith(f"{folder}{os.sep}") for folder in folders)

    def problems(self, problems: Mapping[str, Exception]) -> Iterator[Finding | Unchecked]:
        damaged = [f"{path} {problem}" for path, problem in problems.items() if isinstance(problem, Damaged)]
        if damaged:
            more = [f"and {len(damaged) - _SHOWN} more"] if damaged[_SHOWN:] else []
            # A checkout without its large files is usual where the run does not start.
            if self.is_final or self.use.may_be_made or not self.facts.environment.variables.get("CI"):
                yield self.finding("file-damaged", *damaged[:_SHOWN], *more, certain=self.is_final)
            else:
                yield Unchecked(self.use.path, f"{damaged[0]}; check on the machine that trains")
        for path, problem in list(problems.items())[:1] if not damaged else ():
            yield Unchecked(path, f"it {problem}")

    @property
    def bits(self) -> int | None:
        """To how many the call has bitsandbytes quantise the model, if it is seen to."""
        asked = (
            bits
            for bits in (4, 8)
            if self.option(f"load_in_{bits}bit") is True or self.option("quantization_config") == f"{bits}bit"
        )
        return next(asked, None)

    def may_be_set(self, *names: str) -> bool:
        """Whether the call is seen to pass one of those options."""
        return any(self.option(name) is UNKNOWN or self.option(name) for name in names)
