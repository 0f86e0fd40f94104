"""The files at a connector's path."""

from dq_application.sources.files.stores import UnreachableError, store_for, trying_to
from dq_application.sources.files.tables import FileTable
from dq_task.griffin.draft import Draft
from dq_task.griffin.sensitivity import declared_at


def files_at(draft: Draft, url: str) -> FileTable:
    draft.sensitive |= declared_at(url, draft.config)
    return FileTable.at(store_for(url, draft.venue.storage), url)


def absence_of(draft: Draft, url: str) -> str:
    """Why there is no data, or nothing if there is. Storage that does not answer is an error, and no absence."""
    with trying_to("read", url):
        store_for(url, draft.venue.storage).entry(url)
    try:
        files_at(draft, url)
    except UnreachableError as error:
        return str(error)
    return ""
