"""Datasources, and what is in them."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response

from dq_task.server.api.answers import exact
from dq_task.server.arguments import Caller, PathId, TheRuns, TheSite, WantedPage
from dq_task.server.catalogue import browsing, datasources, profiles, trials
from dq_task.server.catalogue.datasources import Datasource, DatasourceChange, DatasourceForm
from dq_task.server.values import Page

router = APIRouter(prefix="/datasources", tags=["datasources"])


@router.get("")
def list_datasources(site: TheSite, who: Caller, paging: WantedPage, search: str = "") -> Page[Datasource]:
    return datasources.list_datasources(site, who, paging, search)


@router.post("", status_code=201)
def create_datasource(site: TheSite, who: Caller, form: DatasourceForm) -> Datasource:
    return datasources.create_datasource(site, who, form)


@router.post("/test")
def test_new_datasource(site: TheSite, runs: TheRuns, who: Caller, form: trials.TrialForm) -> trials.Trial:
    """Connect, without saving it."""
    return trials.try_datasource(site, runs, who, None, form)


@router.get("/{id}")
def read_datasource(site: TheSite, who: Caller, id: PathId) -> Datasource:
    return datasources.read_datasource(site, who, id)


@router.patch("/{id}")
def change_datasource(site: TheSite, who: Caller, id: PathId, change: DatasourceChange) -> Datasource:
    """With another host or port, the password has to be given again."""
    return datasources.change_datasource(site, who, id, change)


@router.delete("/{id}", status_code=204)
def delete_datasource(site: TheSite, who: Caller, id: PathId) -> None:
    """Its grants go too. Its results stay."""
    datasources.delete_datasource(site, who, id)


@router.post("/{id}/test")
def test_datasource(
    site: TheSite, runs: TheRuns, who: Caller, id: PathId, change: DatasourceChange | None = None
) -> trials.Trial:
    """Connect to it as it is, or as a change would leave it."""
    return trials.try_datasource(site, runs, who, id, change)


@router.get("/{id}/databases")
def list_databases(
    site: TheSite, runs: TheRuns, who: Caller, id: PathId, paging: WantedPage
) -> Page[browsing.DatabaseName]:
    return paging.of(browsing.list_databases(site, runs, who, id))


@router.get("/{id}/tables")
def list_tables(
    site: TheSite, runs: TheRuns, who: Caller, id: PathId, paging: WantedPage, database: str = "", search: str = ""
) -> Page[browsing.TableName]:
    return browsing.list_tables(site, runs, who, id, database, paging, search)


@router.get("/{id}/columns")
def list_columns(
    site: TheSite,
    runs: TheRuns,
    who: Caller,
    id: PathId,
    paging: WantedPage,
    table: Annotated[str, Query(min_length=1)],
    database: str = "",
) -> Page[browsing.ColumnDescription]:
    return paging.of(browsing.list_columns(site, runs, who, id, database, table))


@router.post("/{id}/profile")
def profile_table(site: TheSite, runs: TheRuns, who: Caller, id: PathId, form: profiles.ProfileForm) -> Response:
    """What `dq profile --format json` prints."""
    return exact(profiles.profile_table(site, runs, who, id, form))


@router.post("/{id}/suggestions", response_model=profiles.Suggestions)
def suggest_checks(site: TheSite, runs: TheRuns, who: Caller, id: PathId, form: profiles.ProfileForm) -> Response:
    return exact(asdict(profiles.suggest_checks(site, runs, who, id, form)))
