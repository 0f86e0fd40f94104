"""Saved checks and their schedules on a `dq serve`."""

import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from tests.support import slow_queries
from tests.support.dq_server import PATIENCE_SECONDS

EVERY_SECOND = "* * * * * ?"
FAR_OFF = "0 0 0 1 1 ? 2100"
SUITE = {"datasource": "lake", "table": "t", "checks": [{"rule": "not_null", "column": "id"}]}


def eventually(find):
    """What `find` gives, once that is true."""
    found = slow_queries.eventually(find, PATIENCE_SECONDS)
    assert found, "it did not happen in time"
    return found


def save(client, suite=SUITE, **form):
    return client.ask("POST", "/api/checks", {"name": uuid4().hex, "document": json.dumps(suite)} | form)["id"]


def schedule(client, target_id, cron=FAR_OFF, **form):
    """Its path."""
    form = {"name": uuid4().hex, "target_id": target_id, "cron": cron} | form
    return f"/api/schedules/{client.ask('POST', '/api/schedules', form)['id']}"


def soon(client, path):
    """Have a schedule or a deadline fire once. Gives the time."""
    for seconds in (1, 4, 30):  # on a slow machine the moment may pass before the request arrives
        start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=seconds + 1)
        answer = client.patch(path, json={"cron": EVERY_SECOND, "starts_at": str(start), "ends_at": str(start)})
        if answer.ok:
            return datetime.fromisoformat(answer.json()["next_at"])
    raise AssertionError(answer.text)


def all_of(client, path, **query):
    items, page = [], {"page": 0, "has_more": True}
    while page["has_more"]:
        page = client.ask("GET", path, page=page["page"] + 1, size=200, **query)
        items += page["items"]
    return items
