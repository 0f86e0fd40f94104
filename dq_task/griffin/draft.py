"""A job as it is being written. Connectors give it views; rules and measures add queries, and how to read them."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.job.locations import Location
from dq_application.job.model import (
    TIME_ZONE_SETTING,
    FileReader,
    FileWriter,
    Job,
    Reader,
    ReportWriter,
    Transformer,
    Writer,
)
from dq_application.job.report import Failure, Files, Report, Rows
from dq_application.sources.files.scratch_folders import scratch_folder
from dq_application.sources.files.stores import store_for, trying_to
from dq_task.compiler.views import select, spark_sql
from dq_task.configuration.limits import job_settings
from dq_task.errors import InputError
from dq_task.griffin.findings import Findings, Metrics, RecordSet, RunError
from dq_task.griffin.functions import functions_named, with_advice
from dq_task.griffin.questions import Question
from dq_task.griffin.sensitivity import declared_for
from dq_task.griffin.venue import Venue

if TYPE_CHECKING:
    import pyarrow as pa

Query = exp.Expr | str


class Window(Protocol):
    """A stream's rows whose `__tmst` is after `start`, up to `end`. Rules then measure each `__tmst` by itself."""

    start: int
    end: int
    updatable: Collection[str]
    """The sources that keep only the rows that accuracy has missed."""

    def revised(self, owner: str, tmst: int, total: int, miss: int) -> tuple[int, int] | None:
        """Accuracy's first total for that time, and its misses now. None if there is no news to give."""


class Field(NamedTuple):
    name: str
    type: str


_Purpose = Literal["records", "sample", "update"]


class _Kept(NamedTuple):
    """Rows that the writer at `position` leaves as files."""

    purpose: _Purpose
    name: str
    position: int


