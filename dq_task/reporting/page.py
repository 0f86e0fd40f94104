"""The report: one HTML file that loads nothing and runs no script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from dq_task.configuration.config import Config
from dq_task.error_rows import Row, first_rows, storage_of
from dq_task.printing.scheduler_log import markup_without_orders
from dq_task.reporting.chart import Chart, lay_out
from dq_task.results import LABELS
from dq_task.store.trends import Trend
from dq_task.text import counted, printable
from dq_task.verdict.numbers import spell


@dataclass(frozen=True)
class Card:
    trend: Trend
    chart: Chart
    rows: list[Row]
    """A header, and then the first bad rows of the latest result."""


def report_page(trends: Sequence[Trend], config: Config, most_rows: int) -> str:
    """What needs attention comes first."""
    ordered = sorted(trends, key=lambda trend: -LABELS.index(trend.latest.label))
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"spell": spell, "counted": counted}
    page = environment.get_template("report.html").render(
        cards=[Card(trend, lay_out(trend.standing), _bad_rows(trend, config, most_rows)) for trend in ordered],
        tally=Counter(trend.latest.label for trend in ordered),
        names=list(dict.fromkeys(trend.run_name for trend in trends)),
        first=min(trend.points[0].time for trend in trends),
        last=max(trend.latest.time for trend in trends),
        made=datetime.now(config.timezone),
    )
    return markup_without_orders(page)


def _bad_rows(trend: Trend, config: Config, most_rows: int) -> list[Row]:
    folder, source = trend.latest.error_rows, config.entries.datasources.get(trend.datasource)
    if not folder or not most_rows:
        return []
    sensitive = (*trend.sensitive, *(source.sensitive if source else ()))
    return first_rows(folder, most_rows, storage_of(config, trend.datasource, folder), sensitive)
