"""For a load balancer."""

from fastapi import APIRouter
from sqlalchemy import select

from dq_task.server.arguments import TheSite

router = APIRouter(tags=["operations"])


@router.get("/health", openapi_extra={"security": []})
def health(site: TheSite) -> dict[str, str]:
    """503 if the store does not answer."""
    site.transact(lambda connection: connection.scalar(select(1)))
    return {"status": "ok"}
