"""Alerts about runs that did not happen. One is stored in the transaction that finds it, and sent by one server."""

import json
import logging
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select

from dq_task.alerts.channel import Channel
from dq_task.alerts.delivery import deliver
from dq_task.alerts.message import Message, Outage, line
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.site import Site
from dq_task.store.outbox import CLAIM_SECONDS, SECOND
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.schedules import notices
from dq_task.store.timed_store import TimedStore
from dq_task.text import Phrase, digest

_MOST_AT_ONCE = 100

logger = logging.getLogger("dq_task")


@dataclass(frozen=True)
class Notice:
    group: str | None
    headline: Phrase
    details: Phrase
    facts: dict[str, Any]
    streak: str = ""
    """Of many with the same one within an hour, only the 1st, 10th, 100th … go at once."""

    def message_for(self, group: str, channel: Channel) -> Message | None:
        if channel.group != group:
            return None
        language, outage = channel.entry.language, Outage(digest(self.streak), False, True) if self.streak else None
        headline, details = (Phrase(*words).say(language) for words in (self.headline, self.details))
        return Message("error", headline, [line(details)], language, (), {"group": group} | self.facts, outage=outage)


def post(connection: Connection, notice: Notice) -> None:
    insert_one(connection, notices, {"content": json.dumps(asdict(notice)), "due_at": 0})


def send_notices(site: Site) -> None:
    """From here on the outbox has them, and repeats what a channel does not take."""
    due = select(notices).where(notices.c.due_at <= microseconds()).order_by(notices.c.id).limit(_MOST_AT_ONCE)
    for row in site.transact(lambda connection: connection.execute(due).all()):
        _send(site, row)


def _send(site: Site, row: Row[Any]) -> None:
    config, notice = current_config(site), Notice(**json.loads(row.content))
    claim = notices.update().where(notices.c.id == row.id, notices.c.due_at == row.due_at)
    claim = claim.values(due_at=microseconds() + CLAIM_SECONDS * SECOND)  # then it is free again, if this server dies
    if not site.transact(lambda connection: connection.execute(claim).rowcount):
        return
    logger.warning("%s. %s", line(notice.headline[0]), line(notice.details[0]))
    group = notice.group if notice.group in config.alert_groups else None
    with TimedStore(config.store) as store:
        deliver(partial(notice.message_for, group or config.entries.alert_routes.error), config, store)
    site.transact(lambda connection: connection.execute(notices.delete().where(notices.c.id == row.id)))
