"""What both launchers do while an application runs: note its id, keep its last words, and mind the clock."""

import logging
import math
import re
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from dq_application.errors import UnavailableError

_log = logging.getLogger(__name__)

# Only where Spark, YARN or our application announces it: other lines may name other applications.
_ANNOUNCEMENT = re.compile(
    r"(?:Submit(?:ted|ting) application|Application report for|dq: Spark application) (application_\d+_\d+|app-\d+-\d+)"
)
_COMPLAINT = re.compile(r"dq: (?!Spark application)|diagnostics: (?!N/A)|\w*(Exception|Error)\b.*:|JAVA_HOME|not found")

LIVY_ENDINGS = ("success", "dead", "killed", "error")


class LivyBatch(NamedTuple):
    id: int
    app_id: str | None
    state: str


OnBatch = Callable[[LivyBatch], None]


class Watch:
    def __init__(self, label: str, timeout: float | None, on_batch: OnBatch | None = None) -> None:
        self.application_id = ""
        self._label, self._timeout = label, timeout
        self._deadline = time.monotonic() + (timeout or math.inf)
        self._complaints: deque[str] = deque(maxlen=3)
        self._on_batch = on_batch
        self._batch: LivyBatch | None = None

    def read(self, line: str) -> None:
        """Spark's log may quote rows, so it is never passed on."""
        if found := _ANNOUNCEMENT.search(line):
            self.identify(found[1])
        elif _COMPLAINT.search(line) and not re.search(r"\b(INFO|WARN)\b", line):
            self._complaints.append(line.strip()[:300])

    def identify(self, application_id: str | None) -> None:
        if application_id and not self.application_id:
            self.application_id = application_id
            _log.info("Spark application %s", application_id, extra={"is_for_scheduler": True})

    def see(self, batch: LivyBatch) -> None:
        """Only a change is passed on."""
        self.identify(batch.app_id)
        if self._on_batch and batch != self._batch:
            self._on_batch(batch)
        self._batch = batch

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise UnavailableError(f"{self._label} gave no answer in {self._timeout:g} seconds")

    def warn_unstopped(self, what: str) -> None:
        _log.warning("%s may still be running: it could not be stopped from here", what)

    def failure(self, ending: str) -> UnavailableError:
        name = self.application_id or "the application"
        return UnavailableError("; ".join([f"{name} left no report: {ending}", *dict.fromkeys(self._complaints)]))
