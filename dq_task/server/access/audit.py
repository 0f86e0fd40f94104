"""The audit log: changes, waivers, and views of error rows."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from dq_task.server.access.principal import Principal
from dq_task.server.site import Site
from dq_task.server.values import Page, Paging, moment
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import audit_log


@dataclass(frozen=True)
class AuditEntry:
    time: datetime
    user: str
    action: str
    subject: str


def audit(connection: Connection, who: Principal, action: str, subject: object) -> None:
    """In the change's own transaction. `action` is like `datasource.create`; `subject` holds no secret."""
    row = {"user_id": who.id, "user_name": who.name, "action": action, "subject": str(subject)}
    insert_one(connection, audit_log, row | {"made_at": microseconds()})


def read_audit(site: Site, who: Principal, paging: Paging, user: str | None = None) -> Page[AuditEntry]:
    """The newest first."""
    who.require_admin()
    query = select(audit_log).order_by(audit_log.c.id.desc())
    query = query.where(audit_log.c.user_name == user) if user else query
    return site.transact(
        lambda connection: paging.read(
            connection, query, lambda row: AuditEntry(moment(row.made_at), row.user_name, row.action, row.subject)
        )
    )
