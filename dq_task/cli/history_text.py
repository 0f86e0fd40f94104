"""Recorded results for a person, or as JSON."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from click import style

from dq_task.printing.run_text import COLOURS
from dq_task.printing.scheduler_log import without_orders
from dq_task.results import SEEDED, Outcome, exact_json
from dq_task.store.trends import Point, Trend
from dq_task.text import one_line, shorten
from dq_task.text_tables import aligned
from dq_task.verdict.numbers import round_half_up, spell

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 30


def overview_text(trends: Sequence[Trend]) -> str:
    sections = []
    for name, own in groupby(trends, lambda trend: trend.run_name):
        rows = [["check", "latest", "business time", "actual", "failed", "trend"], *map(_overview_row, own)]
        sections.append("\n".join([style(one_line(name), bold=True), *_table(rows)]))
    return without_orders("\n\n".join([*sections, style("Add --check NAME for each run of a check.", dim=True)]))


def runs_text(trends: Sequence[Trend]) -> str:
    sections = []
    for trend in trends:
        rows = [["business time", "run", "", "actual", "expected", ""], *map(_run_row, trend.points)]
        title = f"{style(one_line(trend.name), bold=True)}, of {one_line(f'{trend.run_name}, on {trend.scope}')}"
        sections.append("\n".join([title, *_table(rows)]))
    return without_orders("\n\n".join(sections))


def history_json(trends: Sequence[Trend]) -> str:
    checks = [
        {
            "name": trend.name,
            "suite": trend.run_name,
            "scope": trend.scope,
            "results": [vars(point) | {"time": point.time.isoformat()} for point in trend.points],
        }
        for trend in trends
    ]
    return exact_json({"checks": checks})


def metrics_text(trends: Sequence[Trend], each_run: bool) -> str:
    """They have no verdicts."""
    sections = []
    for name, own in groupby(trends, lambda trend: trend.run_name):
        if each_run:
            rows = [["business time", "metric", "value"]]
            rows += [[str(p.time), one_line(trend.name), _number(p.actual)] for trend in own for p in trend.points]
        else:
            rows = [["metric", "business time", "latest", "trend"], *map(_metric_row, own)]
        sections.append("\n".join([style(one_line(name), bold=True), *_table(rows, numbers=(2,))]))
    hint = [] if each_run else [style("Add --check METRIC for each value of a metric.", dim=True)]
    return without_orders("\n\n".join([*sections, *hint]))


def _metric_row(trend: Trend) -> list[str]:
    name, latest = shorten(one_line(trend.name), 80), trend.points[-1]
    return [name, str(latest.time), _number(latest.actual), _bars(trend.points[-_MOST_BARS:])]


def _overview_row(trend: Trend) -> list[str]:
    latest, points = trend.latest, trend.standing
    failed = sum(point.outcome is Outcome.FAILED for point in points)
    judged = sum(point.label != SEEDED for point in points)
    name, tally = shorten(one_line(trend.name), 60), f"{failed} of {judged}"
    return [name, _label(latest), str(latest.time), _number(latest.actual), tally, _bars(points[-_MOST_BARS:])]


def _run_row(point: Point) -> list[str]:
    verdict = "" if point.label in ("PASS", SEEDED) else point.message
    remark = one_line("; ".join(filter(None, (verdict, point.left_out and f"in no baseline: {point.left_out}"))))
    return [str(point.time), point.run_id, _label(point), _number(point.actual), _number(point.expected), remark]


def _label(point: Point) -> str:
    return style(point.label, fg=COLOURS[point.label], bold=True)


def _number(value: Decimal | None) -> str:
    """All its whole digits, and enough others to compare it by. JSON has every digit."""
    return "" if value is None else spell(round_half_up(Fraction(value), max(2, 5 - value.adjusted())))


def _bars(points: Sequence[Point]) -> str:
    values = [point.actual for point in points if point.actual is not None]
    low, high = min(values, default=0), max(values, default=0)

    def bar(point: Point) -> str:
        if point.actual is None:
            return style("·", fg=COLOURS[point.label])
        height = int((point.actual - low) * (len(_BARS) - 1) / (high - low)) if high > low else 0
        return style(_BARS[height], fg=None if point.outcome is Outcome.PASSED else COLOURS[point.label])

    return "".join(map(bar, points))


def _table(rows: list[list[str]], numbers: tuple[int, ...] = (3, 4)) -> Iterator[str]:
    """The first row is the header. `numbers` are the positions of the columns that hold them."""
    return (style(f"  {line}", dim=not number) for number, line in enumerate(aligned(rows, to_the_right=numbers)))
