"""`dq history --metrics`: the numbers that Griffin's measures have left in the store."""

from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from dq_application.errors import nearest
from dq_task.cli.history_text import metrics_text
from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.griffin.verdicts.trends import metric_trends
from dq_task.reporting.finding import run_name_of
from dq_task.results import exact_json
from dq_task.runner.business_time import midnight_of
from dq_task.store.metrics import TooLargeError, read_documents, read_origins
from dq_task.store.store import opened_store
from dq_task.store.trends import MOST_RESULTS, Trend


def metric_history(
    as_json: bool,
    name: str | None,
    check: str | None,
    table: str | None,
    days: int,
    until: str | None,
    config: str | None,
) -> str:
    """Raises InputError if there is nothing to show."""
    if table:
        raise InputError("--table does not go with --metrics; give the measure's name")
    settings, last_day = load_config(config), None if until is None else midnight_of(until, "until")
    with opened_store(settings) as store:
        newest = {each.name: each.last_tmst for each in sorted(store.transact(read_origins), key=lambda o: o.last_tmst)}
        if (name := name and run_name_of(name)) and name not in newest:
            raise InputError(f"{settings.store} has no metrics of {name}.{nearest(name, newest)}")
        trends: list[Trend] = []
        for each in [name] if name else sorted(newest):
            day = last_day or datetime.fromtimestamp(newest[each] // 1000, settings.timezone)
            trends += store.transact(partial(_trends, each, day, days, settings.timezone))
    chosen = [trend for trend in trends if check in (None, trend.name)]
    if not chosen:
        hint = nearest(check or "", [trend.name for trend in trends])
        raise InputError(f"{settings.store} has no such metric in those days.{hint}")
    return _json(chosen) if as_json else metrics_text(chosen, each_run=bool(check))


def has_metrics(name: str, config: str | None) -> bool:
    with opened_store(load_config(config)) as store:
        return bool(store.transact(partial(read_origins, name=run_name_of(name))))


def _trends(name: str, last_day: datetime, days: int, zone: ZoneInfo, connection: Connection) -> list[Trend]:
    midnight = datetime(last_day.year, last_day.month, last_day.day, tzinfo=zone)
    since, before = (int((midnight + timedelta(days=shift)).timestamp()) * 1000 for shift in (1 - days, 1))
    try:
        documents = read_documents(connection, name, MOST_RESULTS + 1, since=since, before=before)
    except TooLargeError as error:
        raise InputError(f"{name}: {error}; give fewer --days") from None
    if len(documents) > MOST_RESULTS:
        raise InputError(f"{name} has more than {MOST_RESULTS:,} metric documents in that time; give fewer --days")
    return metric_trends(name, documents, zone)


def _json(trends: list[Trend]) -> str:
    metrics = [
        {
            "name": trend.run_name,
            "metric": trend.name,
            "values": [{"time": point.time.isoformat(), "value": point.actual} for point in trend.points],
        }
        for trend in trends
    ]
    return exact_json({"metrics": metrics})
