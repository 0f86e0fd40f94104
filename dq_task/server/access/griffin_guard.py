"""What a measure may hold if its author, or whoever runs it, is no admin."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.model import JdbcReader
from dq_task.areas import Area
from dq_task.configuration.config import Config
from dq_task.errors import Place
from dq_task.griffin.connectors.tables import DEFAULT, table_in
from dq_task.griffin.connectors.where import any_part_of
from dq_task.griffin.definition import ConnectorPart, Definition
from dq_task.griffin.loading import load_definition
from dq_task.griffin.parts import within, wrong
from dq_task.griffin.verdicts.areas import databases_of
from dq_task.server.access import job_guard
from dq_task.server.access.griffin_rehearsal import faults_in_condition, faults_in_sql
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ForbiddenError
from dq_task.store.metrics import read_origins
from dq_task.text import shorten

_KEYS = {
    "hive": ("database", "table.name", "where"),
    "jdbc": ("datasource", "database", "tablename", "table.name", "where", "sql"),
}
_DATE_PATTERN = re.compile(r"(?<!\\)#[^#]*(?<!\\)#")


def vet_definition(who: Principal, values: Mapping[str, Any], config: Config) -> None:
    """Raises ForbiddenError, or InputError. It connects to nothing. `config` is `current_config`'s.

    What depends on a date or on a table's columns is left for `admit_job`, which sees each job before it runs.
    """
    if who.is_admin:
        return
    definition = load_definition(values, config)
    _refuse_places(definition, values)
    for connector, place in _connectors(definition):
        _vet_connector(who, connector, within(place, "config"), config)
    job_guard.refuse_first(faults_in_sql(definition, config))


def refuse_foreign_metrics(connection: Connection, who: Principal, name: str) -> None:
    """A document takes the place of one with its name and time, and `dq griffin` may have used the name."""
    if not who.is_admin and any(
        each.caller != who.name and not who.may_read(*each.areas) for each in read_origins(connection, name)
    ):
        raise ForbiddenError(
            f"metrics named {name} exist already; take another name", f"已有名为 {name} 的指标，请换一个名称"
        )


def datasources_in(definition: Definition, config: Config) -> list[str]:
    names = (_datasource(connector, config) for connector, _ in _connectors(definition))
    return [name for name in dict.fromkeys(names) if name in config.datasource_names]


def _connectors(definition: Definition) -> Iterator[tuple[ConnectorPart, Place]]:
    for source, place in definition.placed_sources():
        yield from source.placed_connectors(place)


def _datasource(connector: ConnectorPart, config: Config) -> str:
    named = connector.config.get("datasource") if connector.type == "jdbc" else None
    return config.entries.griffin.hive if connector.type == "hive" else str(named or "")


def _refuse_places(definition: Definition, values: Mapping[str, Any]) -> None:
    """In every source, even one that a namesake hides: the service reads predicates by itself."""
    if definition.is_streaming:
        raise _only_admins("a stream", "流式处理")
    for source in values["data.sources"]:
        if source.get("checkpoint"):
            raise _only_admins("a checkpoint", "检查点")
        for connector in filter(None, (source.get("connector"), *(source.get("connectors") or ()))):
            if connector.get("predicates"):
                raise _only_admins("predicates, which name paths or classes", "指定路径或类的前置条件")


def _vet_connector(who: Principal, connector: ConnectorPart, place: Place, config: Config) -> None:
    if connector.type not in _KEYS:
        raise _only_admins(f"a connector of type {connector.type}", f"{connector.type} 类型的连接器")
    given = {key: _DATE_PATTERN.sub("0", str(value)) for key, value in connector.config.items() if value is not None}
    for key in sorted(given.keys() - _KEYS[connector.type]):
        advice = ": name a `datasource` of dq's instead" if key in ("url", "user", "password", "driver") else ""
        raise _only_admins(f"`{key}` in a {connector.type} connector{advice}", f"{connector.type} 连接器中的 {key}")
    if not (datasource := _datasource(connector, config)):
        raise _only_admins("a table outside dq's datasources", "dq 数据源之外的表")
    is_hive = connector.type == "hive"
    if not who.may_see(datasource) or datasource not in config.datasource_names:  # the same whether or not it exists
        # Only a jdbc connector's writer knows the name already.
        english, chinese = (
            ("behind hive connectors", "（hive 连接器所用）") if is_hive else (datasource, f" {datasource} ")
        )
        raise ForbiddenError(
            f"{who.name} has no grant for the datasource {english}", f"{who.name} 没有访问数据源{chinese}的授权"
        )
    address = config.address(datasource)
    if not isinstance(address, Database):
        who.require(Area(datasource))
    try:
        if is_hive and (where := any_part_of(given.get("where", ""), within(place, "where"))):
            job_guard.refuse_first(faults_in_condition(where, within(place, "where"), config))
        if isinstance(address, Database):
            reader = _reader(address, given | {"where": ""} if is_hive else given)
            job_guard.refuse_first(job_guard.in_database(reader))
            who.require(*(Area(datasource, each) for each in sorted(databases_of(reader))))
    except InvalidJobError as error:
        raise wrong(place, str(error)) from None


def _reader(address: Database, given: Mapping[str, str]) -> JdbcReader:
    if sql := given.get("sql", "").strip():
        return JdbcReader("", address, sql=sql)
    table = given.get("tablename") or given.get("table.name") or "table"  # the run says that it is missing
    return JdbcReader(
        "", address, table_in(address, given.get("database") or DEFAULT, table), given.get("where", "").strip()
    )


def _only_admins(english: str, chinese: str) -> ForbiddenError:
    return ForbiddenError(
        f"only an admin's measure may have {shorten(english, 200)}", f"只有管理员的度量可以包含{shorten(chinese, 200)}"
    )
