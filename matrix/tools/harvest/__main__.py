"""Builds matrix/history from the real releases, and says what the new ones break."""

from __future__ import annotations

import argparse
import gc
import hashlib
import io
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, Dict, List, Set, Tuple, TypeVar

import index
from archive import Archive, Memo
from index import Published, download
from news import newest_releases, news
from survey import Survey

import envdoctor
from envdoctor.core.cache import default_folder
from envdoctor.core.documents import parse_toml
from envdoctor.core.files import read_text
from envdoctor.core.names import prefixes_of
from envdoctor.core.needs import CALL, MODULE, REQUIRE
from envdoctor.knowledge.history.format import Record, decode_need, write_history, write_newest
from envdoctor.knowledge.libraries import package_of
from envdoctor.knowledge.rules import shipped_rules
from envdoctor.knowledge.tables import matrix_path

HERE = Path(__file__).resolve().parent
_T = TypeVar("_T")
Surveyed = List[Dict[str, List[Any]]]
Questions = Tuple[Set[str], Set[str], Set[Tuple[str, str]]]  # modules, names, and callees with a keyword


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def code_version(*paths: Path) -> str:
    return digest(
        [file.read_bytes() for path in paths for file in (sorted(path.glob("*.py")) if path.is_dir() else [path])]
    )


def bisected(versions: Sequence[str], read: Callable[[int], _T]) -> list[_T]:
    """`read` for the first release of each minor version and the newest, and between two only where they differ."""
    series = [version.split(".")[:2] for version in versions]
    firsts = {number for number in range(len(versions)) if not number or series[number] != series[number - 1]}
    known = {number: read(number) for number in sorted({*firsts, len(versions) - 1})}
    pending = list(zip(known, list(known)[1:]))
    while pending:
        low, high = pending.pop()
        if high - low > 1 and known[low] != known[high]:
            middle = high - 1 if high in firsts else (low + high) // 2  # most changes come with a new minor version
            known[middle] = read(middle)
            pending += [(low, middle), (middle, high)]
    return [known[max(other for other in known if other <= number)] for number in range(len(versions))]


@dataclass(frozen=True)
class Job:
    library: str
    libraries: Mapping[str, Mapping[str, Any]]
    releases: Sequence[Published]
    cache: Path

    def each(self, key: object, read: Callable[[Survey], _T]) -> list[_T]:
        """One result for each release. They are kept for as long as the code that reads them stays the same."""
        package = Path(envdoctor.__file__).parent
        python = package / "languages" / "python"
        memo = Memo(self.cache / f"{self.library}-{code_version(python / 'index')}.sqlite")
        options = self.libraries[self.library]
        tracked = sorted(name for name, stated in self.libraries.items() if stated.get("source", True))
        version = digest(
            key,
            options,
            tracked,
            code_version(
                HERE / "survey.py",
                HERE / "archive.py",
                package / "checks" / "link",
                python / "interpreter",
                Path(matrix_path("tables", "link.toml")),
            ),
        )

        def survey(release: Published) -> _T:
            sys.stderr.write(f"{self.library} {release.version}\n")
            stream = download(release, self.cache)
            archive = Archive(self.library, stream if release.wheel else io.BytesIO(stream.read()), release.wheel, memo)
            return read(Survey(archive, options, tracked))

        def result(number: int) -> _T:
            release = self.releases[number]
            value: _T = memo.get(f"{release.version} {version}", lambda: survey(release))
            memo.commit()
            gc.collect(0)  # all that this release made; the full collections would rescan every earlier result
            return value

        gc.disable()
        return bisected([release.version for release in self.releases], result)

    def survey(self) -> Surveyed:
        return self.each("record", Survey.record)

    def absences(self, questions: Questions) -> list[list[Record]]:
        if not self.libraries[self.library].get("source", True):
            return [[] for _ in self.releases]
        modules, names, keywords = sorted(questions[0]), sorted(questions[1]), sorted(questions[2])
        return self.each((modules, names, keywords), lambda survey: survey.absences(modules, names, keywords))


