"""Datasources, databases and tables, and a table's profile with the checks that it suggests."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response
from starlette.datastructures import FormData

from dq_task.errors import InputError
from dq_task.server.arguments import TheRuns, WantedPage
from dq_task.server.catalogue import browsing, profiles
from dq_task.server.catalogue.datasources import read_datasource, visible_datasources
from dq_task.server.catalogue.rules import list_rules
from dq_task.server.page.check_form import submitted
from dq_task.server.page.visit import TheVisit

router = APIRouter()


@router.get("/tables")
def list_tables(
    visit: TheVisit, runs: TheRuns, paging: WantedPage, datasource: str = "", database: str = "", search: str = ""
) -> Response:
    site, who = visit.site, visit.who
    sources, databases, page = visible_datasources(site, who), [], None
    if datasource := datasource or (sources[0].name if len(sources) == 1 else ""):
        read_datasource(site, who, datasource)
        with visit.attempt():
            found = sorted(browsing.list_databases(site, runs, who, datasource), key=lambda each: not each.is_default)
            databases = [each.name for each in found]
            database = database or next(iter(databases), "")
            page = browsing.list_tables(site, runs, who, datasource, database, paging, search)
    place = {"datasource": datasource, "database": database}
    return visit.render("tables.html", sources=sources, databases=databases, page=page, place=place, search=search)


@router.get("/tables/profile")
def show_profile(
    visit: TheVisit, runs: TheRuns, datasource: str, table: str, database: str = "", filter: str = ""
) -> Response:
    site, who = visit.site, visit.who
    read_datasource(site, who, datasource)
    suggestions: profiles.Suggestions | None = None
    profile: dict[str, Any] | None = None
    with visit.attempt():
        form = profiles.ProfileForm.model_validate({"table": table, "database": database, "filter": filter, "top": 3})
        with suppress(InputError):  # a table with no rows has a profile, and no suggestions
            suggestions = profiles.suggest_checks(site, runs, who, datasource, form)
        profile = suggestions.profile if suggestions else profiles.profile_table(site, runs, who, datasource, form)
    return visit.render(
        "profile.html",
        place={"datasource": datasource, "database": database},
        table=table,
        filter=filter,
        profile=profile,
        suggestions=suggestions,
        rules={rule.name: rule for rule in list_rules(site)},
    )


@router.post("/tables/profile")
def accept_suggestions(visit: TheVisit, runs: TheRuns) -> Response:
    """If the suite cannot be saved as it is, it opens in the editor."""
    document = visit.typed("head") + "".join(f"  - {check}\n" for check in visit.form.getlist("accepted"))
    visit.form = FormData({name: visit.typed(name) for name in ("name", "time", "intent")} | {"document": document})
    return submitted(visit, runs, None)
