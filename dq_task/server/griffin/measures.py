"""Measures, and the organizations that they name."""

from fastapi import APIRouter, Response

from dq_application import __version__
from dq_task.server.arguments import Caller, PathId, TheSite
from dq_task.server.griffin.answers import answer
from dq_task.server.griffin.arguments import JsonObject, TheDispatcher
from dq_task.server.measures import definitions, saving

router = APIRouter()


@router.get("/version")
def read_version() -> Response:
    return Response(__version__, media_type="text/plain")


@router.get("/measures")
def list_measures(site: TheSite, who: Caller, type: str = "") -> Response:
    return answer([measure.shown for measure in definitions.list_measures(site, who, type)])


@router.post("/measures")
def create_measure(site: TheSite, dispatcher: TheDispatcher, who: Caller, measure: JsonObject) -> Response:
    return answer(saving.create_measure(site, dispatcher, who, measure).shown, 201)


@router.put("/measures")
def change_measure(site: TheSite, dispatcher: TheDispatcher, who: Caller, measure: JsonObject) -> Response:
    return answer(saving.change_measure(site, dispatcher, who, measure).shown)


@router.delete("/measures", status_code=204)
def delete_own_measures(site: TheSite, dispatcher: TheDispatcher, who: Caller) -> None:
    saving.delete_own_measures(site, dispatcher, who)


@router.get("/measures/owner/{owner}")
def list_measures_of_owner(site: TheSite, who: Caller, owner: str) -> Response:
    return answer([measure.shown for measure in definitions.list_measures(site, who, owner=owner)])


@router.get("/measures/{id}")
def read_measure(site: TheSite, who: Caller, id: PathId) -> Response:
    return answer(definitions.read_measure(site, who, id).shown)


@router.delete("/measures/{id}", status_code=204)
def delete_measure(site: TheSite, dispatcher: TheDispatcher, who: Caller, id: PathId) -> None:
    saving.delete_measure(site, dispatcher, who, id)


@router.get("/org")
def list_organizations(site: TheSite, who: Caller) -> list[str]:
    return list(definitions.names_by_organization(site, who))


@router.get("/org/measure/names")
def list_names_by_organization(site: TheSite, who: Caller) -> dict[str, list[str]]:
    return definitions.names_by_organization(site, who)


@router.get("/org/{org}")
def list_names_in_organization(site: TheSite, who: Caller, org: str) -> list[str]:
    return definitions.names_in_organization(site, who, org)
