"""Makes and edits a saved check, in the task form or as YAML. Its routes must come before those of checks.py."""

from typing import Any

from fastapi import APIRouter, Response
from starlette.datastructures import FormData

from dq_task.inputs.parameters import split_parameters
from dq_task.server.arguments import PathId, TheRuns
from dq_task.server.catalogue import saved
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.datasources import visible_datasources
from dq_task.server.catalogue.rules import RuleDescription, list_rules
from dq_task.server.catalogue.saved import SavedCheck
from dq_task.server.page.drafts import terms
from dq_task.server.page.drafts.choices import Choices, choices_for, without_stale
from dq_task.server.page.drafts.draft import KEY, Draft
from dq_task.server.page.drafts.fitting import fitted
from dq_task.server.page.drafts.read_back import read_back
from dq_task.server.page.drafts.reading import Reading, read_draft
from dq_task.server.page.drafts.writing import written
from dq_task.server.page.links import link
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.runs import Runs
from dq_task.store.server_tables.columns import NAME_LENGTH
from dq_task.text import shorten

router = APIRouter()


@router.get("/checks/new")
def show_new_check(visit: TheVisit, runs: TheRuns, yaml: bool = False) -> Response:
    """A link may fill in any of its fields."""
    visit.form = FormData({"document": ""} if yaml else dict(visit.request.query_params))
    return _page(visit, runs, None)


@router.post("/checks/new")
def submit_new_check(visit: TheVisit, runs: TheRuns) -> Response:
    return submitted(visit, runs, None)


@router.post("/checks/draft")
def redraw(visit: TheVisit, runs: TheRuns, lists: bool = False) -> Response:
    """For the script: the words and the YAML, and with `lists` the fields too."""
    visit.form = FormData(without_stale(_typed(visit)))
    return visit.render("check_fields.html" if lists else "check_preview.html", **_form_values(visit, runs, lists))


@router.get("/checks/{id}/edit")
def show_editor(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    old = saved.read_saved(visit.site, visit.who, id)
    draft = fitted(old.document or "", _rules(visit))
    own = {"name": old.name, "revision": str(old.revision), "parameters": parameter_lines(old.parameters or {})}
    visit.form = FormData({**(draft.typed if draft else {"document": old.document or ""}), **own})
    return _page(visit, runs, old)


@router.post("/checks/{id}/edit")
def submit_edit(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    return submitted(visit, runs, saved.read_saved(visit.site, visit.who, id))


def submitted(visit: Visit, runs: Runs, old: SavedCheck | None) -> Response:
    """The button that was pressed says what to do."""
    visit.form, intent = FormData(without_stale(_typed(visit))), visit.typed("intent")
    text, name = visit.typed("document"), visit.typed("name").strip()
    if intent == "yaml":
        visit.form = FormData(_typed(visit) | {"document": written(_draft(visit)).text})
    elif "document" in visit.form:
        visit.complaints = {} if text.strip() else {"document": terms.FILL_IN}
    else:
        reading = _reading(visit, _draft(visit))
        text, name, visit.complaints = reading.text, name or _usual_name(reading), reading.complaints
    with visit.attempt("parameters"):
        parameters = typed_parameters(visit)
    if visit.complaints:
        visit.status = 422
    elif intent == "save":
        with visit.attempt():
            id = _save(visit, runs, old, name=name, document=text, parameters=parameters).id
            address = link(f"/checks/{id}", time=visit.typed("time"))
            return visit.redirect(address, visit.t(f"Saved {name}.", f"已保存 {name}。"))
    elif intent == "try":
        with visit.attempt():
            order = Order(text.encode(errors="replace"), name, options=typed_options(visit))
            return _page(visit, runs, old, runs.try_out(visit.who, order))
    return _page(visit, runs, old)


def parameter_lines(parameters: dict[str, str]) -> str:
    return "\n".join(f"{name}={value}" for name, value in parameters.items())


def typed_parameters(visit: Visit) -> dict[str, str]:
    return split_parameters(visit.typed_lines("parameters"))


def typed_options(visit: Visit) -> RunOptions:
    return RunOptions(time=visit.typed("time").strip() or None, p=visit.typed_lines("parameters"))


def _save(visit: Visit, runs: Runs, old: SavedCheck | None, **values: Any) -> SavedCheck:
    if old is None:
        return saved.create_saved(visit.site, runs, visit.who, saved.SavedForm(**values))
    change = saved.SavedChange.model_validate({"revision": visit.typed("revision"), **values})
    return saved.change_saved(visit.site, runs, visit.who, old.id, change)


def _page(visit: Visit, runs: Runs, old: SavedCheck | None, trial: dict[str, Any] | None = None) -> Response:
    if "document" in visit.form:
        return visit.render("check_yaml.html", old=old, trial=trial)
    return visit.render("check_form.html", old=old, trial=trial, **_form_values(visit, runs, with_lists=True))


def _form_values(visit: Visit, runs: Runs, with_lists: bool) -> dict[str, Any]:
    values: dict[str, Any] = {"terms": terms}
    if with_lists:
        names = [each.name for each in visible_datasources(visit.site, visit.who)]
        source = visit.typed("datasource") or (names[0] if len(names) == 1 else "")
        target = visit.typed("target_datasource") or (source if _draft(visit).has_target else "")
        visit.form = FormData(_typed(visit) | {"datasource": source, "target_datasource": target})
        sides = ("", "target_") if _draft(visit).has_target else ("",)
        values["choices"] = {side: _choices(visit, runs, side) for side in sides}
        values |= {"datasources": names, "alert_groups": sorted(current_config(visit.site).alert_groups)}
    draft = _draft(visit)
    reading = _reading(visit, draft)
    labels = terms.LABELS | {KEY + field.name: terms.key_label(field) for field in draft.fields}
    words = reading.check and read_back(reading.check)
    return values | {
        "draft": draft,
        "reading": reading,
        "labels": labels,
        "words": words,
        "usual": _usual_name(reading),
    }


def _choices(visit: Visit, runs: Runs, side: str) -> Choices:
    picked = (visit.typed(side + name) for name in ("datasource", "database", "table"))
    return choices_for(visit.site, runs, visit.who, *picked)


def _reading(visit: Visit, draft: Draft) -> Reading:
    """A line that is no parameter is complained of when the form is sent."""
    lines = [line for line in visit.typed_lines("parameters") if line.find("=") > 0]
    return read_draft(visit.site, visit.who, draft, split_parameters(lines))


def _usual_name(reading: Reading) -> str:
    return shorten(f"{reading.check.table.name}: {reading.check.name}", NAME_LENGTH) if reading.check else ""


def _typed(visit: Visit) -> dict[str, str]:
    return {name: visit.typed(name) for name in visit.form}


def _draft(visit: Visit) -> Draft:
    return Draft(_typed(visit), _rules(visit))


def _rules(visit: Visit) -> dict[str, RuleDescription]:
    return {rule.name: rule for rule in list_rules(visit.site)}
