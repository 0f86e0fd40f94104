"""The `avro` connector."""

from dq_application.job.model import FileReader
from dq_task.errors import Place
from dq_task.griffin.connectors.partitions import with_typed_keys
from dq_task.griffin.connectors.paths import absence_of
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import Part, read_part, within, wrong
from dq_task.griffin.urls import PathText, url_of


class _Settings(Part):
    file_path: PathText = ""
    file_name: PathText = ""


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    settings = read_part(_Settings, connector.config, within(place, "config"))
    folder, name = settings.file_path, settings.file_name
    if not (folder or name):
        raise wrong(within(place, "config"), "needs `file.name` or `file.path`")
    url = url_of(folder + name)
    # Up to 0.5 the two are joined as they are. From 0.6 on, the path stands alone, and the name means nothing.
    if folder and name and not folder.endswith("/") and absence_of(draft, url):
        url = url_of(folder)
        draft.warnings.append(f"{draft.owner}: there is no {folder}{name}, so all of `file.path` is read")
    return with_typed_keys(draft, draft.read("avro", FileReader("", url, "avro")), [url])
