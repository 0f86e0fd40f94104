"""The list of results, and one result with its trend, bad rows and waiver."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import yaml
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from dq_task.reporting.chart import lay_out
from dq_task.results import Outcome
from dq_task.server.arguments import PathId, WantedPage
from dq_task.server.catalogue.datasources import visible_datasources
from dq_task.server.page.links import link
from dq_task.server.page.visit import TheVisit
from dq_task.server.refusals import OutOfReachError
from dq_task.server.results import bad_rows, reading, waivers
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.values import Paging

_RESULT = "/results/{run_id}/{check_number}"
_ROWS_ON_A_PAGE = 20
_CHART_SIZE = 900, 220

router = APIRouter()


class _Filters(BaseModel):
    """Both days are included."""

    name: str | None = None
    datasource: str | None = None
    table: str | None = None
    outcome: Outcome | None = None
    run_id: str | None = None
    check_key: str | None = None
    first_day: date | None = None
    last_day: date | None = Field(None, lt=date.max)

    def wanted(self) -> ResultFilter:
        since = datetime.combine(self.first_day, time()) if self.first_day else None
        until = datetime.combine(self.last_day + timedelta(days=1), time()) if self.last_day else None
        return ResultFilter(**self.model_dump(exclude={"first_day", "last_day"}), since=since, until=until)


class _ExactDumper(yaml.SafeDumper):
    """Writes a Decimal with all its digits."""

    def represent_decimal(self, number: Decimal) -> yaml.Node:
        text = f"{number:f}"
        return self.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in text else 'int'}", text)


_ExactDumper.add_representer(Decimal, _ExactDumper.represent_decimal)


@router.get("/results")
def show_results(visit: TheVisit, paging: WantedPage) -> Response:
    filters = _Filters.model_validate({name: text for name, text in visit.request.query_params.items() if text})
    return visit.render(
        "results.html",
        page=list_results(visit.site, visit.who, paging, filters.wanted()),
        filters=filters,
        datasources=[each.name for each in visible_datasources(visit.site, visit.who)],
    )


@router.get(_RESULT)
def show_result(visit: TheVisit, run_id: str, check_number: PathId, paging: WantedPage) -> Response:
    key = visit.site, visit.who, run_id, check_number
    detail, trend = reading.read_result(*key), reading.read_trend(*key)
    rows, no_rows = None, None
    try:
        if detail.result.has_error_rows:
            rows = bad_rows.read_error_rows(*key, Paging(paging.page, _ROWS_ON_A_PAGE))
    except OutOfReachError as error:
        no_rows = error.words
    return visit.render(
        "result.html",
        detail=detail,
        chart=lay_out(trend.standing, *_CHART_SIZE),
        rows=rows,
        no_rows=no_rows,
        definition=yaml.dump(detail.definition, Dumper=_ExactDumper, allow_unicode=True, sort_keys=False),
        tomorrow=datetime.now(visit.zone) + timedelta(days=1),
    )


@router.get(f"{_RESULT}/rows.csv")
def download_rows(visit: TheVisit, run_id: str, check_number: PathId) -> Response:
    download = bad_rows.download_error_rows(visit.site, visit.who, run_id, check_number)
    return StreamingResponse(download.chunks, headers=download.headers)


@router.post(_RESULT)
def change_waiver(visit: TheVisit, run_id: str, check_number: PathId) -> Response:
    key, own_page = (visit.site, visit.who, run_id, check_number), link(f"/results/{run_id}/{check_number}")
    with visit.attempt():
        if "end" in visit.form:
            waivers.end_waiver(*key, visit.filled(waivers.WaiverEnd))
            return visit.redirect(own_page, visit.t("The waiver has ended.", "豁免已结束。"))
        waivers.waive(*key, visit.filled(waivers.WaiverForm))
        return visit.redirect(
            own_page, visit.t("Waived. Its next runs will not block.", "已豁免，之后的运行不再阻断。")
        )
    return show_result(visit, run_id, check_number, Paging())
