"""What a user who is no admin may have run."""

from collections.abc import Sequence

from dq_task.config import Config
from dq_task.inputs.documents import Document
from dq_task.runner.preparation import Attempt
from dq_task.server.access.principal import Principal


def vet(who: Principal, document: Document, config: Config) -> Config:
    """Before the document is read as checks. Raises ForbiddenError.

    Read and run it with the configuration that this gives, so that no complaint names another's datasource.
    """
    return config


def admit(who: Principal, attempts: Sequence[Attempt]) -> None:
    """Once placeholders are filled, and before anything runs. Raises ForbiddenError."""
