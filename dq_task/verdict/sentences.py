"""The clauses of a verdict: `12 rows have an empty channel_id; fails when actual > 0`."""

from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from dq_application.job.model import MASK
from dq_task.check import Check
from dq_task.durations import spell_seconds
from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from dq_task.text import Phrase, counted
from dq_task.verdict.baselines import Baseline, window
from dq_task.verdict.formulas import Value
from dq_task.verdict.numbers import spell, spell_beside
from dq_task.verdict.usual import LEAST_ON_WEEKDAY, LEAST_RUNS, WEEKS, Band, TooFewRuns

NO_ROWS = Phrase("0 rows checked", "检查了 0 行")
EMPTY_FAILS = Phrase(
    "fails when there is no row to check, unless allow_empty is set", "未设置 allow_empty 时，没有数据即判为失败"
)
NO_ACTUAL = Phrase("the actual value is NULL or missing, which always fails", "实际值为 NULL 或缺失，一律判为失败")
NO_EXPECTED = Phrase("the expected value is NULL or missing, which always fails", "期望值为 NULL 或缺失，一律判为失败")
NO_EARLIER_ROWS = Phrase("no baseline: the table has no rows for the earlier time", "此前同期没有数据可作基线")
EMPTY_TARGET = Phrase(
    "the target has no rows, which fails unless allow_empty is set", "目标表没有数据，未设置 allow_empty 时判为失败"
)
UNREADABLE_HISTORY = Phrase("its history could not be read", "无法读取历史记录")

