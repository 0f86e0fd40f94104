"""Decides a check with `group_by`: each group as a whole check would be, and then the check by its groups."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from dq_application.job.report import Rows
from dq_task.check import Check, Grouping, GroupKey, PastValue
from dq_task.fail_when import ANY_BAD_ROW, Comparison
from dq_task.results import CheckResult, Outcome
from dq_task.text import Phrase, counted
from dq_task.verdict import sentences
from dq_task.verdict.measurement import Measurement

Judge = Callable[[Check, Measurement, Sequence[PastValue] | None], CheckResult]

_GONE = "the group has no rows"
_NO_ROWS = Measurement(rows_checked=0)
_NO_GROUP_FAILS = Phrase(
    "fails when there is no group to check, unless allow_empty is set", "未设置 allow_empty 时，没有分组即判为失败"
)
_ASIDES = {
    "gone": Phrase("{} had no rows", "其中 {} 个没有数据"),
    "mild": Phrase("{} crossed only alert_when", "其中 {} 个仅达到告警条件"),
    "unknown": Phrase("{} had no baseline", "{} 个没有基线"),
    "small": Phrase("{} too small to check", "{} 个过小，未检查"),
}


def judge_groups(
    check: Check, measured: Measurement, time: datetime, history: Sequence[PastValue] | None, judge: Judge
) -> CheckResult:
    """A run's memory has, under each group's key, its rows, its value, whether it failed, and its own memory."""
    assert measured.grouping
    grouping, alone, runs = measured.grouping, replace(check, grouping=None), _standing(check, history or ())
    groups = measured.groups
    # The judge hides the values of the groups that it sees. The others are written and stored from here.
    shown = (
        {key: replace(each, actual=None, expected=None) for key, each in groups.items()}
        if check.hides_value
        else groups
    )
    earlier = [past for past in runs if past.time < time.replace(tzinfo=None)]
    last = max(reversed(earlier), key=lambda past: past.time).memory if earlier else {}
    sizes_before = {tuple(json.loads(key)): entry[0] for key, entry in last.items()}
    # That a group is gone is known from other days, unless the check lists it or there is no row at all.
    looks_back = check.looks_back(check.fail_when)
    excuses_gone = check.excuse and (looks_back or (measured.rows_checked and not grouping.included))
    vanished = replace(alone, blocks=False) if excuses_gone else alone
    results: dict[GroupKey, CheckResult] = {}
    asides: Counter[str] = Counter()
    for key in _wanted(grouping, groups, sizes_before):
        group = shown.get(key, _NO_ROWS)
        size = max(group.rows_checked or 0, group.rows_compared or 0, sizes_before.get(key, 0))
        is_gone = not group.rows_checked and not check.allow_empty
        if size < grouping.min_size and not (is_gone and key in grouping.included):
            asides["small"] += 1
        elif is_gone:
            results[key] = CheckResult(vanished, Outcome.FAILED, _GONE, group.actual, group.expected, 0)
            asides["gone"] += 1
        elif key in groups:
            past = None if history is None else _past_of(key, runs if alone.reads_history else ())
            results[key] = judge(alone, groups[key], past)
            asides["unknown"] += results[key].outcome is Outcome.NO_BASELINE
            asides["mild"] += results[key].crossed == "alert_when"
    if error := next((result for result in results.values() if result.outcome is Outcome.ERROR), None):
        return replace(error, check=check, statements=measured.statements)

    failed = {key: result for key, result in results.items() if result.outcome is Outcome.FAILED}
    outcome, clauses = _conclusion(check, len(results), len(failed), asides, measured)
    blocks = any(result.check.blocks for result in failed.values()) if failed else check.blocks
    if check.excuse and outcome is Outcome.FAILED and (looks_back or (excuses_gone and asides["gone"])):
        blocks, clauses = blocks and not looks_back, [*clauses, sentences.excused(check.excuse)]
    return CheckResult(
        replace(
            check, fail_when=ANY_BAD_ROW, alert_when=None, as_share=False, comparison=Comparison.FIXED, blocks=blocks
        ),
        outcome,
        "; ".join(clause.english for clause in clauses),
        Decimal(len(failed)),
        rows_checked=measured.rows_checked,
        statements=measured.statements,
        chinese="；".join(clause.chinese for clause in clauses),
        crossed=next((key for key in check.conditions if any(each.crossed == key for each in failed.values())), None),
        findings=_findings(grouping, failed),
        memory=_memory(shown, results) if check.reads_history else None,
    )


def _standing(check: Check, history: Sequence[PastValue]) -> list[PastValue]:
    """A rerun supersedes all the groups of a run, also those that it lacks. Only the daily average takes every run."""
    runs = [past for past in history if past.memory is not None]
    return runs if check.comparison is Comparison.DAILY_AVG else list({past.time: past for past in runs}.values())


def _wanted(grouping: Grouping, *sources: Mapping[GroupKey, object]) -> list[GroupKey]:
    keys = set(grouping.included or (key for source in sources for key in source)) - set(grouping.excluded)
    return sorted(keys, key=lambda key: [(part is not None, part or "") for part in key])


def _past_of(key: GroupKey, runs: Sequence[PastValue]) -> list[PastValue]:
    name = _stored(key)
    entries = ((past, past.memory.get(name)) for past in runs)
    return [
        PastValue(past.time, Decimal(entry[1] or 0), entry[2], past.parameters, entry[3])
        for past, entry in entries
        if entry and (entry[1] is not None or entry[3] is not None)
    ]


def _conclusion(
    check: Check, judged: int, failed: int, asides: Counter[str], measured: Measurement
) -> tuple[Outcome, list[Phrase]]:
    assert check.grouping
    keys = ", ".join(check.grouping.columns)
    clauses = [
        Phrase(
            f"{failed:,} of {counted(judged, 'group')} by {keys} failed",
            f"按 {keys} 的 {judged:,} 个分组中有 {failed:,} 个失败",
        ),
        *(
            Phrase(*(text.format(f"{asides[kind]:,}") for text in words))
            for kind, words in _ASIDES.items()
            if asides[kind]
        ),
    ]
    if not judged and not check.allow_empty:
        if not measured.rows_checked:
            return Outcome.FAILED, [sentences.NO_ROWS, sentences.EMPTY_FAILS]
        return Outcome.FAILED, [
            Phrase(f"no group by {keys} was checked", f"按 {keys} 没有可检查的分组"),
            *clauses[1:],
            _NO_GROUP_FAILS,
        ]
    rule = sentences.rule(check)
    clauses.append(Phrase(f"a group {rule.english}", f"分组{rule.chinese}"))
    if failed:
        return Outcome.FAILED, clauses
    return Outcome.NO_BASELINE if judged and asides["unknown"] == judged else Outcome.PASSED, clauses


def _findings(grouping: Grouping, failed: Mapping[GroupKey, CheckResult]) -> Rows:
    return Rows(
        (*grouping.columns, "rows", "actual", "expected", "verdict"),
        tuple((*key, each.rows_checked, each.actual, each.expected, each.message) for key, each in failed.items()),
    )


def _memory(groups: Mapping[GroupKey, Measurement], results: Mapping[GroupKey, CheckResult]) -> dict[str, Any]:
    """Also of the groups that were not judged, which may have grown by the next run."""
    memory = {}
    for key, group in groups.items():
        result = results.get(key)
        value = (result or group).actual
        if group.rows_checked:
            failed = bool(result and result.outcome is Outcome.FAILED)
            memory[_stored(key)] = [
                group.rows_checked,
                None if value is None else f"{value:f}",
                failed,
                result and result.memory,
            ]
    return memory


def _stored(key: GroupKey) -> str:
    return json.dumps(key, ensure_ascii=False)
