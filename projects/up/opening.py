"""The project that `ato up` opens: the one that a file became, or a new one. No row is imported twice."""

import shlex
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table
from ato.projects import connecting
from ato.projects.importing.cells import Coded
from ato.projects.importing.options import Imported, ImportOptions
from ato.projects.importing.rows import read_rows
from ato.projects.importing.run import import_table, layout_for, new_config
from ato.projects.page import config_of_existing
from ato.projects.up import sample, sources
from ato.projects.up.finding import find_source
from ato.projects.up.sources import Source
from ato.runtime import progress
from ato.runtime.fingerprints import fingerprint
from ato.studio.api.client import Project, Studio
from ato.studio.exports.files import is_task

TITLE_LENGTH = 50
OTHERS_SHOWN = 5


@dataclass(frozen=True)
class Request:
    """What was asked for. With neither `file` nor `demo`, it is the project `title`, or else the last one."""

    importing: ImportOptions
    file: Path | None = None
    demo: bool = False
    title: str | None = None
    label_config: str | None = None
    text: str | None = None
    encoding: str | None = None
    header: bool = True
    table: Table | None = None

    @property
    def path(self) -> str | None:
        return None if self.file is None else str(self.file.resolve())


def prepare(request: Request) -> Request:
    """Read and check the input, so that a fault in it is told before any server starts."""
    if request.title is not None and not 3 <= len(request.title) <= TITLE_LENGTH:
        raise AtoError(f"Label Studio takes titles of 3 to {TITLE_LENGTH} characters. Give another --title.")
    known = sources.load()
    last = next((source for source in known if request.title in (None, source.title)), None)
    if last and request.importing.budget and request.file is None and not request.demo:
        file = Path(last.path) if last.path else None
        request = replace(request, file=file, demo=file is None, encoding=last.encoding, header=last.header)
    if request.file is None:
        return request
    earlier = next((source for source in known if source.is_at(request.path)), None)
    if earlier and not request.file.exists():
        return request
    text = request.text or (earlier.text if earlier else None)
    table = read_rows(request.file, text, request.encoding, request.header)
    # The config of a project that exists is not known yet, but labels that the given one lacks can be listed now.
    if earlier is None or (request.importing.coded.labels and request.label_config):
        options = replace(request.importing, text=text, coded=_coded(request, earlier))
        with progress.quietly():
            layout_for(table, new_config(table, request.label_config, options), options)
    return replace(request, text=text, table=table)


def _coded(request: Request, source: Source | None) -> Coded:
    """What this start says, over what earlier ones said."""
    given = {name: value for name, value in vars(request.importing.coded).items() if value not in ([], None, True)}
    return Coded(**(source.coded if source else {}) | given)


