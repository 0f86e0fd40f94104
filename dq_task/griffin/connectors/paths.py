"""The paths in a connector's settings. A relative one starts from the working folder."""

from typing import Annotated

from pydantic import AfterValidator, Field

from dq_application.job.locations import KEYS_ELSEWHERE, Location, holds_password
from dq_application.sources.files.stores import UnreachableError, store_for, trying_to
from dq_application.sources.files.tables import FileTable
from dq_task.griffin.draft import Draft
from dq_task.griffin.sensitivity import declared_at


def _without_password(path: str) -> str:
    if holds_password(path):
        raise ValueError(KEYS_ELSEWHERE)
    return path


def url_of(path: str) -> str:
    """Hadoop also writes a local path as `file:/data`."""
    return Location.of(path if "://" in path else path.removeprefix("file:")).url


PathText = Annotated[str, AfterValidator(_without_password)]
Url = Annotated[str, Field(min_length=1), AfterValidator(_without_password), AfterValidator(url_of)]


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
