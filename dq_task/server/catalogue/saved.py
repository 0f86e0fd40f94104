"""Saved checks and suites. Whoever may read all the data that one reads may see it and run it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field
from sqlalchemy import Connection, Row, func, select
from sqlalchemy.exc import IntegrityError

from dq_task.areas import areas_in, spelled
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.access.users import Grant
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import ConflictError, ForbiddenError, TooManyError
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.server.values import LARGEST_ID, Form, Id, Name, Page, Paging, moment
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.catalogue import saved_checks
from dq_task.text import Phrase

if TYPE_CHECKING:
    from dq_task.server.running.runs import Runs

SAVED = Phrase("saved check", "已保存的检查")
MOST_SAVED = 5000
"""For one owner."""
SECONDS = 60

DocumentText = Annotated[str, Field(min_length=1, max_length=500_000, description="What `dq run` takes, as text")]
ParameterName = Annotated[str, Field(pattern=r"^[\w.-]+$", max_length=128)]
Parameters = Annotated[dict[ParameterName, Annotated[str, Field(max_length=2000)]], Field(max_length=100)]

_SUMMARIES = select(
    *(column for column in saved_checks.c if not column.info.get("sealed")), users.c.name.label("owner")
).join(users, users.c.id == saved_checks.c.owner_id)


class SavedForm(Form):
    name: Name
    document: DocumentText
    parameters: Parameters = Field({}, description="Values for those that a run does not give")


class SavedChange(Form):
    """What is left out stays as it is."""

    revision: Id = Field(description="The one that was edited. If it is no longer the latest, the answer is 409")
    name: Name | None = None
    document: DocumentText | None = None
    parameters: Parameters | None = None


@dataclass(frozen=True)
class SavedCheck:
    id: int
    name: str
    check_count: int
    areas: list[Grant]
    owner_id: int
    owner: str
    author_id: int
    """Who changed it last."""
    revision: int
    created_at: datetime
    changed_at: datetime
    document: str | None = None
    """Not in a list, and neither are the parameters."""
    parameters: dict[str, str] | None = None


@dataclass(frozen=True)
class SavedDocument:
    name: str
    document: bytes
    author_id: int
    parameters: dict[str, str] = field(default_factory=dict)
    """A run's own values win over these."""


def list_saved(site: Site, who: Principal, paging: Paging, search: str = "", datasource: str = "") -> Page[SavedCheck]:
    def is_wanted(row: Row[*tuple[Any, ...]]) -> bool:
        areas = areas_in(row.areas)
        is_there = not datasource or any(area.datasource == datasource for area in areas)
        return search.lower() in row.name.lower() and is_there and who.may_read(*areas)

    rows = site.transact(lambda connection: connection.execute(_SUMMARIES).all())
    page = paging.of(sorted((row for row in rows if is_wanted(row)), key=lambda row: (row.name.lower(), row.id)))
    return Page(list(map(_summary, page.items)), page.page, page.size, page.has_more)


def read_saved(site: Site, who: Principal, id: int) -> SavedCheck:
    query = _SUMMARIES.add_columns(saved_checks.c.document, saved_checks.c.parameters).where(saved_checks.c.id == id)
    row = site.transact(lambda connection: connection.execute(query).first()) if 0 <= id <= LARGEST_ID else None
    if row is None or not who.may_read(*areas_in(row.areas)):
        raise no_such(SAVED, id)
    document, parameters = map(site.vault.unseal, (row.document, row.parameters))
    return replace(_summary(row), document=document, parameters=json.loads(parameters))


def load_saved(site: Site, who: Principal, id: int) -> SavedDocument:
    """For a run, which has to be admitted both for `who` and for the author."""
    saved = read_saved(site, who, id)
    return SavedDocument(saved.name, (saved.document or "").encode(), saved.author_id, saved.parameters or {})


