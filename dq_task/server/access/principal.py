"""The user behind a request or a scheduled run."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from dq_task.areas import Area
from dq_task.server.refusals import ForbiddenError
from dq_task.store.server_tables.accounts import grants, users
from dq_task.text import Phrase

USER = Phrase("user", "用户")


@dataclass(frozen=True)
class Principal:
    id: int
    name: str
    is_admin: bool
    grants: frozenset[Area] = frozenset()

    def may_read(self, *areas: Area) -> bool:
        return self.is_admin or all(any(grant.covers(area) for grant in self.grants) for area in areas)

    def may_see(self, datasource: str) -> bool:
        """That it exists: some part of it is granted."""
        return self.is_admin or any(grant.datasource == datasource for grant in self.grants)

    def may_manage(self, owner_id: int) -> bool:
        return self.is_admin or owner_id == self.id

    def require(self, *areas: Area) -> None:
        for area in areas:
            if not self.may_read(area):
                raise ForbiddenError(f"{self.name} has no grant for {area}", f"{self.name} 没有访问 {area} 的授权")

    def require_admin(self) -> None:
        if not self.is_admin:
            raise ForbiddenError("only an admin may do this", "只有管理员可以执行此操作")


def principal_of(connection: Connection, user_id: int) -> Principal | None:
    """With the rights that the user has now. None for one who is disabled."""
    user = connection.execute(select(users).where(users.c.id == user_id, users.c.is_active)).first()
    if user is None:
        return None
    granted = select(grants.c.datasource, grants.c.database_name).where(grants.c.user_id == user_id)
    areas = () if user.is_admin else (Area(*row) for row in connection.execute(granted))
    return Principal(user.id, user.name, user.is_admin, frozenset(areas))
