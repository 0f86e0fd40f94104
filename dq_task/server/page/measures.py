"""Griffin's measures: the list, and one measure with a chart for each of its numbers."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Context
from functools import partial

from fastapi import APIRouter, Response
from sqlalchemy import Connection

from dq_task.griffin.verdicts.trends import metric_trends
from dq_task.reporting.chart import Chart, lay_out
from dq_task.server.arguments import PathId, WantedPage
from dq_task.server.measures import metrics
from dq_task.server.measures.definitions import MEASURE, Measure, list_measures, read_measure
from dq_task.server.measures.instances import list_instances
from dq_task.server.measures.job_states import schedule_of_job, trigger_state
from dq_task.server.measures.jobs import MeasureJob, list_jobs
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.rows import no_such
from dq_task.server.values import Page, Paging, moment
from dq_task.store.trends import Trend
from dq_task.verdict.numbers import to_significant

_DOCUMENTS_DRAWN = 200
_CHARTS_ON_A_PAGE = 24
_LATEST_INSTANCES = Paging(1, 10)
_CHART_SIZE = 480, 150
_DRAWABLE = Context(prec=12)
"""An axis cannot be divided more finely."""

router = APIRouter()


@dataclass(frozen=True)
class _Listed:
    name: str
    measure: Measure | None
    """None for metrics that no saved measure accounts for."""
    metric_names: list[str]
    latest: datetime | None


@router.get("/measures")
def show_measures(visit: TheVisit, paging: WantedPage, name: str = "") -> Response:
    """With `name`, it shows the metrics of that name."""
    times = metrics.latest_times(visit.site, visit.who)
    if name:
        if name not in times:
            raise no_such(MEASURE, name)
        return _measure_page(visit, name, paging, measure=None)

    def listed(name: str, measure: Measure | None, names: list[str]) -> _Listed:
        latest = max((moment(times[each] * 1000) for each in names if each in times), default=None)
        return _Listed(name, measure, names, latest)

    jobs = list_jobs(visit.site, visit.who)
    saved = [listed(each.name, each, metrics.metric_names(each, jobs)) for each in list_measures(visit.site, visit.who)]
    others = [listed(each, None, [each]) for each in times.keys() - {name for e in saved for name in e.metric_names}]
    return visit.render("measures.html", page=paging.of(sorted(saved + others, key=lambda each: each.name.casefold())))


@router.get("/measures/{id}")
def show_measure(visit: TheVisit, id: PathId, paging: WantedPage, name: str = "") -> Response:
    """`name` chooses among its jobs."""
    measure, jobs = read_measure(visit.site, visit.who, id), list_jobs(visit.site, visit.who, id)
    names = metrics.metric_names(measure, jobs)
    name = name if name in names else next(iter(names), "")
    chosen = (job for job in jobs if job.name == name)
    instances = (each for job in chosen for each in list_instances(visit.site, visit.who, job.id, _LATEST_INSTANCES))
    return _measure_page(
        visit,
        name,
        paging,
        measure=measure,
        jobs=visit.site.transact(lambda connection: [_standing(connection, job) for job in jobs]),
        instances=[(each, moment(each.row.fired_at), moment(each.row.tmst * 1000)) for each in instances],
        definition=json.dumps(measure.shown, ensure_ascii=False, indent=2, default=str),
    )


def _standing(connection: Connection, job: MeasureJob) -> dict[str, object]:
    schedule, state = schedule_of_job(connection, job), trigger_state(connection, job)
    times = {"cron": schedule and schedule.cron, "next_at": schedule and schedule.next_at}
    return {"id": job.id, "name": job.name, "state": state} | times


def _measure_page(visit: Visit, name: str, paging: Paging, **values: object) -> Response:
    documents = metrics.read_documents(visit.site, visit.who, name, _DOCUMENTS_DRAWN, may_cut=True)
    page = Paging(paging.page, _CHARTS_ON_A_PAGE).of(metric_trends(name, documents, visit.zone))
    charts = Page([(trend, _chart(trend)) for trend in page.items], page.page, page.size, page.has_more)
    return visit.render("measure.html", name=name, charts=charts, brief=partial(to_significant, digits=6), **values)


def _chart(trend: Trend) -> Chart:
    return lay_out([replace(point, actual=_DRAWABLE.plus(point.actual or 0)) for point in trend.points], *_CHART_SIZE)
