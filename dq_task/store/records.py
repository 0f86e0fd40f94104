"""Writes one run. The caller holds the transaction."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, text

from dq_application import __version__
from dq_task.areas import Area, spelled
from dq_task.caller import caller
from dq_task.results import CheckResult, Outcome, RunKind, RunResult, exact_json
from dq_task.store import tables, upstream
from dq_task.store.rows import insert_all, insert_each, microseconds, naive
from dq_task.text import digest
from dq_task.verdict.omissions import data_lag


def write_run(connection: Connection, run: RunResult) -> None:
    now = datetime.now(run.time.tzinfo)
    run_row = _run_row(run, now)
    insert_all(connection, tables.runs, [run_row])
    result_ids, history_ids = _insert_upstream_rows(connection, run, naive(now))
    rows = [
        {
            "run_id": run.id,
            "check_number": number,
            "business_time": naive(run.time),
            "data_day": run.time.date() - data_lag(result.check, run.time),
            "check_key": result.check.key(run.name),
            "is_seed": run.kind is RunKind.SEED,
            "recency": recency(run_row["sequence_number"], number),
            "result_id": result_ids.get(number),
            "history_id": history_ids.get(number),
        }
        | _result_row(result)
        for number, result in enumerate(run.checks, 1)
    ]
    insert_all(connection, tables.results, [row | {"strand_key": strand_key(row)} for row in rows])
    _insert_statements(connection, run)


def recency(sequence_number: int, check_number: int) -> int:
    return sequence_number * 1000 - check_number


def strand_key(row: dict[str, Any]) -> str:
    return digest(
        *(row[key] for key in ("check_key", "name", "datasource", "table_name", "areas", "outcome", "is_seed"))
    )


def _run_row(run: RunResult, now: datetime) -> dict[str, Any]:
    return {
        "id": run.id,
        "name": run.name,
        "business_time": naive(run.time),
        "time_zone": str(run.time.tzinfo),
        "started_at": naive(run.started_at.astimezone(UTC)),
        "finished_at": naive(now.astimezone(UTC)),
        "engine": run.engine,
        "exit_status": run.exit_status,
        "caller": caller()[: tables.NAME_LENGTH],
        "version": __version__,
        "source": run.source,
        "kind": run.kind.value,
        **vars(run.ids),
        "sequence_number": microseconds(),
    }


def _result_row(result: CheckResult) -> dict[str, Any]:
    check, series = result.check, result.check.series
    areas = spelled(result.areas or (Area(table.datasource) for table in (check.table, check.target) if table))
    return {
        "name": check.name,
        "datasource": check.table.datasource[: tables.NAME_LENGTH],
        "table_name": check.table.full_name[: tables.NAME_LENGTH],
        "scope": result.scope,
        "outcome": result.outcome.value,
        "blocking": check.blocks,
        "actual": None if result.actual is None else f"{result.actual:f}",
        "expected": None if result.expected is None else f"{result.expected:f}",
        "band_low": result.band and f"{result.band[0]:f}",
        "band_high": result.band and f"{result.band[1]:f}",
        "rows_checked": result.rows_checked,
        "message": result.message,
        "error_rows": result.error_rows,
        "error_row_count": result.error_row_count,
        "error_rows_capped": result.error_rows_capped,
        "unique_code": series.unique_code if series else None,
        "parameters": exact_json(dict(sorted(series.parameters.items()))) if series and series.parameters else None,
        "definition": exact_json(check.definition),
        "owner": check.audience.owner,
        "block_group": check.audience.block,
        "waiver": result.waiver and result.waiver.described().english,
        "dimension": check.dimension,
        "memory": None if result.memory is None else json.dumps(result.memory, separators=(",", ":")),
        "chinese_message": result.chinese or None,
        "areas": areas,
        "areas_key": digest(areas),
    }


def _insert_upstream_rows(connection: Connection, run: RunResult, now: datetime) -> list[dict[int, int | None]]:
    """The ids in each table, by check number. Like DolphinScheduler, we leave no row for a check that could not run."""
    required, results, history = _required_history_columns(connection), {}, {}
    for number, result in enumerate(run.checks, 1):
        if result.outcome is not Outcome.ERROR:
            results[number] = upstream.result_row(result, run.ids, now)
            if result.check.series and result.actual is not None:
                row = upstream.history_row(result, result.check.series, run.ids, naive(run.time), now)
                history[number] = row | {column: value for column, value in required.items() if row[column] is None}
    return [
        dict(zip(rows, insert_each(connection, table, list(rows.values())), strict=True))
        for table, rows in ((tables.upstream_results, results), (tables.upstream_history, history))
    ]


def _required_history_columns(connection: Connection) -> dict[str, int]:
    """DolphinScheduler's PostgreSQL table allows no NULL for a workflow's id, and its own jobs write 0."""
    if connection.dialect.name != "postgresql":
        return {}
    query = text("SELECT attnotnull FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attname = :column")
    is_required = connection.scalar(query, {"table": tables.upstream_history.name, "column": "process_definition_id"})
    return {"process_definition_id": 0} if is_required else {}


def _insert_statements(connection: Connection, run: RunResult) -> None:
    distinct = dict.fromkeys(statement for result in run.checks for statement in result.statements)
    numbers = {statement: number for number, statement in enumerate(distinct, 1)}
    rows = [
        {"run_id": run.id, "statement_number": number, "place": statement.place, "sql_text": statement.sql}
        for statement, number in numbers.items()
    ]
    links = [
        {"run_id": run.id, "check_number": number, "statement_number": numbers[statement]}
        for number, result in enumerate(run.checks, 1)
        for statement in dict.fromkeys(result.statements)
    ]
    insert_all(connection, tables.statements, rows)
    insert_all(connection, tables.result_statements, links)