class Opening:
    """`open` gives the project's id, and leaves in `said` what was done, and in `added` how many rows."""

    def __init__(self, studio: Studio, backend_url: str, request: Request) -> None:
        self.said: list[str] = []
        self.added = 0
        self._studio, self._backend_url, self._request = studio, backend_url, request
        projects = map(studio.project, sorted(studio.project_titles()))
        self._projects = {project.uid: project for project in projects}
        self._sources: list[Source] = []
        self._deleted: list[Source] = []
        for source in sources.load():
            # An import that was cut off left only the title.
            if not source.project and (project := self._titled(source.title)):
                source.project = project.uid
            if source.project:
                (self._sources if source.project in self._projects else self._deleted).append(source)

    def open(self) -> int:
        request = self._request
        if request.table is not None:
            project = self._open_file(request.table)
        elif not request.demo and (last := self._without_file()):
            project = self._resume(self._update_page(last))
        else:
            importing = request.importing if request.label_config else sample.with_labels(request.importing)
            self._request = replace(request, demo=True, importing=importing)
            project = self._open_file(sample.sample())
        if others := [_named(other) for other in self._projects.values() if other.id != project.id]:
            more = f" and {len(others) - OTHERS_SHOWN} more" if len(others) > OTHERS_SHOWN else ""
            self.said.append(f"Also on this server: {'; '.join(others[-OTHERS_SHOWN:])}{more}.")
        return project.id

    def _without_file(self) -> Project | None:
        request = self._request
        source = next((each for each in self._fitting() if request.file is None or each.is_at(request.path)), None)
        if request.file is not None:
            if source is None:
                raise AtoError(f"{request.file} is gone, and so is its project. Give another file, or none.")
            self.said.append(f"{request.file} is no longer there, but its project does not need it.")
        if source is not None:
            if not source.imported:
                command = shlex.join(["ato", "up", source.path or "--demo"])
                self.said.append(f"The import was cut off. To finish it, stop this and run: {command}")
            self._remember(source)
            return self._projects[source.project]
        if request.title is not None:
            if self._projects and self._titled(request.title) is None:
                raise AtoError(f"No project has the title {quoted(request.title)}. Give a file or --demo to make one.")
            return self._titled(request.title)
        # With no record, the user's newest project; else an earlier demo, if anyone has worked in it.
        own = [each for each in self._projects.values() if not each.fields["title"].startswith(sample.NAME)]
        used = [each for each in self._projects.values() if each.fields["total_annotations_number"]]
        return next(reversed(own or used), None)

    def _open_file(self, table: Table) -> Project:
        request = self._request
        source, rows = self._source_of(table)
        columns = (request.text or source.text, request.importing.gold or source.gold)
        if source.size and columns != (source.text, source.gold):
            self.said.append("--text and --gold change no task that is there. A new --title starts a second project.")
        source.seen_at(request.path)
        source.size = len(rows)
        source.text, source.gold = columns
        source.encoding, source.header = request.encoding, request.header
        source.budget = request.importing.budget or source.budget
        self._remember(source)
        project, is_first = self._projects.get(source.project), not source.imported
        if project is not None:
            project = self._update_page(project)
        done = self._import(table, source, rows, project)
        if done is not None:
            project = self._studio.project(done.project)
            source.project, self.added = project.uid, done.created
            self._remember(source)
        assert project is not None
        if project.uid in self._projects:
            self._resume(project, done, connect=is_first)
        else:
            assert done is not None
            labelled = f", {done.labelled:,} of them labelled already" * bool(done.labelled)
            self.said.append(f"Created {_named(project)}, with {done.created:,} tasks{labelled}.")
            self._connect(project)
        if source.budget and source.budget <= (taken := len(source.match(rows)[0])) < len(rows):
            self.said.append(f"Rows outside the budget: {len(rows) - taken:,}. A larger --budget adds more.")
        return project

    def _import(self, table: Table, source: Source, rows: list[str], project: Project | None) -> Imported | None:
        """None if there is nothing new, or if a project that is there cannot take it."""
        request, coded = self._request, _coded(self._request, source)
        earlier, gone = source.match(rows)
        digest = fingerprint((rows, source.budget, coded), 8)
        has_answers = coded.labels or coded.prelabels or any(map(is_task, table.rows))
        if len(earlier) >= min(source.budget or len(rows), len(rows)) and not (has_answers and digest != source.digest):
            return None
        # An imported label that someone has deleted stays deleted, unless its row is edited.
        known = set(source.imported if Coded(**source.coded) == coded else ())
        unchanged = [index for index in earlier if rows[index] in known]
        xml = None if project else request.label_config or (sample.config() if request.demo else None)
        options = replace(request.importing, budget=source.budget, gold=source.gold, text=source.text, coded=coded)
        try:
            done = import_table(
                self._studio, table, project.id if project else source.title, xml, options, earlier, unchanged
            )
        except AtoError as error:
            if project is None:
                raise
            self.said.append(f"What is new in the file could not be added. {error}")
            return None
        source.imported = [rows[index] for index in done.rows] + gone
        source.coded, source.digest = vars(coded), digest
        return done

    def _source_of(self, table: Table) -> tuple[Source, list[str]]:
        """The file's record, and the fingerprints of its rows."""
        request, rows_by = self._request, cache(partial(sources.fingerprints, table))
        # Of two projects from one file, the one that was made without --title opens without it.
        for source in sorted(self._fitting(), key=lambda each: (not each.is_at(request.path), each.was_titled)):
            # A column that was renamed is most likely still the fullest.
            column = source.column if source.column in table.fields else sources.fullest_column(table)
            if source.is_of(request.path, rows_by(column), is_named=request.title is not None):
                if not source.is_at(request.path):
                    self.said.append(f"{request.file} has the rows of {source.path}, so it opens the same project.")
                source.column = column
                return source, rows_by(column)
        column = sources.fullest_column(table)
        return self._new_source(column, rows_by(column)), rows_by(column)

    def _new_source(self, column: str, rows: list[str]) -> Source:
        request = self._request
        path, title, seed = request.path, request.title, request.importing.seed
        name = request.file.resolve().name[-TITLE_LENGTH:].strip().ljust(3, "_") if request.file else sample.TITLE
        new = Source(path, title or name, column, budget=request.importing.budget, was_titled=title is not None)
        if any(source.is_at(path) and title in (None, source.title) for source in self._deleted):
            self.said.append("The project that this made earlier has been deleted, so it is imported anew.")
        elif any(source.is_at(path) for source in self._fitting()):
            self.said.append(f"{request.file} has other texts than when it was imported, so it gets a new project.")
        elif path and (found := find_source(self._studio, self._projects.values(), self._sources, new, rows, seed)):
            project = self._projects[found.project]
            if len(found.imported) > project.fields["task_number"]:
                self.said.append(
                    f"Rows of {request.file} that the project lacks are taken as deleted, and stay out. "
                    f"To add them all, run: ato import {shlex.quote(path)} --project {project.id}"
                )
            return found
        if title is not None and (named := self._titled(title)):
            return replace(new, project=named.uid)
        endings = (f" ({number})" if number > 1 else "" for number in count(1))
        titles = (new.title[: TITLE_LENGTH - len(ending)] + ending for ending in endings)
        return replace(new, title=next(each for each in titles if self._titled(each) is None))

    def _update_page(self, project: Project) -> Project:
        try:
            xml = config_of_existing(project, self._request.label_config, self._request.importing.topic_line)
            if xml != project.fields["label_config"]:
                return self._studio.update_project(project.id, label_config=xml)
        except AtoError as error:
            self.said.append(str(error))
        return project

    def _resume(self, project: Project, done: Imported | None = None, connect: bool = False) -> Project:
        fields, added = project.fields, (done.created, done.labelled, done.predictions) if done else (0, 0, 0)
        names = "Rows added, which it had never held", "Labels imported", "Predictions imported"
        news = " ".join(f"{name}: {count:,}." for name, count in zip(names, added, strict=True) if count)
        counts = f"{fields['task_number']:,} tasks, {fields['finished_task_number']:,} of them finished"
        self.said.append(f"Resumed {_named(project)}: {counts}. {news or 'Nothing was imported.'}")
        if not fields["task_number"] and (path := self._request.path):
            again = shlex.join(["ato", "import", path, "--project", str(project.id)])
            self.said.append(f"Tasks that were deleted stay out. To bring them back, run: {again}")
        if connect:
            self._connect(project)
        elif not self._studio.backends(project.id):
            self.said.append(f"It has no backend, so it gets no suggestions. For those: {self._connecting(project)}")
        return project

    def _connect(self, project: Project) -> None:
        """People can label without suggestions, so a failure here stops nothing."""
        try:
            connecting.connect(self._studio, project.id, self._backend_url, {})
        except AtoError as error:
            self.said.append(f"It gets no suggestions from ato, since `{self._connecting(project)}` says: {error}")

    def _connecting(self, project: Project) -> str:
        return f"ato connect --project {project.id} --backend-url {self._backend_url}"

    def _fitting(self) -> list[Source]:
        """Those that --title allows. It may be the title that a project had at first, or the one it has now."""
        return [
            source
            for source in self._sources
            if self._request.title in (None, source.title, self._projects[source.project].fields["title"])
        ]

    def _titled(self, title: str) -> Project | None:
        return next((project for project in self._projects.values() if project.fields["title"] == title), None)

    def _remember(self, source: Source) -> None:
        self._sources = [source, *(other for other in self._sources if other is not source)]
        sources.save(self._sources)


def _named(project: Project) -> str:
    return f"project {project.id}, {quoted(project.fields['title'])}"
