"""The say that a server has in the runs that it carries out for others."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from dq_application.job.database import Database
from dq_task.configuration.config import Config
from dq_task.inputs.documents import Document
from dq_task.runner.preparation import Attempt

if TYPE_CHECKING:
    from dq_task.store.store import Store


class Host(Protocol):
    """It stops a run by raising."""

    is_trial: bool
    """Nothing is recorded, and nobody is alerted."""

    def vet(self, document: Document, config: Config) -> Config:
        """Before the document is read as checks. It is read and run with the configuration that this gives."""

    def admit(self, attempts: Sequence[Attempt]) -> None:
        """These very attempts are about to run."""

    def store(self, database: Database) -> Store:
        """It stays open after the run."""
