"""Measures as their owners save them. Only the owner and admins know of one."""

import json
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, missing
from dq_task.server.measures.secrets import without_secrets
from dq_task.server.site import Site
from dq_task.server.vault import Vault
from dq_task.store.server_tables.measures import measures
from dq_task.text import Phrase

MEASURE = Phrase("measure", "度量")


@dataclass(frozen=True)
class Measure:
    id: int
    name: str
    user_id: int
    author_id: int
    """Who saved it last."""
    values: dict[str, Any] = field(repr=False)
    """With its secrets. `shown` is for replies."""

    @property
    def is_external(self) -> bool:
        return bool(self.values["measure.type"] == "external")

    @property
    def is_streaming(self) -> bool:
        return str(self.values.get("process.type")).strip().lower() == "streaming"

    @property
    def metric_name(self) -> str | None:
        """Of an external one. The metrics of any other have its jobs' names."""
        return self.values["metricName"] if self.is_external else None

    @property
    def shown(self) -> dict[str, Any]:
        return {"id": self.id} | without_secrets(self.values) | {"deleted": False}

    @classmethod
    def of(cls, row: Row[Any], vault: Vault) -> Measure:
        return cls(row.id, row.name, row.user_id, row.author_id, json.loads(vault.unseal(row.document)))


def list_measures(site: Site, who: Principal, kind: str = "", owner: str | None = None) -> list[Measure]:
    """`owner` is the word in the measure, as in Griffin. As there, a `kind` that is not known selects all."""
    found = [Measure.of(row, site.vault) for row in site.transact(lambda each: each.execute(_seen_by(who)).all())]
    found = [each for each in found if kind not in ("griffin", "external") or each.values["measure.type"] == kind]
    return [each for each in found if owner in (None, each.values["owner"])]


def read_measure(site: Site, who: Principal, id: int) -> Measure:
    return site.transact(lambda connection: measure_in(connection, site.vault, who, id))


def measure_in(connection: Connection, vault: Vault, who: Principal, id: int) -> Measure:
    if row := connection.execute(_seen_by(who).where(measures.c.id == id)).first():
        return Measure.of(row, vault)
    raise missing(Code.NO_MEASURE, MEASURE, id)


def held_measure(connection: Connection, vault: Vault, who: Principal, id: int) -> Measure:
    """Nobody else changes it, or gives it a job, until the transaction ends."""
    connection.execute(measures.update().where(measures.c.id == id).values(name=measures.c.name))
    return measure_in(connection, vault, who, id)


def names_by_organization(site: Site, who: Principal) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for measure in list_measures(site, who):
        if organization := measure.values["organization"]:
            names.setdefault(organization, []).append(measure.name)
    return names


def names_in_organization(site: Site, who: Principal, organization: str) -> list[str]:
    if names := names_by_organization(site, who).get(organization):
        return names
    raise missing(Code.NO_ORGANIZATION, Phrase("organization", "组织"), organization)


def _seen_by(who: Principal) -> Select[Any]:
    query = select(measures).where(measures.c.live_name.is_not(None)).order_by(measures.c.id)
    return query if who.is_admin else query.where(measures.c.user_id == who.id)
