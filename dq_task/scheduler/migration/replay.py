"""Runs checks again as of the scheduler's recent runs. Nothing is recorded, written or sent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from math import isfinite

from dq_task.check import PastValue
from dq_task.configuration.config import Config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.results import CheckResult, Outcome
from dq_task.runner.preparation import Progress, prepare
from dq_task.scheduler.migration.conversion import Node
from dq_task.scheduler.migration.polarity import VERDICTS
from dq_task.scheduler.migration.workflows import parameter_values, unpacked
from dq_task.store.carried_rows import Past, Row
from dq_task.verdict.judge import judge
from dq_task.verdict.measurement import read_measurement


@dataclass
class Replay:
    days: int
    same: int = 0
    different: list[str] = field(default_factory=list)
    impossible: list[str] = field(default_factory=list)


def recent_verdicts(past: Past, since: datetime) -> list[Row]:
    return [row for row in past.results if row["state"] in VERDICTS and (row["create_time"] or datetime.min) >= since]


def replay(
    days: int,
    verdicts: Sequence[Row],
    runs: Mapping[int, Row],
    past: Past,
    nodes: Sequence[Node],
    config: Config,
    progress: Progress | None,
) -> Replay:
    """`runs` are the task instances that gave the `verdicts`."""
    by_codes = {(node.workflow.code, node.task["code"]): node for node in nodes}
    series: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in past.history:
        if row["data_time"] and row["statistics_value"] is not None and isfinite(row["statistics_value"]):
            series[row["unique_code"], row["statistics_name"]].append(row)
    failed = {row["task_instance_id"] for row in past.results if VERDICTS.get(row["state"]) is Outcome.FAILED}

    outcome = Replay(days)
    for stored in verdicts:
        run = runs.get(stored["task_instance_id"])
        node = run and by_codes.get((run["workflow_code"], run["task_code"]))
        if not run or not node:
            continue
        time = run["schedule_time"] or stored["create_time"]
        label = f"{node.label} at {time:%Y-%m-%d %H:%M:%S}"
        if progress:
            progress(f"replaying {label}")
        key = node.check and node.check.series and (node.check.series.unique_code, node.check.series.statistics_name)
        history = [
            PastValue(row["data_time"], Decimal(repr(row["statistics_value"])), row["task_instance_id"] in failed)
            for row in (series[key] if key else ())
            if row["task_instance_id"] != run["id"]
            and (row["create_time"] or row["data_time"]) <= stored["create_time"]
        ]
        result = _judged(node, config, time, _parameters(node, run), history)
        if isinstance(result, str):
            outcome.impossible.append(f"{label}: {result}")
        elif result.outcome is VERDICTS[stored["state"]]:
            outcome.same += 1
        else:
            edited = " The node has been edited since." * (run["task_definition_version"] != node.task.get("version"))
            outcome.different.append(f"{label}: {_stored(stored)}; now {result.outcome}: {result.message}.{edited}")
    return outcome


def _judged(
    node: Node, config: Config, time: datetime, parameters: dict[str, str], history: list[PastValue]
) -> CheckResult | str:
    """Or why it could not run. Spark is never launched, since it would leave files."""
    try:
        attempt = prepare(node.check_file(), config=config, time=time, parameters=parameters, error_rows=0)
        measured = read_measurement(attempt.file.checks[0], attempt.report("embedded"), attempt.compiled.writers[0], 0)
    except InputError as error:
        return node.problem or str(error).removeprefix("input: ")
    except Exception as error:
        return describe_crash(error)
    result = judge(attempt.file.checks[0], measured, attempt.time, history, "the scheduler's database")
    return result.message if result.outcome is Outcome.ERROR else result


def _parameters(node: Node, run: Row) -> dict[str, str]:
    command = unpacked(run["command_param"])
    start = unpacked(command.get("StartParams")) if isinstance(command, dict) else None
    return {
        **node.parameters.shared,
        **parameter_values(run["global_params"]),
        **parameter_values(run["var_pool"]),
        **node.parameters.local,
        **(start if isinstance(start, dict) else parameter_values(start)),
    }


def _stored(row: Row) -> str:
    actual, expected = (f"{row[column] or 0:.15g}" for column in ("statistics_value", "comparison_value"))
    return f"{VERDICTS[row['state']]} with actual {actual} and expected {expected}"
