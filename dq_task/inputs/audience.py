"""`alerts` and `owner`, which suites and task forms share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from dq_application.errors import nearest
from dq_task.check import Audience
from dq_task.inputs.documents import Location
from dq_task.inputs.problems import NOTHING_INHERITED, Inherited, Problems
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import Name, Scope

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

AUDIENCE_KEYS = ("alerts", "owner")

_TROUBLES = ("block", "alert", "error")


def _by_trouble(groups: Any) -> Any:
    return groups if isinstance(groups, dict) else dict.fromkeys(_TROUBLES, groups)


class AudienceKeys(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    alerts: Annotated[dict[str, Name], BeforeValidator(_by_trouble)] = {}
    owner: Name = ""


def read_audience(
    values: Mapping[str, Any],
    at: Location,
    placeholders: Placeholders,
    config: Config,
    problems: Problems,
    inherited: Inherited = NOTHING_INHERITED,
) -> Audience:
    """What a check leaves out comes from `alert_routes` in dq.yaml."""
    routes = config.entries.alert_routes.model_dump()
    is_given = any(key in values for key in AUDIENCE_KEYS)
    given = problems.validate(AudienceKeys, values, at, Scope(placeholders), inherited) if is_given else None
    if given is None:
        return Audience(**routes)
    alerts_at, owner_at = ((*inherited.get(key, at), key) for key in AUDIENCE_KEYS)
    problems.refuse_unknown_keys(given.alerts, _TROUBLES, alerts_at)
    for group in given.alerts.values():
        if group not in config.alert_groups:
            problems.add(alerts_at, f"{group} is not an alert group in dq.yaml.{nearest(group, config.alert_groups)}")
    owners = config.entries.owners
    if given.owner and owners and given.owner not in owners:
        problems.add(owner_at, f"{given.owner} is not among the owners in dq.yaml.{nearest(given.owner, owners)}")
    return Audience(**{trouble: given.alerts.get(trouble, routes[trouble]) for trouble in _TROUBLES}, owner=given.owner)