def questions_for(surveyed: Mapping[str, Surveyed]) -> dict[str, Questions]:
    """For each library, all that any of its releases offers and all that another library needs of it."""
    asked: dict[str, Questions] = {name: (set(), set(), set()) for name in surveyed}
    for library, records in surveyed.items():
        distinct = list({id(record): record for record in records}.values())
        for record in distinct:
            for questions, key in zip(asked[library], ("modules", "names", "keywords")):
                questions.update(record[key])  # type: ignore[attr-defined]
        for need in map(
            decode_need, {fact[2] for record in distinct for fact in record["facts"] if fact[0] == "needs"}
        ):
            modules, names, keywords = asked.get(package_of(need.target.partition(".")[0]), (set(), set(), set()))
            if need.kind == CALL:
                keywords.update((need.target, keyword) for keyword in need.keywords)
            elif need.kind != REQUIRE:
                (modules if need.kind == MODULE else names).add(need.target)
    return asked


def facts_of(
    job: Job, surveyed: Surveyed, absences: list[list[Record]], useful: Callable[[Record], bool]
) -> Iterator[set[Record]]:
    for release, record, absent in zip(job.releases, surveyed, absences):
        stated = [("python", "", release.pythons)] if release.pythons else []
        if release.yanked:
            stated.append(("yanked", "", "yes"))
        yield {*filter(useful, record["facts"]), *absent, *stated}


def usefulness(
    surveyed: Mapping[str, Surveyed], absences: Mapping[str, list[list[Record]]]
) -> Callable[[Record], bool]:
    """A need is worth storing if some release fails it, or if it loads code that has needs of its own."""
    facts = {fact for records in surveyed.values() for record in records for fact in record["facts"]}
    absent = {f"{subject}.{item}" for releases in absences.values() for _, subject, item in set().union(*releases)}
    entries: set[str] = set()

    def useful(record: Record) -> bool:
        if record[0] != "needs":
            return record[0] != "like" or record[1] in entries
        need = decode_need(record[2])
        if need.kind == CALL:
            return f"{need.target}()" in entries or any(f"{need.target}.{word}" in absent for word in need.keywords)
        top, *inner = prefixes_of(need.target)
        names, foreign = set(inner), top != need.module.partition(".")[0]
        return need.kind == REQUIRE or not names or bool(names & entries) or (foreign and bool(names & absent))

    while (
        more := {
            fact[1 if fact[0] == "needs" else 2] for fact in facts if fact[0] in ("needs", "like") and useful(fact)
        }
        - entries
    ):
        entries |= more
    return lru_cache(maxsize=None)(useful)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index-url", help="a package index with the JSON API (default: pip's)")
    parser.add_argument("--cache", type=Path, default=Path(default_folder(), "harvest"))
    parser.add_argument("--libraries", type=Path, default=HERE / "libraries.toml")
    parser.add_argument("--output", type=Path, default=HERE.parents[1] / "history")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--since", type=date.fromisoformat, metavar="DAY", help="harvest nothing: tell the news since")
    options = parser.parse_args()
    before = newest_releases(str(options.since or date.max))
    if not options.since:
        url = options.index_url or index.default_index() or parser.error("pip is not installed here: give --index-url")
        harvest(url, options)
    if options.output.samefile(matrix_path("history")):  # the checks read no other
        sys.stdout.write(news(before, newest_releases(str(date.max)), shipped_rules()))


def harvest(url: str, options: argparse.Namespace) -> None:
    libraries = parse_toml(read_text(str(options.libraries)), str(options.libraries))
    for folder in (options.cache, options.output):
        folder.mkdir(parents=True, exist_ok=True)
    jobs = [Job(name, libraries, index.releases(url, name), options.cache) for name in libraries]
    jobs.sort(
        key=lambda job: -len(job.releases) * (1 + len(libraries[job.library].get("skip", "")))
    )  # the slowest first
    with ProcessPoolExecutor(options.jobs) as pool:
        surveyed = dict(zip((job.library for job in jobs), pool.map(Job.survey, jobs)))
        asked = questions_for(surveyed)
        absences = dict(zip(surveyed, pool.map(Job.absences, jobs, [asked[job.library] for job in jobs])))
    useful = usefulness(surveyed, absences)
    for job in jobs:
        days = {release.version: release.day for release in job.releases}
        facts = list(facts_of(job, surveyed[job.library], absences[job.library], useful))
        (options.output / f"{job.library}.tsv").write_bytes(write_history(job.library, days, facts).encode())
    day = max(release.day for job in jobs for release in job.releases)
    neighbours = [name for name, stated in libraries.items() if not stated.get("source", True)]
    newest = {job.library: job.releases[-1].version for job in jobs if job.library not in neighbours}
    (options.output / "newest.toml").write_bytes(write_newest(day, newest, neighbours).encode())


if __name__ == "__main__":
    main()
