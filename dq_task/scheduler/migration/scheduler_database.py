"""Reads a scheduler's own database, all in one read-only transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, column, inspect, select, table, text
from sqlalchemy.exc import SQLAlchemyError

from dq_application.job.database import Database
from dq_task.errors import InputError
from dq_task.scheduler.migration.entities import entity
from dq_task.scheduler.migration.workflows import DATA_QUALITY, Json, Workflow
from dq_task.store.carried_rows import Past, Row, all_rows
from dq_task.store.connection import open_engine
from dq_task.store.store import drivers_words
from dq_task.store.tables import upstream_history, upstream_results

_READ_ONLY = {
    "mysql": "START TRANSACTION READ ONLY",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}
_VALUES_IN_A_QUERY = 1000
_ADMIN = 0


class SchedulerUser(NamedTuple):
    name: str
    is_admin: bool
    is_enabled: bool
    datasource_ids: set[int]
    """Those that the user made, or was granted."""


@contextmanager
def open_scheduler(database: Database) -> Iterator[SchedulerDatabase]:
    if database.kind not in _READ_ONLY or not database.name:
        raise InputError("--database: name the scheduler's MySQL or PostgreSQL database, as in mysql://user@host/name")
    engine = open_engine(database)
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql(_READ_ONLY[database.kind])
            yield SchedulerDatabase(connection, str(database))
    except SQLAlchemyError as error:
        raise InputError(f"{database} cannot be read: {drivers_words(error, database)}") from None
    finally:
        engine.dispose()


def is_schedulers(connection: Connection) -> bool:
    """Of a release that is yet to be upgraded to 3.3."""
    return inspect(connection).has_table("t_ds_process_definition")


class SchedulerDatabase:
    """The upgrade to 3.3 keeps the DATA_QUALITY nodes, so they can be read after it too."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self.name = connection, name
        self._tables = set(inspect(connection).get_table_names())
        self.is_upgraded = "t_ds_workflow_definition" in self._tables
        self._word = "workflow" if self.is_upgraded else "process"
        if f"t_ds_{self._word}_definition" not in self._tables:
            raise InputError(f"{name} is not DolphinScheduler's database, or this user may not read its tables")

    def recorded_release(self) -> str:
        """3.2 records itself as 3.3.0 or as dev, so it is known by its tables."""
        if self.is_upgraded:
            return ""
        if "t_ds_project_parameter" in self._tables:
            return "3.2"
        return max((row["version"] for row in self._rows("t_ds_version")), default="")

    def project_names(self) -> dict[int, str]:
        return {row["code"]: row["name"] for row in self._rows("t_ds_project")}

    def alert_group_names(self) -> dict[int, str]:
        return {row["id"]: row["group_name"] for row in self._rows("t_ds_alertgroup")}

    def project_parameters(self, project_code: int) -> dict[str, str]:
        if "t_ds_project_parameter" not in self._tables:
            return {}
        rows = self._rows("t_ds_project_parameter", "project_code", [project_code])
        return {row["param_name"]: row["param_value"] for row in rows}

    def datasources(self, ids: Collection[int] | None = None) -> list[Row]:
        return self._rows("t_ds_datasource") if ids is None else self._rows("t_ds_datasource", "id", ids)

    def users(self) -> list[SchedulerUser]:
        """Their passwords are not read: they are MD5 hashes, which a dq server does not take."""
        ids: dict[int, set[int]] = defaultdict(set)
        for row in self._rows("t_ds_datasource", columns=["id", "user_id"]):
            ids[row["user_id"]].add(row["id"])
        for row in self._rows("t_ds_relation_datasource_user"):
            ids[row["user_id"]].add(row["datasource_id"])
        return [
            SchedulerUser(row["user_name"] or "", row["user_type"] == _ADMIN, row["state"] != 0, ids[row["id"]])
            for row in self._rows("t_ds_user", columns=["id", "user_name", "user_type", "state"])
        ]

    def quality_tasks(self, project_codes: Collection[int]) -> list[Json]:
        """Also those that are in no workflow."""
        rows = self._rows("t_ds_task_definition", "task_type", [DATA_QUALITY])
        return [entity(row) for row in rows if row["project_code"] in project_codes]

    def workflows_with(self, task_codes: Collection[int]) -> list[Workflow]:
        relation_table, owner = f"t_ds_{self._word}_task_relation", f"{self._word}_definition_code"
        codes = {row[owner] for row in self._rows(relation_table, "post_task_code", task_codes)}
        relations: dict[int, list[Row]] = defaultdict(list)
        for row in self._rows(relation_table, owner, codes):
            relations[row[owner]].append(row)
        # As in an export, so that an import starts nothing by itself.
        schedules = {
            row[owner]: entity(row | {"release_state": 0}) for row in self._rows("t_ds_schedules", owner, codes)
        }
        tenants = {row["id"]: row["tenant_code"] for row in self._rows("t_ds_tenant")}
        workflows = []
        for row in self._rows(f"t_ds_{self._word}_definition", "code", codes):
            tenant = {"tenantCode": tenants[row["tenant_id"]]} if row.get("tenant_id") in tenants else {}
            exported = {
                "processDefinition": entity(row) | tenant,
                "processTaskRelationList": [entity(relation) for relation in relations[row["code"]]],
                "taskDefinitionList": self._tasks(relations[row["code"]]),
                "schedule": schedules.get(row["code"]),
            }
            workflows.append(Workflow.of(exported))
        return workflows

    def past(self, task_codes: Collection[int], unique_codes: Collection[str]) -> Past:
        """The rows of these nodes' runs and of these series, which may have outlived the record of their runs."""
        if self.is_upgraded and upstream_history.name not in self._tables:
            return Past()
        runs = {row["id"] for row in self._rows("t_ds_task_instance", "task_code", task_codes, ["id"])}
        history = [
            row
            for row in all_rows(self._connection, upstream_history)
            if row["unique_code"] in unique_codes or row["task_instance_id"] in runs
        ]
        runs |= {row["task_instance_id"] for row in history if row["task_instance_id"]}
        return Past(
            [row for row in all_rows(self._connection, upstream_results) if row["task_instance_id"] in runs], history
        )

    def runs(self, task_instance_ids: Collection[int]) -> dict[int, Row]:
        """Each task instance, with the time and the parameters of its workflow's run."""
        parent = f"{self._word}_instance_id"
        columns = ["id", "task_code", "task_definition_version", "var_pool", parent]
        tasks = self._rows("t_ds_task_instance", "id", task_instance_ids, columns)
        columns = ["id", "schedule_time", "global_params", "command_param", f"{self._word}_definition_code"]
        rows = self._rows(f"t_ds_{self._word}_instance", "id", {task[parent] for task in tasks} - {None}, columns)
        parents = {row["id"]: row | {"workflow_code": row[columns[-1]]} for row in rows}
        return {task["id"]: parents[task[parent]] | task for task in tasks if task[parent] in parents}

    def _tasks(self, relations: list[Row]) -> list[Json]:
        """In the versions that the workflow names, which need not be the latest."""
        versions = {row[f"{end}_task_code"]: row[f"{end}_task_version"] for end in ("pre", "post") for row in relations}
        tasks = {row["code"]: row for row in self._rows("t_ds_task_definition", "code", versions)}
        older = [code for code in versions if code and tasks.get(code, {}).get("version") != versions[code]]
        logged = self._rows("t_ds_task_definition_log", "code", older)
        tasks |= {row["code"]: row for row in logged if row["version"] == versions[row["code"]]}
        return [entity(row) for row in tasks.values()]

    def _rows(
        self, name: str, key: str = "", values: Collection[Any] = (), columns: Sequence[str] = ("*",)
    ) -> list[Row]:
        """Those whose `key` is among `values`, by id. Columns differ between releases, so by default all are read."""
        query = select(text(", ".join(columns))).select_from(table(name))
        wanted, step = sorted(values), _VALUES_IN_A_QUERY
        # Else the type would be that of the first value, which may be a small number.
        key_column = column(key, BigInteger if all(isinstance(value, int) for value in wanted) else None)
        parts = [query.where(key_column.in_(wanted[start : start + step])) for start in range(0, len(wanted), step)]
        rows = [dict(row) for part in (parts if key else [query]) for row in self._connection.execute(part).mappings()]
        return sorted(rows, key=lambda row: row["id"])