_FORMULAS = {
    Formula.ACTUAL: Phrase("actual", "实际值"),
    Formula.SHARE: Phrase("share", "占比"),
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
_BAND_SIDES = {
    "both": Phrase("outside that band", "超出常态范围"),
    "below": Phrase("below that band", "低于常态范围"),
    "above": Phrase("above that band", "高于常态范围"),
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ORIGINS = {
    Comparison.TARGET_QUERY: Phrase("the target's value", "目标表的值"),
    Comparison.EARLIER: Phrase("the earlier value", "此前同期的值"),
    Comparison.DAILY_AVG: Phrase("that day's average", "当日均值"),
    Comparison.WEEKLY_AVG: Phrase("the week's average", "本周均值"),
    Comparison.MONTHLY_AVG: Phrase("the month's average", "本月均值"),
    Comparison.LAST_7_DAYS_AVG: Phrase("the last 7 days' average", "近 7 天均值"),
    Comparison.LAST_30_DAYS_AVG: Phrase("the last 30 days' average", "近 30 天均值"),
    Comparison.USUAL: Phrase("the usual value", "常态值"),
    Comparison.SOURCE_ROWS: Phrase("the rows checked", "检查的行数"),
    Comparison.TARGET_ROWS: Phrase("the target's rows", "目标表的行数"),
}


def finding(check: Check, actual: Decimal) -> Phrase:
    number = MASK if check.hides_value else spell(actual)
    wordings = (check.wording.one if number == "1" else check.wording.many, check.wording.chinese)
    numbers = spell_seconds(int(actual)) if check.wording.is_duration and not check.hides_value else (number, number)
    # Not str.format: the wording holds names of columns, which may have braces of their own.
    return Phrase(*(wording.replace("{}", said, 1) for wording, said in zip(wordings, numbers, strict=True)))


def share(value: Value, rows: int, threshold: Decimal) -> Phrase:
    number = _percentage(value, threshold)
    return Phrase(f"that is {number.english} of {counted(rows, 'row')}", f"占 {rows:,} 行的 {number.chinese}")


def rule(check: Check, crossed: str | None = None) -> Phrase:
    """Of two conditions, it says which one was `crossed`."""
    english, chinese = _condition(check, check.fail_when)
    if check.fail_when.inverted:
        return Phrase(f"passes only when {english}", f"通过条件：{chinese}")
    if not check.alert_when:
        return Phrase(f"fails when {english}", f"失败条件：{chinese}")
    milder = _condition(check, check.alert_when)
    if crossed == "fail_when":
        return Phrase(f"crossed fail_when ({english})", f"已达到失败条件：{chinese}")
    if crossed == "alert_when":
        return Phrase(
            f"crossed alert_when ({milder.english}), but not fail_when ({english})",
            f"已达到告警条件：{milder.chinese}，未达到失败条件：{chinese}",
        )
    return Phrase(
        f"fails when {english}, and alerts when {milder.english}", f"失败条件：{chinese}，告警条件：{milder.chinese}"
    )


def _condition(check: Check, condition: FailWhen) -> Phrase:
    if condition.formula is Formula.UNUSUAL:
        return _BAND_SIDES[check.band_side]
    threshold = spell(condition.threshold) + "%" * (condition.formula.is_percentage or check.as_share)
    thresholds = spell_seconds(int(condition.threshold)) if condition.is_duration else (threshold, threshold)
    sides = zip(_FORMULAS[condition.formula], thresholds, strict=True)
    return Phrase(*(f"{value} {_OPERATORS[condition.operator]} {said}" for value, said in sides))


def expectation(check: Check, expected: Fraction, baseline: Baseline | None) -> Phrase:
    number = _percentage(expected, Decimal(0)).english if check.as_share else spell(expected)
    said = _length(expected) if check.wording.is_duration else Phrase(number, number)
    english, chinese = f"expected {said.english}", f"期望值 {said.chinese}"
    if check.comparison is Comparison.FIXED:
        return Phrase(english, chinese)
    origin = _ORIGINS[check.comparison]
    runs = (
        Phrase(f", of {counted(baseline.runs, 'run')}", f"，共 {baseline.runs} 次运行") if baseline else Phrase("", "")
    )
    return Phrase(f"{english} ({origin.english}{runs.english})", f"{chinese}（{origin.chinese}{runs.chinese}）")


def usual_range(check: Check, band: Band) -> Phrase:
    low, high = (spell(end) + "%" * check.as_share for end in (band.low, band.high))
    return Phrase(
        f"the usual band is {low} to {high}, from {counted(band.runs, 'run')}",
        f"常态范围为 {low} 至 {high}，依据 {band.runs} 次运行",
    )


def too_few_runs(found: TooFewRuns, time: datetime, store: str) -> Phrase:
    weekday = Phrase(f"on a {_WEEKDAYS[time.weekday()]}", f"周{'一二三四五六日'[time.weekday()]}")
    return Phrase(
        f"no baseline for the usual band: it needs runs on {LEAST_RUNS} days of the last {WEEKS} weeks, "
        f"{LEAST_ON_WEEKDAY} of them {weekday.english}, and {store} has {counted(found.runs, 'day')}, "
        f"{found.on_weekday} of them {weekday.english}",
        f"常态范围没有基线：需要近 {WEEKS} 周内 {LEAST_RUNS} 天的运行记录"
        f"（其中{weekday.chinese} {LEAST_ON_WEEKDAY} 天），"
        f"现有 {found.runs} 天（其中{weekday.chinese} {found.on_weekday} 天）",
    )


def excused(excuse: Phrase) -> Phrase:
    return Phrase(
        f"{excuse.english}, so a comparison with other days only alerts", f"{excuse.chinese}，与其他日期的比较仅告警"
    )


def calculation(check: Check, condition: FailWhen, value: Value) -> Phrase:
    if isinstance(value, float) or condition.formula.is_percentage or check.as_share:
        english, chinese = _percentage(value, condition.threshold)
    elif check.wording.is_duration:
        english, chinese = _length(value)
    else:
        english = chinese = spell(value)
    formula = _FORMULAS[condition.formula]
    return Phrase(f"{formula.english} is {english}", f"{formula.chinese}为 {chinese}")


def _length(seconds: Fraction) -> Phrase:
    return Phrase(*("-" * (seconds < 0) + text for text in spell_seconds(round(abs(seconds)))))


def _percentage(value: Value, threshold: Decimal) -> Phrase:
    if isinstance(value, float):
        return Phrase("infinite", "正无穷") if value > 0 else Phrase("minus infinity", "负无穷")
    return Phrase(*[f"{spell_beside(value, threshold)}%"] * 2)


def missing_history(comparison: Comparison, time: datetime, store: str) -> Phrase:
    (start, end), origin = window(comparison, time), _ORIGINS[comparison]
    last = end - timedelta(days=1)
    days = f"for {start:%Y-%m-%d}" if start == last else f"from {start:%Y-%m-%d} to {last:%Y-%m-%d}"
    english = f"no baseline for {origin.english}: {store} has no history {days}"
    if start == end:
        english = f"{origin.english} has no baseline on its first day, whatever {store} holds"
    return Phrase(english, f"{origin.chinese}没有历史记录可作基线")
