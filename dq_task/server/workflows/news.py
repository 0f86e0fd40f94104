"""What an alert group is told of an instance as a whole. Each check sends its own alerts besides."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Row

from dq_task.alerts.channel import Channel
from dq_task.alerts.delivery import deliver
from dq_task.alerts.message import Message
from dq_task.configuration.alerts import DEFAULT_GROUP
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.schedules.notices import Notice
from dq_task.server.site import Site
from dq_task.server.workflows.plans import Plan
from dq_task.store.timed_store import TimedStore
from dq_task.text import Phrase


def notice_of(instance: Row[Any], plan: Plan, event: Phrase, details: str = "") -> Notice:
    name, after = plan.settings.name, details and f": {details}"
    return Notice(
        plan.alert_group,
        Phrase(f"{name}: {event.english}", f"{name}：{event.chinese}"),
        Phrase(f"Instance {instance.id}, {instance.name}{after}", f"实例 {instance.id}，{instance.name}{after}"),
        {"name": name, "workflow": instance.workflow_id, "workflow_instance": instance.id},
    )


def tell_of_success(site: Site, notice: Notice) -> None:
    def compose(channel: Channel) -> Message | None:
        message = notice.message_for(notice.group or DEFAULT_GROUP, channel)
        return message and replace(message, status="succeeded")

    config = current_config(site)
    with TimedStore(config.store) as store:
        deliver(compose, config, store)
