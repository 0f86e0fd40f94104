"""What browsing and profiling share: a look at a datasource, from a worker."""

import json
from collections.abc import Callable
from datetime import datetime

from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_task.configuration.config import Config
from dq_task.errors import InputError, UnreadableError
from dq_task.inputs.documents import load_document
from dq_task.runner.preparation import prepare
from dq_task.server.access.guard import admit, vet
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import OutOfReachError


def looked[T](who: Principal, config: Config, datasource: str, look: Callable[[], T]) -> T:
    """Only an admin is told where the datasource is, or who logs in to it."""
    try:
        return look()
    except (ApplicationError, UnreadableError) as error:
        words = str(error) if who.is_admin else _without_address(str(error), config, datasource)
        raise OutOfReachError(words, f"无法读取 {datasource}：{words}") from None


def admit_table(who: Principal, config: Config, datasource: str, table: str, filter: str, time: datetime) -> None:
    """As if a suite counted those rows."""
    count = {"rule": "row_count", "fail_when": "actual < 0"}
    suite = json.dumps({"datasource": datasource, "table": table, "filter": filter, "checks": [count]}).encode()
    try:
        admit(who, [prepare(suite, config=vet(who, load_document(suite), config), time=time)])
    except InputError as error:
        raise InputError(str(error).removeprefix("input:1: ")) from None


def _without_address(words: str, config: Config, datasource: str) -> str:
    if "cannot connect to" in words:
        return f"cannot connect to {datasource}; an admin's test of it says why"
    place = config.address(datasource)
    if not isinstance(place, Database):
        return words.replace(getattr(place, "url", str(place)), datasource)
    words = words.replace(str(place), datasource).replace(f"{place.kind}://{place.address}", datasource)
    return words.replace(f"'{place.user}'", "'…'") if place.user else words