class Draft:
    def __init__(
        self, name: str, venue: Venue, tmst: int, wants_records: bool = True, window: Window | None = None
    ) -> None:
        self.venue, self.config, self.tmst, self.window = venue, venue.config, tmst, window
        self.owner = name
        """Whom a failure is laid to: see `working_for`."""
        self.warnings: list[str] = []
        self.readers: list[Reader] = []
        self.transformers: list[Transformer] = []
        self.datasources: dict[str, None] = {}
        """Those of dq.yaml that it reads."""
        self.sensitive: set[str] = set()
        """In lower case, the columns that metrics and records show masked."""
        self.after_success: list[Callable[[], None]] = []
        self.wants_records = wants_records
        self._name, self._numbers = name, count(1)
        self._mark = os.urandom(4).hex()  # a stream's drafts share one venue
        self._source_views: dict[str, str] = {}
        self._writers: list[Writer] = []
        self._questions: dict[int, Question] = {}
        self._kept: list[_Kept] = []
        self._readings: list[Callable[[], Iterable[Metrics]]] = []

    @contextmanager
    def working_for(self, owner: str) -> Iterator[None]:
        """Such as `the rule accu`."""
        earlier, self.owner = self.owner, owner
        try:
            yield
        finally:
            self.owner = earlier

    def read(self, stem: str, reader: Reader) -> str:
        """The view of `reader`, whose `output_table` is blank."""
        self.sensitive |= declared_for(reader, self.config)
        self.readers.append(replace(reader, output_table=self._new_name(stem)))
        return self.readers[-1].output_table

    def stage(self, stem: str, rows: pa.Table | pa.RecordBatchReader) -> str:
        """The view of rows that only Python can get."""
        import pyarrow.parquet

        url = f"{self.venue.scratch}/{self._new_name(stem)}-{self._mark}.parquet"
        with scratch_folder() as folder, trying_to("write", url):
            with pyarrow.parquet.ParquetWriter(file := folder / "rows", rows.schema) as writer:
                for batch in rows.to_batches() if isinstance(rows, pyarrow.Table) else rows:
                    writer.write_batch(batch)
            store_for(url, self.venue.storage).move_in(file, Location.of(url).url)
        return self.read(stem, FileReader("", url, "parquet"))

    def define(self, stem: str, query: Query) -> str:
        """A view under a name of our own, which nothing later takes over."""
        self.transformers.append(Transformer(self._new_name(stem), _sql(query)))
        return self.transformers[-1].output_table

    def name(self, users_name: str, view: str) -> None:
        """From here on, that name in SQL means `view`."""
        self.transformers.append(Transformer(users_name, _sql(select(exp.Star(), source=view))))

    def name_source(self, users_name: str, view: str) -> None:
        """Likewise, and the run fails if it cannot be read, even where nothing is asked of it."""
        self.name(users_name, view)
        self._source_views[users_name] = view

    def require(self, view: str) -> None:
        """The run fails if its query is wrong, even where nothing is asked of it."""
        self._writers.append(self._column_list(view, self.owner))

    def ask(self, query: Query) -> Question:
        """For at most MOST_ROWS rows."""
        self._questions[len(self._writers)] = question = Question(self.owner)
        columns = self._column_list(self.define("answer", query), self.owner)
        self._writers += [replace(columns, columns_only=False), columns]
        return question

    def emit(self, reading: Callable[[], Iterable[Metrics]]) -> None:
        """`reading` is called once the questions have their rows."""
        self._readings.append(reading)

    def keep_records(self, name: str, view: str) -> None:
        if self.wants_records or self.venue.sampled_rows:
            self._keep("records", name, view, self.sensitive, None if self.wants_records else self.venue.sampled_rows)

    def keep_sample(self, view: str) -> None:
        """A few missed rows that are in no record set, if the venue wants such. No sink gets them."""
        if limit := self.venue.sampled_rows:
            self._keep("sample", self.owner, view, self.sensitive, limit)

    def before_fetching(self) -> None:
        """A connector has read its settings, and is about to get its rows by itself. A rehearsal stops here."""

    def update_source(self, name: str, view: str) -> None:
        if self.window:
            self._keep("update", name, view)

    def fields_of(self, view: str) -> list[Field]:
        """It runs a job of its own, which reads no rows. On a cluster, that is one more application."""
        return self.fields_of_each([view])[0]

    def fields_of_each(self, views: Iterable[str]) -> list[list[Field]]:
        """One such job serves them all."""
        lists = self._report(self.job(self._column_list(view, self.owner) for view in views)).outputs
        return [[Field(str(name), str(type_)) for name, type_, *_ in _of_kind(Rows, each).values] for each in lists]

    def rows_of(self, view: str) -> RecordSet:
        """It runs a job of its own, for a step that needs the rows in Python."""
        (files,) = self._report(self.job([replace(self._file_writer(view), omit_empty=False)])).outputs
        return self._record_set(view, self.owner, files)

    def job(self, writers: Iterable[Writer] | None = None) -> Job:
        zone = {key: value for key, value in self.venue.spark_options.conf.items() if key == TIME_ZONE_SETTING}
        time = datetime.fromtimestamp(self.tmst / 1000, self.config.timezone)
        settings = job_settings(self.config, time, self.datasources)
        chosen = tuple(self._writers if writers is None else writers)
        settings |= zone | self._storage()
        functions = functions_named((transformer.sql for transformer in self.transformers), self.config)
        return Job(self._name, tuple(self.readers), tuple(self.transformers), chosen, settings, functions)

    def run(self) -> Findings:
        """Raises RunError if any part fails: a document with some metrics missing would look whole."""
        sources = [self._column_list(view, f"the source {name}") for name, view in self._source_views.items()]
        job = self.job([*self._writers, *sources])
        report = self._report(job, first_blamed=len(self._writers))
        for position, question in self._questions.items():
            question.answer(*(_of_kind(Rows, output) for output in report.outputs[position : position + 2]))

        def kept(wanted: _Purpose) -> tuple[RecordSet, ...]:
            return tuple(
                self._record_set(name, job.writers[position].name, report.outputs[position])
                for purpose, name, position in self._kept
                if purpose == wanted
            )

        metrics = tuple(metrics for reading in self._readings for metrics in reading())
        warnings = tuple(dict.fromkeys((*report.notes(), *self.warnings)))
        datasources = tuple(self.datasources)
        return Findings(metrics, kept("records"), kept("update"), warnings, report, job, datasources, kept("sample"))

    def _keep(
        self, purpose: _Purpose, name: str, view: str, masked: Collection[str] = (), limit: int | None = None
    ) -> None:
        self._kept.append(_Kept(purpose, name, len(self._writers)))
        self._writers.append(replace(self._file_writer(view), masked=tuple(sorted(masked)), limit=limit))

    def _record_set(self, name: str, owner: str, output: object) -> RecordSet:
        files = _of_kind(Files, output)
        return RecordSet(name, owner, files.path, files.count, self.venue.storage)

    def _report(self, job: Job, first_blamed: int = 0) -> Report:
        try:
            report = self.venue.route(job, self.datasources).report(self.venue.engine)
        except InvalidJobError as error:
            raise InputError(f"{self._name}: {error}") from None
        blamed: dict[str, str] = {}
        outcomes = list(zip(job.writers, report.outputs, strict=True))
        for writer, output in outcomes[first_blamed:] + outcomes[:first_blamed]:
            if isinstance(output, Failure):
                blamed.setdefault(output.message, writer.name)
        if blamed:
            raise RunError("\n".join(f"{owner}: {with_advice(message)}" for message, owner in blamed.items()))
        return report

    def _storage(self) -> dict[str, str]:
        paths = (self.venue.scratch, *(reader.path for reader in self.readers if isinstance(reader, FileReader)))
        return self.venue.storage if any("://" in path for path in paths) else {}

    def _file_writer(self, view: str) -> FileWriter:
        folder = f"{self.venue.scratch}/{self._new_name('records')}-{self._mark}"
        return FileWriter(folder, view, "parquet", omit_empty=True, name=self.owner)

    def _column_list(self, view: str, owner: str) -> ReportWriter:
        return ReportWriter(_sql(select(exp.Star(), source=view)), owner, columns_only=True)

    def _new_name(self, stem: str) -> str:
        return f"dq_{next(self._numbers)}_{'_'.join(re.findall('[a-z0-9]+', stem.lower()))[:40]}"


def _sql(query: Query) -> str:
    return query if isinstance(query, str) else spark_sql(query)


def _of_kind[T](kind: type[T], output: object) -> T:
    assert isinstance(output, kind)
    return output
