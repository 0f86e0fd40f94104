"""Why a check's result may differ from what DolphinScheduler gave."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple

from dq_task.check import Check
from dq_task.fail_when import Comparison, Formula
from dq_task.inputs.releases import is_before_3_2
from dq_task.rules import form_rules as rules
from dq_task.rules.measures import Query, QueryPair
from dq_task.scheduler.migration.conversion import Node
from dq_task.scheduler.migration.datasources import Datasource
from dq_task.scheduler.migration.workflows import task_params
from dq_task.scheduler.nodes import holds_time
from dq_task.store.carried_rows import Past

_POSTGRESQL, _HIVE = "1", "2"
_IGNORING_CASE = ("0", "6", "14", "16")  # MySQL, SQL Server, Azure SQL and OceanBase, as installed by default
_WITHOUT_ERROR_ROWS = (rules.CustomSql.id, rules.MultiTableValueComparison.id, rules.TableCountCheck.id)
_LONGEST_WINDOW = timedelta(days=31)
_SQL_KEYS = ("src_filter", "target_filter", "statistics_execute_sql", "comparison_execute_sql", "enum_list")


class Certainty(Enum):
    """The values are headings in the report."""

    WILL = "Results that will differ"
    MAY = "Results that differ on some runs"
    SAME = "Worth a look"


class Difference(NamedTuple):
    certainty: Certainty
    reason: str


def differences(node: Node, datasources: Mapping[int, Datasource]) -> Iterator[Difference]:
    if node.check is None:
        return
    for certainty, reasons in (
        (Certainty.WILL, (*_in_the_rule(node, node.check), *_in_the_text(node), *_in_the_source(node, datasources))),
        (Certainty.MAY, (*_on_some_runs(node, node.check), *_on_some_data(node, node.check))),
        (Certainty.SAME, _remarks(node, node.check)),
    ):
        yield from (Difference(certainty, reason) for reason in reasons)


def differences_in_history(nodes: Sequence[Node], past: Past | None) -> Iterator[tuple[Node, Difference]]:
    if past is None:
        return
    series: dict[tuple[str, str], dict[datetime, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in past.history:
        if row["data_time"] and row["statistics_value"] is not None:
            series[row["unique_code"], row["statistics_name"]][row["data_time"]].append(row["statistics_value"])
    for node in nodes:
        if not (node.check and node.check.series and node.check.comparison.uses_history):
            continue
        by_time = series[node.check.series.unique_code, node.check.series.statistics_name]
        if not by_time:
            reason = (
                "The scheduler's database has no past values of the check as it is now, "
                "so there is no average and no verdict until it has some."
            )
            yield node, Difference(Certainty.SAME, reason)
            continue
        since = max(by_time) - _LONGEST_WINDOW
        recent = (values for time, values in by_time.items() if time >= since)
        if node.check.comparison is not Comparison.DAILY_AVG and any(len(values) > 1 for values in recent):
            reason = (
                "While the average reaches back to past values that are dated the same second, as from nodes that "
                "differ only in a parameter: each counted. Now only the last of them does."
            )
            yield node, Difference(Certainty.MAY, reason)


def _in_the_rule(node: Node, check: Check) -> Iterator[str]:
    if check.rule_id == rules.UniquenessCheck.id and check.table.filter:
        yield "The uniqueness check ignored its filter and read the whole table. Now the filter applies."
        if check.comparison.uses_history:
            yield "The average starts from counts over the whole table, and is now set against a filtered count."
    if check.rule_id == rules.CustomSql.id and check.comparison is Comparison.SOURCE_ROWS:
        yield "The expected value was the number of rows that the query gave, which is 1. Now it is the table's."
    if check.comparison > Comparison.FIXED and "comparison_name" in node.inputs:
        yield "A fixed value left over in the form took the place of the chosen expected value. Now it is ignored."
    if _divides(check) and re.fullmatch(r"-.*|[0.]+", check.fixed_value):
        yield (
            "The expected value is not positive, so the percentage was always 0. "
            "Now 0/0 is 0, anything else over 0 is infinite, and a negative value divides as usual."
        )
    if check.rule_id == rules.TimelinessCheck.id:
        yield "The rows that were on time were written as error rows. They are still counted, but no longer written."


def _in_the_text(node: Node) -> Iterator[str]:
    keys = {"src_table", "src_filter", *_own_keys(node)}
    texts = [text for key, text in node.inputs.items() if key in keys]
    if any("`" in text for text in texts):
        yield "The shell ran what stood between backticks as a command. Now it is a quoted name."
    if any("{{" in text or "}}" in text for text in texts):
        yield "A space was put into {{ and }}. Now the text stays as typed."
    if any(re.search(r"\$[\w(@*#?!$-]", text, re.ASCII) for text in texts):
        yield "The shell replaced a $ and what follows it. Now the text stays as typed."
    spark = task_params(node.task).get("sparkParameters")
    is_local = isinstance(spark, dict) and spark.get("deployMode") in ("local", "client")
    if is_local and "regexp_pattern" in keys and "\\" in node.inputs["regexp_pattern"]:
        yield "In local and client mode a backslash in the pattern was doubled, so \\d matched no digit. Now it does."
    for name in node.parameters.undefined:
        yield (
            f"${{{name}}} has no value in the workflow, and became empty. "
            "Now the check is refused, unless the run gives it as a start parameter."
        )


def _in_the_source(node: Node, datasources: Mapping[int, Datasource]) -> Iterator[str]:
    check, inputs, ids = node.check, node.inputs, node.datasource_ids
    if check and check.target and len(ids) == 2 and check.table.name.lower() == check.target.name.lower():
        homes = [datasources[id].database.name if id in datasources else "" for id in ids]
        first, second = check.table.database or homes[0], check.target.database or homes[1]
        is_itself = check.rule_id == rules.MultiTableValueComparison.id and ids[0] == ids[1]
        if not is_itself and (first.lower() == second.lower() or not (first and second)):
            yield (
                "The two tables have one name. Where their databases do too, they were taken for one table, "
                "so a comparison saw only the target and an accuracy check crashed. Now they are kept apart."
            )
    sides = ("src", "target")[: len(ids)]
    kinds = {side: inputs.get(f"{side}_connector_type") for side in sides}
    if not is_before_3_2(node.release) and any(kinds[s] == _POSTGRESQL and f"{s}_database" in inputs for s in sides):
        yield (
            "PostgreSQL took the form's database for a schema. Now it is the database; "
            "a table outside the search path must be written as schema.table."
        )
    if any(datasources[id].was_encoded and datasources[id].database.kind != "hive" for id in ids if id in datasources):
        yield "The job was given the password still encoded, and could not log in. Now it is decoded."


def _on_some_runs(node: Node, check: Check) -> Iterator[str]:
    if check.comparison.uses_history or any(map(holds_time, node.inputs.values())):
        yield "In a backfill or a late run: dates and averages followed the clock. Now they follow the schedule time."
    if check.comparison.uses_history:
        when = {
            Comparison.DAILY_AVG: "On the first run of each day there is no daily average",
            Comparison.WEEKLY_AVG: "On Mondays there is no weekly average",
            Comparison.MONTHLY_AVG: "On the 1st there is no monthly average",
        }.get(check.comparison, "With no run in the window there is no average")
        yield f"{when}, and 0 was used. Now there is no verdict, and nothing is blocked."
        yield (
            "After a rerun: every run counted in the average. Now a rerun supersedes the value before it, "
            "or in a daily average is not judged against its own failed tries."
        )
        yield "When the average is below 1: it was rounded to two places, even to 0. Now it is not rounded."
    if node.task.get("failRetryTimes") and check.rule_id not in _WITHOUT_ERROR_ROWS:
        yield "On a retry: it crashed, as the folder for error rows was already there. Now the check runs again."
    for name in node.parameters.used:
        if name in node.parameters.local and name in node.parameters.outputs:
            yield f"When an earlier node sets {name}: from 3.3 on, that value wins over the node's own."


def _on_some_data(node: Node, check: Check) -> Iterator[str]:
    is_query = isinstance(check.measure, Query | QueryPair)
    if _divides(check) and check.comparison is not Comparison.FIXED:
        yield "When the expected value is 0 or less: the percentage was 0. Now it is worked out, and may be infinite."
    if is_query:
        yield "When the query gives NULL or no row: that was 0, or a pass. Now it fails. Several rows are an error."
    if is_query or _divides(check) or check.comparison.uses_history or "." in check.fixed_value:
        yield "Exactly on the threshold: binary fractions could tip the verdict. Now the arithmetic is exact."
    if check.rule_id == rules.MultiTableAccuracy.id:
        yield (
            "When keys are numbers or empty: 1.00 did not match 1, and an empty key could be missed more than once. "
            "Now numbers match as numbers, and a row counts once."
        )
    keys = {"src_filter", *_own_keys(node)}.intersection(_SQL_KEYS)
    compares_text = check.rule_id == rules.NullCheck.id or any(_has_words(node.inputs.get(key, "")) for key in keys)
    if compares_text and node.inputs.get("src_connector_type") in _IGNORING_CASE:
        yield (
            "When values differ only in case or trailing spaces: the database's collation could take them as equal, "
            "and blanks as empty. Now text compares exactly."
        )


def _remarks(node: Node, check: Check) -> Iterator[str]:
    yield from check.notes
    if _HIVE in [node.inputs.get(f"{side}_connector_type") for side in ("src", "target")[: len(node.datasource_ids)]]:
        yield (
            "Hive was read through Spark's metastore. Now it is read through HiveServer2, with the datasource's "
            "login, unless the datasource names a `cluster` in dq.yaml."
        )


def _divides(check: Check) -> bool:
    return check.fail_when.formula in (Formula.RATIO, Formula.DEVIATION)


def _own_keys(node: Node) -> list[str]:
    """Fields left over from another rule never reached the job."""
    rule = rules.FORM_RULES[node.check.rule_id] if node.check else None
    return [*rule.own_keys(), *(["target_table", "target_filter"] if rule.has_target else [])] if rule else []


def _has_words(sql: str) -> bool:
    """Whether a literal in it is more than a date or a number."""
    literals = re.findall(r"""'[^']*'|"[^"]*\"""", re.sub(r"\$\[[^\]]*\]|\$\{system\.[^}]*\}", "0", sql))
    return any(not re.fullmatch(r"[0-9][-0-9/:. ]*", literal[1:-1]) for literal in literals)
