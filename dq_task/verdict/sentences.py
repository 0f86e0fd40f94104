"""The clauses of a verdict: `12 rows have an empty channel_id; fails when actual > 0`."""

from __future__ import annotations

from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from dq_application.job.model import MASK
from dq_task.check import Check, Comparison, FailWhen, Formula, Operator
from dq_task.text import Phrase, counted
from dq_task.verdict.baselines import Baseline, window
from dq_task.verdict.formulas import PERCENTAGES, Value
from dq_task.verdict.numbers import spell, spell_beside

NO_ROWS = Phrase("0 rows checked", "检查了 0 行")
EMPTY_FAILS = Phrase(
    "fails when there is no row to check, unless allow_empty is set", "未设置 allow_empty 时，没有数据即判为失败"
)
NO_ACTUAL = Phrase("the actual value is NULL or missing, which always fails", "实际值为 NULL 或缺失，一律判为失败")
NO_EXPECTED = Phrase("the expected value is NULL or missing, which always fails", "期望值为 NULL 或缺失，一律判为失败")
NO_EARLIER_ROWS = Phrase("no baseline: the table has no rows for the earlier time", "此前同期没有数据可作基线")
UNREADABLE_HISTORY = Phrase("its history could not be read", "无法读取历史记录")

_FORMULAS = {
    Formula.ACTUAL: Phrase("actual", "实际值"),
    Formula.EXPECTED_MINUS_ACTUAL: Phrase("expected - actual", "期望值 - 实际值"),
    Formula.ACTUAL_MINUS_EXPECTED: Phrase("actual - expected", "实际值 - 期望值"),
    Formula.DIFFERENCE: Phrase("difference", "差值"),
    Formula.RATIO: Phrase("actual / expected", "实际值 / 期望值"),
    Formula.SHORTFALL: Phrase("(expected - actual) / expected", "(期望值 - 实际值) / 期望值"),
    Formula.DEVIATION: Phrase("deviation", "偏差"),
}
_OPERATORS = {
    Operator.EQUAL: "=",
    Operator.LESS: "<",
    Operator.AT_MOST: "<=",
    Operator.GREATER: ">",
    Operator.AT_LEAST: ">=",
    Operator.NOT_EQUAL: "!=",
}
_ORIGINS = {
    Comparison.TARGET_QUERY: Phrase("the target's value", "目标表的值"),
    Comparison.EARLIER: Phrase("the earlier value", "此前同期的值"),
    Comparison.DAILY_AVG: Phrase("that day's average", "当日均值"),
    Comparison.WEEKLY_AVG: Phrase("the week's average", "本周均值"),
    Comparison.MONTHLY_AVG: Phrase("the month's average", "本月均值"),
    Comparison.LAST_7_DAYS_AVG: Phrase("the last 7 days' average", "近 7 天均值"),
    Comparison.LAST_30_DAYS_AVG: Phrase("the last 30 days' average", "近 30 天均值"),
    Comparison.SOURCE_ROWS: Phrase("the rows checked", "检查的行数"),
    Comparison.TARGET_ROWS: Phrase("the target's rows", "目标表的行数"),
}


def finding(check: Check, actual: Decimal) -> Phrase:
    number = MASK if check.hides_value else spell(actual)
    wordings = (check.wording.one if number == "1" else check.wording.many, check.wording.chinese)
    # Not str.format: the wording holds names of columns, which may have braces of their own.
    return Phrase(*(wording.replace("{}", number, 1) for wording in wordings))


def rule(fail_when: FailWhen) -> Phrase:
    threshold = spell(fail_when.threshold) + ("%" if fail_when.formula in PERCENTAGES else "")
    english, chinese = (
        f"{value} {_OPERATORS[fail_when.operator]} {threshold}" for value in _FORMULAS[fail_when.formula]
    )
    if fail_when.inverted:
        return Phrase(f"passes only when {english}", f"通过条件：{chinese}")
    return Phrase(f"fails when {english}", f"失败条件：{chinese}")


def expectation(comparison: Comparison, expected: Fraction, baseline: Baseline | None) -> Phrase:
    english, chinese = f"expected {spell(expected)}", f"期望值 {spell(expected)}"
    if comparison is Comparison.FIXED:
        return Phrase(english, chinese)
    origin = _ORIGINS[comparison]
    runs = (
        Phrase(f", of {counted(baseline.runs, 'run')}", f"，共 {baseline.runs} 次运行") if baseline else Phrase("", "")
    )
    return Phrase(f"{english} ({origin.english}{runs.english})", f"{chinese}（{origin.chinese}{runs.chinese}）")


def calculation(fail_when: FailWhen, value: Value) -> Phrase:
    if isinstance(value, float):
        english, chinese = ("infinite", "正无穷") if value > 0 else ("minus infinity", "负无穷")
    elif fail_when.formula in PERCENTAGES:
        english = chinese = f"{spell_beside(value, fail_when.threshold)}%"
    else:
        english = chinese = spell(value)
    formula = _FORMULAS[fail_when.formula]
    return Phrase(f"{formula.english} is {english}", f"{formula.chinese}为 {chinese}")


def missing_history(comparison: Comparison, time: datetime, store: str) -> Phrase:
    (start, end), origin = window(comparison, time), _ORIGINS[comparison]
    last = end - timedelta(days=1)
    days = f"for {start:%Y-%m-%d}" if start == last else f"from {start:%Y-%m-%d} to {last:%Y-%m-%d}"
    english = f"no baseline for {origin.english}: {store} has no history {days}"
    if start == end:
        english = f"{origin.english} has no baseline on its first day, whatever {store} holds"
    return Phrase(english, f"{origin.chinese}没有历史记录可作基线")
