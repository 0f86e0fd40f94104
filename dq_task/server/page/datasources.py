"""Datasources: a list for everyone, and a form for admins."""

from fastapi import APIRouter, Response

from dq_task.server.arguments import PathId, TheRuns, WantedPage
from dq_task.server.catalogue import datasources
from dq_task.server.catalogue.additions import read_only
from dq_task.server.catalogue.datasources import DatasourceChange, DatasourceForm
from dq_task.server.catalogue.trials import try_datasource
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.refusals import OutOfReachError
from dq_task.server.running.runs import Runs

_COMMON_KEYS = ("note", "cluster", "runs_at_once")
_OWN_KEYS = {
    "url": ("url", "user", "connections", "statement_timeout"),
    "path": ("path", "encoding", "separator", "header_line"),
}

router = APIRouter()


@router.get("/datasources")
def list_datasources(visit: TheVisit, paging: WantedPage) -> Response:
    return visit.render("datasources.html", page=datasources.list_datasources(visit.site, visit.who, paging))


@router.get("/datasources/new")
def show_new_datasource(visit: TheVisit) -> Response:
    return _form_page(visit, None)


@router.post("/datasources/new")
def create_datasource(visit: TheVisit, runs: TheRuns) -> Response:
    with visit.attempt():
        if "test" in visit.form:
            return _form_page(visit, None, _tested(visit, runs, None, _typed_settings(visit)))
        form = DatasourceForm.model_validate(
            _typed_settings(visit).given() | {"name": visit.typed("name"), "id": visit.typed("id") or None}
        )
        datasources.create_datasource(visit.site, visit.who, form)
        return visit.redirect("/datasources", visit.t(f"Added {form.name}.", f"已添加数据源 {form.name}。"))
    return _form_page(visit, None)


@router.get("/datasources/{id}")
def show_datasource(visit: TheVisit, id: PathId) -> Response:
    return _form_page(visit, id)


@router.post("/datasources/{id}")
def change_datasource(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    with visit.attempt():
        if "test" in visit.form:
            return _form_page(visit, id, _tested(visit, runs, id, _typed_settings(visit)))
        name = datasources.change_datasource(visit.site, visit.who, id, _typed_settings(visit)).name
        return visit.redirect("/datasources", visit.t(f"Saved {name}.", f"已保存数据源 {name}。"))
    return _form_page(visit, id)


@router.post("/datasources/{id}/test")
def try_saved_datasource(visit: TheVisit, runs: TheRuns, id: PathId, paging: WantedPage) -> Response:
    visit.who.require_admin()
    with visit.attempt():
        return visit.redirect("/datasources", _tested(visit, runs, id))
    return list_datasources(visit, paging)


@router.post("/datasources/{id}/delete")
def delete_datasource(visit: TheVisit, id: PathId) -> Response:
    datasources.delete_datasource(visit.site, visit.who, id)
    return visit.redirect("/datasources", visit.t("The datasource is deleted.", "数据源已删除。"))


def _form_page(visit: Visit, id: int | None, tested: str = "") -> Response:
    visit.who.require_admin()
    source = None if id is None else datasources.read_datasource(visit.site, visit.who, id)
    if source and source.is_in_file:
        raise read_only(source.name)
    return visit.render("datasource.html", source=source, tested=tested)


def _tested(visit: Visit, runs: Runs, id: int | None, change: DatasourceChange | None = None) -> str:
    trial = try_datasource(visit.site, runs, visit.who, id, change)
    if not trial.ok:
        raise OutOfReachError(f"The connection failed: {trial.message}", f"连接失败：{trial.message}")
    return visit.t(f"The connection works: {trial.message}", f"连接成功：{trial.message}")


def _typed_settings(visit: Visit) -> DatasourceChange:
    """An empty field takes its setting away, but an empty password stays as it is. So does what the form lacks."""
    place, other = ("path", "url") if visit.typed("place") == "path" else ("url", "path")
    typed = dict.fromkeys(_OWN_KEYS[other], "") | {key: visit.typed(key) for key in (*_COMMON_KEYS, *_OWN_KEYS[place])}
    settings = {key: text or DatasourceChange.model_fields[key].default for key, text in typed.items()}
    if place == "url" and (visit.typed("password") or "forget_password" in visit.form):
        settings["password"] = visit.typed("password")
    return DatasourceChange.model_validate(settings | {"sensitive": visit.typed_lines("sensitive")})
