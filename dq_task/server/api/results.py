"""Results, their history and error rows, scores and waivers."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from dq_task.results import Waiver
from dq_task.server.api.answers import exact
from dq_task.server.arguments import Caller, PathId, TheSite, WantedPage
from dq_task.server.results import bad_rows, failing, listing, reading, scores, waivers
from dq_task.server.results.model import ErrorRows, Failing, Result, ResultDetail, Scores, WaivedCheck
from dq_task.server.values import Page
from dq_task.store.trends import Trend

router = APIRouter(tags=["results"])

_RESULT = "/results/{run_id}/{check_number}"


@router.get("/results", response_model=Page[Result])
def list_results(
    site: TheSite, who: Caller, paging: WantedPage, wanted: Annotated[listing.ResultFilter, Depends()]
) -> Response:
    """The latest business time first. `name` is any part of a check's name; `until` is not included."""
    return _answer(listing.list_results(site, who, paging, wanted))


@router.get(_RESULT, response_model=ResultDetail)
def read_result(site: TheSite, who: Caller, run_id: str, check_number: PathId) -> Response:
    """A statement's `sql` is null if it also served a check that you may not see."""
    return _answer(reading.read_result(site, who, run_id, check_number))


@router.get(f"{_RESULT}/history", response_model=Trend)
def read_history(
    site: TheSite,
    who: Caller,
    run_id: str,
    check_number: PathId,
    size: Annotated[int, Query(ge=1, le=1000)] = reading.USUAL_POINTS,
) -> Response:
    """The check's last results up to this one's business time, the oldest first."""
    return _answer(reading.read_trend(site, who, run_id, check_number, size))


@router.get(f"{_RESULT}/rows")
def read_error_rows(site: TheSite, who: Caller, run_id: str, check_number: PathId, paging: WantedPage) -> ErrorRows:
    return bad_rows.read_error_rows(site, who, run_id, check_number, paging)


@router.get(f"{_RESULT}/rows.csv", response_class=StreamingResponse)
def download_error_rows(site: TheSite, who: Caller, run_id: str, check_number: PathId) -> Response:
    """All of them. Text that a spreadsheet could take for a formula gains a leading apostrophe."""
    download = bad_rows.download_error_rows(site, who, run_id, check_number)
    return StreamingResponse(download.chunks, headers=download.headers)


@router.get("/failing", response_model=Page[Failing])
def list_failing(site: TheSite, who: Caller, paging: WantedPage) -> Response:
    """The checks that failed or could not run at their latest business time."""
    return _answer(failing.list_failing(site, who, paging))


@router.get("/scores")
def read_scores(
    site: TheSite, who: Caller, paging: WantedPage, days: int = scores.USUAL_DAYS, last_day: date | None = None
) -> Scores:
    """`page` and `size` are for the tables."""
    return scores.read_scores(site, who, paging, days, last_day)


@router.get("/waivers", response_model=Page[WaivedCheck])
def list_waivers(site: TheSite, who: Caller, paging: WantedPage) -> Response:
    return _answer(waivers.list_waivers(site, who, paging))


@router.post(f"{_RESULT}/waiver", status_code=201)
def waive(site: TheSite, who: Caller, run_id: str, check_number: PathId, form: waivers.WaiverForm) -> Waiver:
    """Let this result's check fail without blocking, until a time."""
    return waivers.waive(site, who, run_id, check_number, form)


@router.post(f"{_RESULT}/waiver/end", status_code=204)
def end_waiver(site: TheSite, who: Caller, run_id: str, check_number: PathId, form: waivers.WaiverEnd) -> None:
    waivers.end_waiver(site, who, run_id, check_number, form)


def _answer(value: Any) -> Response:
    return exact(asdict(value, dict_factory=_with_iso_times))


def _with_iso_times(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in fields}
