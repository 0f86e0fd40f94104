"""The paths in Griffin's files, as Hadoop reads them. A relative one starts from the working folder."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from dq_application.job.locations import HDFS_SCHEMES, KEYS_ELSEWHERE, Location, holds_password

_WITHOUT_HOST = re.compile(rf"^({'|'.join(('file', *HDFS_SCHEMES))}):/(?!/)")


def url_of(path: str) -> str:
    """Hadoop also writes `file:///data` as `file:/data`, and likewise `hdfs:/data`."""
    return Location.of(_WITHOUT_HOST.sub(r"\1:///", path)).url


def _without_password(path: str) -> str:
    if holds_password(path):
        raise ValueError(KEYS_ELSEWHERE)
    return path


PathText = Annotated[str, AfterValidator(_without_password)]
Url = Annotated[str, Field(min_length=1), AfterValidator(_without_password), AfterValidator(url_of)]