def create_saved(site: Site, runs: Runs, who: Principal, form: SavedForm) -> SavedCheck:
    row = _examined(site, runs, who, form)

    def create(connection: Connection) -> int:
        if connection.execute(select(func.count()).where(saved_checks.c.owner_id == who.id)).scalar_one() >= MOST_SAVED:
            raise TooManyError(f"a user may save {MOST_SAVED:,} checks", f"每个用户最多保存 {MOST_SAVED:,} 个检查")
        with _own_name(connection, who.id, form.name):
            own = {"owner_id": who.id, "revision": 1, "created_at": row["changed_at"]}
            id = insert_one(connection, saved_checks, row | own)
        audit(connection, who, "check.create", f"{form.name} (#{id})")
        return id or 0

    return read_saved(site, who, site.transact(create))


def change_saved(site: Site, runs: Runs, who: Principal, id: int, change: SavedChange) -> SavedCheck:
    old = _managed(site, who, id)
    kept = {"name": old.name, "document": old.document, "parameters": old.parameters}
    form = SavedForm.model_validate(kept | change.model_dump(exclude={"revision"}, exclude_none=True))
    stale = ConflictError(
        f"{old.name} was changed after revision {change.revision}; read it again",
        f"{old.name} 已被他人修改，请重新打开",
    )
    if change.revision != old.revision:
        raise stale
    row = _examined(site, runs, who, form) | {"revision": old.revision + 1}

    def apply(connection: Connection) -> None:
        unchanged = saved_checks.update().where(saved_checks.c.id == id, saved_checks.c.revision == old.revision)
        with _own_name(connection, old.owner_id, form.name, id):
            if not connection.execute(unchanged.values(row)).rowcount:
                raise stale
        audit(connection, who, "check.change", f"{form.name} (#{id}), revision {row['revision']}")

    site.transact(apply)
    return read_saved(site, who, id)


def delete_saved(site: Site, who: Principal, id: int) -> None:
    """Its results stay."""
    name = _managed(site, who, id).name

    def delete(connection: Connection) -> None:
        connection.execute(saved_checks.delete().where(saved_checks.c.id == id))
        audit(connection, who, "check.delete", f"{name} (#{id})")

    site.transact(delete)


def _managed(site: Site, who: Principal, id: int) -> SavedCheck:
    saved = read_saved(site, who, id)
    if not who.may_manage(saved.owner_id):
        raise ForbiddenError(f"only {saved.owner} or an admin may change it", f"只有 {saved.owner} 或管理员可以修改")
    return saved


def _examined(site: Site, runs: Runs, who: Principal, form: SavedForm) -> dict[str, Any]:
    from dq_task.server.catalogue.examination import examine

    found = runs.call(examine, who, form.document, form.parameters, current_config(site), seconds=SECONDS)
    return {
        "name": form.name,
        "document": site.vault.seal(form.document),
        "parameters": site.vault.seal(json.dumps(form.parameters)),
        "areas": spelled(found.areas),
        "check_count": found.check_count,
        "author_id": who.id,
        "changed_at": microseconds(),
    }


@contextmanager
def _own_name(connection: Connection, owner_id: int, name: str, id: int = 0) -> Iterator[None]:
    """Names differ only among one owner's checks, so that a refusal tells nothing of anyone else's."""
    taken = ConflictError(f"its owner has another check named {name}", f"已有名为 {name} 的检查")
    others = select(saved_checks.c.id).where(saved_checks.c.owner_id == owner_id, saved_checks.c.id != id)
    if connection.scalar(others.where(func.lower(saved_checks.c.name) == func.lower(name))):
        raise taken
    try:
        yield
    except IntegrityError:
        raise taken from None


def _summary(row: Row[*tuple[Any, ...]]) -> SavedCheck:
    areas = [Grant.model_construct(**area._asdict()) for area in sorted(areas_in(row.areas))]
    people, times = (row.owner_id, row.owner, row.author_id), (moment(row.created_at), moment(row.changed_at))
    return SavedCheck(row.id, row.name, row.check_count, areas, *people, row.revision, *times)
