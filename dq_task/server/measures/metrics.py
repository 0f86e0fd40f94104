"""Metrics are for those with grants for all that their run read, and for the user whose name they bear."""

import json
import math
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import Connection, select

from dq_task.griffin.verdicts.areas import OUTSIDE
from dq_task.griffin.verdicts.values import values_of
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, GriffinError, coded
from dq_task.server.measures.definitions import Measure, list_measures
from dq_task.server.measures.jobs import MeasureJob, list_jobs
from dq_task.server.measures.names import metric_owner
from dq_task.server.refusals import ConflictError, ForbiddenError
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.server.values import LARGEST_ID, Name, storable
from dq_task.store import metrics as stored
from dq_task.store.metrics import Document, Origin
from dq_task.store.server_tables.accounts import users
from dq_task.text import Phrase

METRIC = Phrase("metric", "指标")
MOST_VALUES = 10_000
"""In one request, or one answer."""
VALUES_IN_A_SUMMARY = 300

_LAST_TMST = 253_370_764_800_000  # a year before the calendar ends, which leaves room for any zone


class _Value(BaseModel):
    model_config = ConfigDict(strict=True)

    name: Name
    tmst: int = Field(ge=0, lt=_LAST_TMST)
    value: dict[str, Any]


_VALUES = TypeAdapter[list[_Value]](Annotated[list[_Value], Field(max_length=MOST_VALUES)])


def visible_origins(connection: Connection, who: Principal, name: str | None = None) -> list[Origin]:
    origins = stored.read_origins(connection, name)
    return [each for each in origins if who.may_read(*each.areas) or _is_own(connection, who, each)]


def _is_own(connection: Connection, who: Principal, origin: Origin) -> bool:
    """Taking a name does not open what others have written under it, nor does it outlast a grant."""
    has_grants = who.may_read(*origin.areas - {OUTSIDE})
    return origin.caller == who.name and has_grants and metric_owner(connection, origin.name) == who.id


def latest_times(site: Site, who: Principal) -> dict[str, int]:
    """The last tmst of each name."""
    origins = site.transact(lambda connection: visible_origins(connection, who))
    return {each.name: each.last_tmst for each in sorted(origins, key=lambda each: each.last_tmst)}


def read_documents(
    site: Site, who: Principal, name: str, size: int, offset: int = 0, since: int = 0, may_cut: bool = False
) -> list[Document]:
    """The newest first. A name that is not the caller's to know of has none."""

    def read(connection: Connection) -> list[Document]:
        origins = visible_origins(connection, who, name)
        return stored.read_documents(connection, name, size, offset, since=since, origins=origins, may_cut=may_cut)

    return site.transact(read)


def read_values(site: Site, who: Principal, name: str, size: int, offset: int, since: int) -> list[Document]:
    _require_name(name)
    if not 0 <= offset <= LARGEST_ID:
        raise GriffinError(Code.BAD_OFFSET, f"offset must be from 0 to {LARGEST_ID}", "offset 超出范围")
    if not 0 <= size <= MOST_VALUES:
        raise GriffinError(Code.BAD_SIZE, f"size must be from 0 to {MOST_VALUES}", f"size 应在 0 至 {MOST_VALUES} 之间")
    with coded(Code.BAD_SIZE):
        return list(map(_as_value, read_documents(site, who, name, size, offset, max(0, min(since, _LAST_TMST)))))


def metrics_by_measure(site: Site, who: Principal) -> dict[str, list[dict[str, Any]]]:
    jobs = list_jobs(site, who)

    def described(measure: Measure, name: str) -> dict[str, Any]:
        values = list(map(_as_value, read_documents(site, who, name, VALUES_IN_A_SUMMARY, may_cut=True)))
        kind, owner = measure.values.get("dq.type"), measure.values.get("owner")
        return {"name": name, "type": kind and str(kind).upper(), "owner": owner, "metricValues": values}

    named = ((measure, metric_names(measure, jobs)) for measure in list_measures(site, who))
    return {measure.name: [described(measure, name) for name in names] for measure, names in named if names}


def metric_names(measure: Measure, jobs: Collection[MeasureJob]) -> list[str]:
    return [measure.metric_name] if measure.metric_name else [job.name for job in jobs if job.measure_id == measure.id]


def add_values(site: Site, who: Principal, body: bytes) -> int:
    """All of them or none."""
    by_name: dict[str, list[Document]] = {}
    for value in _parsed(body):
        by_name.setdefault(value.name, []).append({"name": value.name, "tmst": value.tmst, "value": value.value})

    def add(connection: Connection) -> None:
        for name, documents in sorted(by_name.items()):
            own = _manageable(connection, who, name)
            others = [origin for origin in stored.read_origins(connection, name) if origin not in own]
            if others and stored.has_documents_at(connection, others, [each["tmst"] for each in documents]):
                raise ConflictError(f"someone else has given {name} at such a time", f"{name} 在该时间已有他人的指标")
            owner = connection.scalar(select(users.c.name).where(users.c.id == metric_owner(connection, name)))
            stored.put_documents(connection, documents, [OUTSIDE], by=owner or who.name)
            audit(connection, who, "metrics.add", f"{name}: {len(documents)}")

    with coded(Code.BAD_METRIC_VALUE):
        site.transact(add)
    return sum(map(len, by_name.values()))


def delete_values(site: Site, who: Principal, name: str) -> int:
    def delete(connection: Connection) -> int:
        count = stored.delete_documents(connection, _manageable(connection, who, name))
        audit(connection, who, "metrics.delete", f"{name}: {count}")
        return count

    _require_name(name)
    return site.transact(delete)


def _manageable(connection: Connection, who: Principal, name: str) -> list[Origin]:
    visible = visible_origins(connection, who, name)
    if who.is_admin or metric_owner(connection, name) == who.id:
        return [origin for origin in visible if who.is_admin or origin.caller == who.name]
    if visible:
        raise ForbiddenError(f"only its owner or an admin may change {name}", f"只有所有者或管理员可以修改 {name}")
    raise no_such(METRIC, name)


def _require_name(name: str) -> None:
    if not name.strip():
        raise GriffinError(Code.NO_METRIC_NAME, "metricName is missing", "缺少 metricName")


def _parsed(body: bytes) -> list[_Value]:
    def finite(text: str) -> Decimal | float:
        if math.isfinite(number := stored.exact_float(text) if text[-1].isdigit() else math.nan):
            return number
        raise ValueError

    with suppress(ValueError, RecursionError):
        return _VALUES.validate_python(storable(json.loads(body, parse_float=finite, parse_constant=finite)))
    raise GriffinError(
        Code.BAD_METRIC_VALUE,
        f"send a JSON list of at most {MOST_VALUES:,} objects, each with a name, a tmst in ms and an object as value",
        f"请发送至多 {MOST_VALUES:,} 项的 JSON 列表，每项包含 name、tmst（毫秒）和 value（对象）",
    )


def _as_value(document: Document) -> Document:
    measure = {"measure_name": document["measure_name"]} if "measure_name" in document else {}
    return {"name": stored.name_of(document), "tmst": document["tmst"], "value": values_of(document), **measure}
