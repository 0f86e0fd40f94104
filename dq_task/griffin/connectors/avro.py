"""The `avro` connector."""

from dq_application.job.locations import Location
from dq_application.job.model import FileReader
from dq_task.errors import Place
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    path = connector.config.get("file.path", "") + connector.config.get("file.name", "")
    return draft.read("avro", FileReader("", Location.of(path).url, "avro"))
