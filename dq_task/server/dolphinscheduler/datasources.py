"""Datasources, and browsing them."""

import json
from contextlib import suppress

from dq_application.job.database import Database
from dq_task.areas import Area
from dq_task.errors import InputError
from dq_task.server.catalogue import browsing, datasources
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.datasources import Datasource, DatasourceChange, DatasourceForm
from dq_task.server.catalogue.trials import Trial, try_datasource
from dq_task.server.dolphinscheduler.calls import Call, Calls, Json, option, page
from dq_task.server.dolphinscheduler.connections import HIDDEN_PASSWORD, ConnectionForm, address_of, has_type, type_of
from dq_task.server.refusals import ConflictError, OutOfReachError
from dq_task.server.values import LARGEST_ID, Paging
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import Fields
from dq_task.server.workflows.listing import Search

router = Calls()


class _Typed(Fields):
    type: str


class _Table(Fields):
    table_name: str


@router.call("POST", "/datasources", 10033, status=201)
def create_datasource(call: Call) -> Json:
    sent = _sent(call)
    form = DatasourceForm(name=sent.name, **sent.settings())
    try:
        return _summary(datasources.create_datasource(call.site, call.who, form))
    except ConflictError as error:
        raise CodedError(Status.DATASOURCE_NAME_TAKEN, *error.words) from None


@router.call("GET", "/datasources", 10035)
def list_datasources(call: Call) -> Json:
    search, visible = call.read(Search), datasources.visible_datasources(call.site, call.who)
    return page(search.of([each for each in visible if search.finds(each.name)]), _summary)


@router.call("GET", "/datasources/list", 10035)
def list_datasources_of_type(call: Call) -> list[Json]:
    name, visible = call.read(_Typed).type.upper(), datasources.visible_datasources(call.site, call.who)
    return [_summary(each) for each in visible if has_type(each, name)]


@router.call("POST", "/datasources/connect", 10036)
def try_new_datasource(call: Call) -> bool:
    change = DatasourceChange(**_sent(call).settings())
    return _passed(try_datasource(call.site, call.server.runs, call.who, None, change))


@router.call("GET", "/datasources/databases", 1200035)
def list_databases(call: Call) -> list[Json]:
    found = browsing.list_databases(call.site, call.server.runs, call.who, call.number("datasourceId"))
    return [option(each.name, each.name) for each in found]


@router.call("GET", "/datasources/tables", 1200018)
def list_tables(call: Call) -> list[Json]:
    id, database = call.number("datasourceId"), call.values.get("database", "")
    found = browsing.list_tables(call.site, call.server.runs, call.who, id, database, Paging(1, LARGEST_ID))
    return [option(each.name, each.name) for each in found.items]


@router.call("GET", "/datasources/tableColumns", 1200019)
def list_columns(call: Call) -> list[Json]:
    id, database, table = call.number("datasourceId"), call.values.get("database", ""), call.read(_Table).table_name
    found = browsing.list_columns(call.site, call.server.runs, call.who, id, database, table)
    return [option(each.name, each.name) for each in found]


@router.call("GET", "/datasources/{id}", 10035)
def read_datasource(call: Call) -> Json:
    found = datasources.read_datasource(call.site, call.who, call.number("id"))
    shown = {"id": found.id, "name": found.name, "note": found.note, "type": type_of(found)}
    if not (address := address_of(found)):
        return shown | {"database": _granted_database(call, found.name)}
    login = {"userName": address.user, "password": HIDDEN_PASSWORD, "other": dict(address.parameters)}
    return shown | login | {"host": address.host, "port": address.port, "database": address.name}


@router.call("PUT", "/datasources/{id}", 10034)
def change_datasource(call: Call) -> Json:
    sent, found = _sent(call), datasources.read_datasource(call.site, call.who, call.number("id"))
    if sent.name not in ("", found.name):
        raise InputError("name: a datasource cannot be renamed, since grants and results go by its name")
    return _summary(datasources.change_datasource(call.site, call.who, found.id, DatasourceChange(**sent.settings())))


@router.call("DELETE", "/datasources/{id}", 10038)
def delete_datasource(call: Call) -> bool:
    datasources.delete_datasource(call.site, call.who, call.number("id"))
    return True


@router.call("GET", "/datasources/{id}/connect-test", 10037)
def try_saved_datasource(call: Call) -> bool:
    return _passed(try_datasource(call.site, call.server.runs, call.who, call.number("id")))


def _sent(call: Call) -> ConnectionForm:
    call.who.require_admin()
    return ConnectionForm.model_validate_json(call.body)


def _passed(trial: Trial) -> bool:
    if not trial.ok:
        raise OutOfReachError(trial.message)
    return True


def _granted_database(call: Call, name: str) -> str | None:
    """All that a user is told of an address. Clients check their forms against it."""
    with suppress(InputError):
        place = current_config(call.site).address(name)
        if isinstance(place, Database) and place.host and call.who.may_read(Area(name, place.name)):
            return place.name
    return None


def _summary(datasource: Datasource) -> Json:
    parameters = {}
    if address := address_of(datasource):
        parameters = {"user": address.user, "password": HIDDEN_PASSWORD, "database": address.name}
        parameters |= {"jdbcUrl": address.jdbc_url, "address": f"jdbc:{address.kind}://{address.address}"}
    shown = {"id": datasource.id, "name": datasource.name, "note": datasource.note, "type": type_of(datasource)}
    return shown | {"connectionParams": json.dumps(parameters, ensure_ascii=False)}
