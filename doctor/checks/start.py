"""Finds what stops a run before its first line: a program, module or file that is missing or cannot be read."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..core import looks
from ..core.model import Environment, Finding, Import, Location, Remedy, Run, Unchecked
from ..core.optional_files import read_optional_text
from ..knowledge.libraries import listed, loaded_by, module_of, package_of, package_of_program, started_package
from ..languages.python.index.installed import Installed
from ..languages.python.interpreter.project import has_module
from ..run.reading import standard_library
from .built_in import built_in
from .certainty import is_in_project, may_extend_path, meets_environment
from .facts import Facts
from .interface import Check
from .link.starts import may_be_own
from .severity import reach
from .syntax import syntax_findings


class Start(Check):
    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Finding | Unchecked]:
        run, tree = facts.run, self.context.installed
        yield from _slips(run, self.environment)
        yield from syntax_findings(run, self.environment)
        if tree is None or not tree.whole:
            yield from _unread_modules(run, lambda top: package_of(top) not in self.environment.packages)
            return
        yield from _files_gone(run, tree)
        if not meets_environment(run, self.environment):
            return
        for finding in (*_missing_program(run, tree), *_missing_entry(run, tree)):
            # A condition around the launch may test that it is there.
            yield replace(finding, reach=reach(run.launch.named and not run.launch.conditional))
        for finding in _missing_own_modules(run):
            yield replace(finding, reach=reach(run.launch.named))
        yield from _off_the_path(run, tree)


def _found(finding: Finding, phrase: str, location: Location | None) -> Finding:
    if location is None:
        return replace(finding, found=(phrase,))
    return replace(finding, found=(f"{phrase} at {location}",), locations=(location,))


def _slips(run: Run, environment: Environment) -> Iterator[Finding]:
    drops_returns = environment.machine.os == "windows" and not run.launch.scheduler  # its shells may be set to
    for item in run.launch.slips:
        if item.finding != "shell-script-crlf" or not drops_returns:
            finding = _found(built_in(item.finding, file=item.location.file), item.text, item.location)
            yield replace(finding, reach=reach(item.fatal))


def _missing_program(run: Run, tree: Installed) -> Iterator[Finding]:
    launch = run.launch
    name = os.path.basename(launch.executable or "")
    package = package_of_program(name)
    if not name or not (launch.program or package) or package in tree.environment.packages:
        return
    if launch.unchecked or looks.exists(os.path.join(launch.folder, launch.executable or "")):
        return
    path = launch.variables["PATH"].value if "PATH" in launch.variables else tree.environment.variables.get("PATH")
    folders = [os.path.join(launch.folder, folder) for folder in str(path or os.defpath).split(os.pathsep)]
    if not looks.which(name, os.pathsep.join([os.path.dirname(tree.interpreter.executable), *folders])):
        finding = built_in("program-not-found", program=name)
        if package:
            finding = replace(finding, packages=(package,), remedies=(Remedy(install=(package,)), *finding.remedies))
        yield _found(finding, f"no {name} in the environment or on PATH, for the launch", launch.location)


def _missing_entry(run: Run, tree: Installed) -> Iterator[Finding]:
    """The script or `-m` module. A job may be started from another folder, so one elsewhere in the project counts."""
    launch = run.launch
    if run.code.files or run.code.unparsed or launch.prepared or launch.unchecked:
        return
    if launch.script:
        path = os.path.join(launch.folder, launch.script)
        node_local = launch.scheduler and os.path.isabs(path)
        if not looks.lexists(path) and not node_local and not is_in_project({os.path.basename(path)}, run):
            yield _found(built_in("entry-not-found", name=launch.script), "no such file, run", launch.location)
    elif launch.module and _is_absent(launch.module, run, tree):
        phrase = f"no module {launch.module} that can be run, in the project or the environment, for the launch"
        yield _found(built_in("entry-not-found", name=launch.module), phrase, launch.location)


def _is_absent(module: str, run: Run, tree: Installed) -> bool:
    top = module.partition(".")[0]
    if tree.importable(top) is not False:  # the link check looks inside installed packages
        return False
    if has_module(top, [run.launch.folder]):
        is_package = looks.isdir(os.path.join(run.launch.folder, *module.split(".")))
        return not has_module(f"{module}.__main__" if is_package else module, [run.launch.folder])
    stated = run.launch.variables.get("PYTHONPATH")
    search_path = stated.value if stated else tree.environment.variables.get("PYTHONPATH")
    folders = [os.path.join(run.launch.folder, part) for part in str(search_path or "").split(os.pathsep)]
    if has_module(top, folders):
        return False
    return not run.launch.location or not is_in_project({top, f"{top}.py"}, run)


def _missing_own_modules(run: Run) -> Iterator[Finding]:
    if may_extend_path(replace(run, code=replace(run.code, unchecked=()))):
        return
    for item in run.code.missing:
        if item.certain:
            yield _found(built_in("project-module-not-found", name=item.module), "imported", item.location)


def _off_the_path(run: Run, tree: Installed) -> Iterator[Finding | Unchecked]:
    """Modules that lie above the script, where `python scripts/train.py` does not look."""
    if not run.launch.words or may_extend_path(run):
        yield from _unread_modules(run, lambda top: tree.importable(top) is False)
        return
    for top, item in _own_imports(run, lambda top: tree.importable(top) is False):
        yield _found(built_in("project-module-off-path", name=top), f"{top} is imported", item.location)


def _unread_modules(run: Run, is_absent: Callable[[str], bool]) -> Iterator[Unchecked]:
    for top, _ in _own_imports(run, is_absent) if run.launch.named else ():
        yield Unchecked(f"the module {top}", "it lies in the project, but it was not seen how the run finds it")


def _own_imports(run: Run, is_absent: Callable[[str], bool]) -> Iterator[tuple[str, Import]]:
    """Yields the imports that were taken for a library's, though only the project has such a module."""
    for item in run.code.imports:
        top = item.module.partition(".")[0]
        if item.certain and is_absent(top) and may_be_own(top, run) and top not in standard_library():
            yield top, item


def _files_gone(run: Run, tree: Installed) -> Iterator[Finding]:
    """Packages whose record lists a top-level file that is no longer there."""
    packages = tree.environment.packages
    tops = {item.module.partition(".")[0] for item in run.code.imports if item.certain}
    direct = {tree.owner(top) for top in tops} | {started_package(run.launch)}
    used = {name for package in direct if package for name in (package, *loaded_by(package))}
    tops.update(module_of(name).partition(".")[0] for name in (listed("stack") | used) & packages.keys())
    for top in sorted(tops):
        found, name = tree.find(top), tree.owner(top)
        metadata = packages[name].metadata_path if name else None
        if (found and found.source) or not name or not metadata:
            continue
        recorded = {
            line.partition(",")[0] for line in read_optional_text(os.path.join(metadata, "RECORD")).splitlines()
        }
        for file in recorded & {f"{top}/__init__.py", f"{top}.py"}:
            path = os.path.join(os.path.dirname(metadata), file)
            if looks.exists(path) or looks.exists(f"{path}c"):
                continue
            version = packages[name].version
            certain = not run.name or (name in used and run.launch.same_environment)
            yield replace(
                built_in("package-files-gone", package=name),
                reach=reach(certain),
                packages=(name,),
                found=(f"the record of {name} {version} lists {file}, which is not there",),
                remedies=(Remedy(install=(f"{name}=={version}" if version else name,), reinstall=True),),
            )
