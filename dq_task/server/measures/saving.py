"""Checks a measure, and adds, changes or deletes it."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Connection

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.griffin.loading import load_definition
from dq_task.griffin.parts import Part, Word, read_part
from dq_task.server.access.audit import audit
from dq_task.server.access.griffin_guard import vet_definition
from dq_task.server.access.griffin_rehearsal import check_connectors, faults_in_sql
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.measures.codes import Code, GriffinError, coded
from dq_task.server.measures.definitions import MEASURE, Measure, held_measure, list_measures, read_measure
from dq_task.server.measures.dispatcher import Dispatcher
from dq_task.server.measures.finishing import PLACE, Finished, finish, written_predicates
from dq_task.server.measures.jobs import jobs_in
from dq_task.server.measures.names import claim_metric_name, key_of, refuse_too_many, unless_taken
from dq_task.server.measures.predicates import check_classes
from dq_task.server.measures.secrets import with_secrets_of
from dq_task.server.measures.steering import remove_job
from dq_task.server.refusals import ConflictError, ForbiddenError
from dq_task.server.site import Site
from dq_task.server.values import Id, Name, storable
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.measures import measures

MOST_CHARACTERS = 500_000

_SECONDS = 60
_USUAL_SINKS = ["ELASTICSEARCH", "HDFS"]
_IN_CAPITALS = ("process.type", "dq.type")
"""Griffin gives them back so, and its page offers a job only the measures that say BATCH."""
_NOT_KEPT = ("id", "deleted", "timestamp", "dq.label")

_Label = Annotated[str, Field(max_length=255)]


class _Heading(Part):
    name: Name
    measure_type: Word = ""
    owner: _Label = ""
    organization: _Label | None = None
    description: str | None = None
    dq_type: _Label | None = None


class _External(Part):
    metric_name: Name = Field(alias="metricName")


class _Known(Part):
    id: Id


def create_measure(site: Site, dispatcher: Dispatcher, who: Principal, given: dict[str, Any]) -> Measure:
    values = _checked(site, dispatcher, who, _tidied(given, who.name), None)

    def create(connection: Connection) -> int:
        refuse_too_many(connection, measures, who, MEASURE)
        row = _row(site, who, values) | {"user_id": who.id, "created_at": microseconds()}
        with unless_taken(Code.MEASURE_NAME_TAKEN, MEASURE, values["name"]):
            id = insert_one(connection, measures, row)
        if values["measure.type"] == "external":
            claim_metric_name(connection, who, values["metricName"], Code.MEASURE_NAME_TAKEN)
        audit(connection, who, "measure.create", f"{values['name']} (#{id})")
        return id or 0

    return Measure(site.transact(create), values["name"], who.id, who.id, values)


def change_measure(site: Site, dispatcher: Dispatcher, who: Principal, given: dict[str, Any]) -> Measure:
    old = read_measure(site, who, read_part(_Known, given, PLACE).id)
    values = _tidied(given, old.values["owner"])
    if values["measure.type"] != old.values["measure.type"]:
        raise GriffinError(Code.OTHER_MEASURE_TYPE, "measure.type cannot be changed", "measure.type 不能修改")
    new = Measure(old.id, values["name"], old.user_id, who.id, _checked(site, dispatcher, who, values, old))
    zone = site.file_config().timezone

    def change(connection: Connection) -> None:
        held_measure(connection, site.vault, who, old.id)
        for job in jobs_in(connection, None, old.id):
            if job.is_streaming != new.is_streaming:
                raise ConflictError(
                    "process.type cannot change while it has jobs", "度量仍有任务，不能修改 process.type"
                )
            finish(new.values, job.form, datetime.now(UTC), zone)
        with unless_taken(Code.MEASURE_NAME_TAKEN, MEASURE, new.name):
            connection.execute(measures.update().where(measures.c.id == old.id).values(_row(site, who, new.values)))
        if new.metric_name and new.metric_name != old.metric_name:
            owner = principal_of(connection, old.user_id) or Principal(old.user_id, "", is_admin=False)
            claim_metric_name(connection, owner, new.metric_name, Code.MEASURE_NAME_TAKEN)
        audit(connection, who, "measure.change", f"{new.name} (#{old.id})")

    site.transact(change)
    return new


def delete_measure(site: Site, dispatcher: Dispatcher, who: Principal, id: int) -> None:
    """Its jobs go too. Their metrics stay."""

    def delete(connection: Connection) -> None:
        name = held_measure(connection, site.vault, who, id).name
        for job in jobs_in(connection, None, id):
            remove_job(connection, dispatcher, who, job)
        connection.execute(measures.update().where(measures.c.id == id).values(live_name=None))
        audit(connection, who, "measure.delete", f"{name} (#{id})")

    site.transact(delete)
    dispatcher.wake()


def delete_own_measures(site: Site, dispatcher: Dispatcher, who: Principal) -> None:
    for measure in list_measures(site, who):
        if measure.user_id == who.id:
            delete_measure(site, dispatcher, who, measure.id)


def examine(who: Principal, trial: Finished, config: Config) -> None:
    """For a worker, since reading a large one takes a while. No data is read."""
    definition = load_definition(trial.definition, config)
    if definition.is_streaming and trial.predicates:
        raise GriffinError(Code.BAD_PREDICATE, "a stream cannot wait for predicates", "流式度量不能设置谓词")
    vet_definition(who, trial.definition, config)
    if not definition.is_streaming:
        check_connectors(definition, config)
    if who.is_admin and not definition.is_streaming:
        list(faults_in_sql(definition, config))  # an admin may have those faults, but no rule that cannot be read
    with coded(Code.BAD_PREDICATE):
        check_classes(trial.predicates, config)


def _tidied(given: dict[str, Any], owner: str) -> dict[str, Any]:
    try:
        size = len(json.dumps(storable(given), ensure_ascii=False, allow_nan=False))
    except ValueError as error:
        raise InputError(f"measure: {error}") from None
    if size > MOST_CHARACTERS:
        raise InputError(f"measure: it is larger than the limit of {MOST_CHARACTERS:,} characters")
    given = given | {key: given[key].upper() for key in _IN_CAPITALS if isinstance(given.get(key), str)}
    heading = read_part(_Heading, given, PLACE)
    values = {key: value for key, value in given.items() if key not in _NOT_KEPT}
    values |= heading.model_dump(by_alias=True) | {"owner": heading.owner or owner}
    if heading.measure_type == "griffin":
        return values | {"sinks": values.get("sinks") or _USUAL_SINKS}
    if heading.measure_type != "external":
        raise GriffinError(
            Code.UNKNOWN_TYPE, "measure.type must be griffin or external", "measure.type 必须是 griffin 或 external"
        )
    with coded(Code.NO_METRIC_NAME):
        return heading.model_dump(by_alias=True) | {
            "owner": values["owner"],
            "metricName": read_part(_External, given, PLACE).metric_name,
        }


def _checked(
    site: Site, dispatcher: Dispatcher, who: Principal, values: dict[str, Any], old: Measure | None
) -> dict[str, Any]:
    """With the secrets of `old` for those that it shows hidden."""
    if values["measure.type"] == "external":
        return values
    values, config = with_secrets_of(old.values if old else {}, values), current_config(site)
    allowed = written_predicates(old.values) if old else []
    if not who.is_admin and any(predicate not in allowed for predicate in written_predicates(values)):
        raise ForbiddenError(
            "only an admin may set predicates, since they name paths and classes",
            "谓词包含路径和类名，只有管理员可以设置",
        )
    trial = finish(values, None, datetime.now(UTC), config.timezone)
    dispatcher.runs.call(examine, who, trial, config, seconds=_SECONDS)
    return values


def _row(site: Site, who: Principal, values: dict[str, Any]) -> dict[str, Any]:
    document = site.vault.seal(json.dumps(values))
    names = {"name": values["name"], "live_name": key_of(values["name"])}
    return names | {"document": document, "author_id": who.id, "changed_at": microseconds()}
