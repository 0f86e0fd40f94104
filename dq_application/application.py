"""The way in: choose an engine, plan the job, and run or explain it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from dq_application.binder.job import check_function
from dq_application.binder.sql_check import check_sql
from dq_application.engines.base import Engine
from dq_application.engines.embedded.engine import EmbeddedEngine
from dq_application.engines.embedded.instances import keep_between_jobs
from dq_application.engines.spark.session import REFERENCE_SETTINGS, local_java_settings, missing_for_spark
from dq_application.errors import UnavailableError, UnsupportedError
from dq_application.job.model import Job
from dq_application.job.report import Failure, Output, Report
from dq_application.session import Session

__all__ = [
    "ENGINES",
    "REFERENCE_SETTINGS",
    "DataQualityApplication",
    "Launcher",
    "check_function",
    "check_sql",
    "keep_between_jobs",
    "local_java_settings",
    "missing_for_spark",
]

ENGINES = ("auto", "embedded", "spark")


class Launcher(Protocol):
    """Runs the job on a Spark of the caller's choosing."""

    def missing(self) -> str:
        """Why it cannot; nothing if it can."""

    def launch(self, reason: str, explain: bool) -> Report: ...


@dataclass(frozen=True)
class DataQualityApplication:
    """Each writer succeeds or fails by itself: `run` and `explain` raise only InvalidJobError."""

    job: Job
    engine: str = "auto"
    jars: Sequence[str] = ()
    """Files or folders with JDBC drivers, for the Spark engine."""
    deliver_tables: bool = False
    """Put the table writers' rows in the report, and leave the inserting to the caller."""
    progress: Callable[[str], None] | None = None
    """Told in a few words what is running. It may be called from any thread."""
    launcher: Launcher | None = None
    """By default, Spark starts in this process."""

    def run(self) -> Report:
        return self._report(explain=False)

    def explain(self) -> Report:
        return self._report(explain=True)

    def _report(self, explain: bool) -> Report:
        def work(session: Session) -> list[Output | None]:
            return session.explain() if explain else session.run(self.deliver_tables)

        reason = "chosen with --engine"
        if self.engine != "spark":
            with closing(self._session(EmbeddedEngine(self.job))) as session:
                session.bind()
                cause = next((error for error in session.errors.values() if isinstance(error, UnsupportedError)), None)
                missing = cause and (self.launcher.missing() if self.launcher else missing_for_spark())
                if self.engine == "auto":
                    reason = f"only Spark can run {cause}" if cause else "nothing here needs Spark"
                if self.engine == "embedded" or not cause or missing:
                    outputs = tuple(work(session))
                    return Report(
                        "embedded",
                        f"{reason}, but {missing}" if missing else reason,
                        outputs,
                        tuple(session.statements),
                    )
        return self.launcher.launch(reason, explain) if self.launcher else self._on_spark(work, reason)

    def _on_spark(self, work: Callable[[Session], list[Output | None]], reason: str) -> Report:
        from dq_application.engines.spark.engine import SparkEngine

        if self.progress:
            self.progress("starting Spark")
        try:
            engine = SparkEngine(self.job, self.jars)
        except UnavailableError as error:
            return Report("spark", reason, (Failure(str(error)),) * len(self.job.writers), ())
        with closing(self._session(engine)) as session:
            session.bind()
            return Report("spark", reason, tuple(work(session)), tuple(session.statements))

    def _session(self, engine: Engine) -> Session:
        return Session(self.job, engine, self.progress or (lambda _: None))
