"""Alert groups: those of dq.yaml, which are read-only here, and those that admins add."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Discriminator, Field, Tag
from sqlalchemy import Connection, Row

from dq_task.configuration.alerts import ChannelEntry
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.inputs.documents import json_value
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue import additions
from dq_task.server.catalogue.additions import Kind, PlainName
from dq_task.server.catalogue.configuration import Catalogue, current_catalogue
from dq_task.server.refusals import ConflictError
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.server.values import Form, Page, Paging
from dq_task.text import Phrase

ALERT_GROUP = Phrase("alert group", "告警组")
MOST_CHANNELS = 20

_SCHEMES_WITH_A_HOST = ("http", "https", "smtp", "smtps", "mailto", "mailtos", "json", "jsons", "form", "forms")
"""In other URLs of Apprise's, a token stands where the host would."""


def _usable(channel: ChannelEntry) -> ChannelEntry:
    if not channel.is_plugin and not re.match(r"[\w+.-]+://\S", channel.url):
        raise ValueError("url: should look like https://host/path")
    if re.search(r"\$\{(env|file):", json.dumps(channel.body)):  # a body is filled piece by piece, as it is sent
        raise ValueError("body: ${env:…} and ${file:…} work only in dq.yaml")
    return channel


NewChannel = Annotated[ChannelEntry, AfterValidator(_usable)]
NewOrKeptChannel = Annotated[
    Annotated[NewChannel, Tag("new")] | Annotated[int, Field(ge=0, strict=True), Tag("kept")],
    Discriminator(lambda channel: "kept" if isinstance(channel, int) else "new"),
]


class AlertGroupForm(Form):
    name: PlainName
    channels: list[NewChannel] = Field(max_length=MOST_CHANNELS, description="As in dq.yaml")


class AlertGroupChange(Form):
    revision: str = Field(description="Of the group as it was read")
    channels: list[NewOrKeptChannel] = Field(
        max_length=MOST_CHANNELS, description="As in dq.yaml. A number keeps the channel at that position, from 0"
    )


@dataclass(frozen=True)
class ShownChannel:
    type: str
    host: str
    """Or only the URL's scheme, where its host might be a secret."""
    language: str


@dataclass(frozen=True)
class AlertGroup:
    name: str
    is_in_file: bool
    """dq.yaml defines it, so it cannot be changed here."""
    channels: list[ShownChannel] | None = None
    """Only for admins."""
    problem: str = ""
    revision: str | None = None
    """For a change to give."""


def list_alert_groups(site: Site, who: Principal, paging: Paging) -> Page[AlertGroup]:
    catalogue = current_catalogue(site)
    names = sorted(catalogue.config.entries.alerts, key=str.lower)
    return paging.of([_described(catalogue, who, name) for name in names])


def read_alert_group(site: Site, who: Principal, name: str) -> AlertGroup:
    catalogue = current_catalogue(site)
    if name not in catalogue.config.entries.alerts:
        raise no_such(ALERT_GROUP, name)
    return _described(catalogue, who, name)


def create_alert_group(site: Site, who: Principal, form: AlertGroupForm) -> AlertGroup:
    who.require_admin()
    if form.name.lower() in map(str.lower, current_catalogue(site).config.entries.alerts):
        raise ConflictError(f"another alert group is named {form.name}", f"已有名为 {form.name} 的告警组")
    settings = additions.sealed(site, list(map(_stored, form.channels)))

    def create(connection: Connection) -> None:
        additions.add(connection, Kind.ALERT_GROUP, form.name, settings)
        audit(connection, who, "alert_group.create", form.name)

    site.transact(create)
    return read_alert_group(site, who, form.name)


def change_alert_group(site: Site, who: Principal, name: str, change: AlertGroupChange) -> AlertGroup:
    row = _added_row(site, who, name)
    if change.revision != additions.revision_of(row):
        raise ConflictError(
            f"someone has changed {name}, so nothing was removed or added; look at its channels again",
            f"{name} 已被他人修改，本次未做任何更改；请重新查看其告警渠道",
        )
    old = additions.settings_of(site, row)
    if any(isinstance(each, int) and each >= len(old) for each in change.channels):
        raise InputError(f"channels: {name} has no channel at that position")
    new = [old[each] if isinstance(each, int) else _stored(each) for each in change.channels]

    def apply(connection: Connection) -> None:
        additions.rewrite(connection, row, additions.sealed(site, new))
        audit(connection, who, "alert_group.change", name)

    site.transact(apply)
    return read_alert_group(site, who, name)


def delete_alert_group(site: Site, who: Principal, name: str) -> None:
    row = _added_row(site, who, name)

    def delete(connection: Connection) -> None:
        additions.remove(connection, row)
        audit(connection, who, "alert_group.delete", name)

    site.transact(delete)


def _added_row(site: Site, who: Principal, name: str) -> Row[Any]:
    who.require_admin()
    read_alert_group(site, who, name)
    if row := site.transact(lambda connection: additions.find(connection, Kind.ALERT_GROUP, name)):
        return row
    raise additions.read_only(name)


def _stored(channel: ChannelEntry) -> dict[str, Any]:
    return {key: json_value(getattr(channel, key)) for key in channel.model_fields_set}


def _described(catalogue: Catalogue, who: Principal, name: str) -> AlertGroup:
    config, is_in_file, problem = catalogue.config, name not in catalogue.alert_groups, ""
    if not who.is_admin:
        return AlertGroup(name, is_in_file)
    try:
        config.refuse_if_disputed(f"alerts.{name}")
    except InputError as error:
        problem = str(error)
    channels = [ShownChannel(each.type, _host(config, each), each.language) for each in config.entries.alerts[name]]
    return AlertGroup(name, is_in_file, channels, problem, catalogue.group_revisions.get(name))


def _host(config: Config, channel: ChannelEntry) -> str:
    with suppress(InputError, ValueError):
        parts = urlsplit(config.url("alerts", channel.url))
        # After an unescaped / ? or # in a password, the user would be taken for the host.
        has_host = parts.scheme in _SCHEMES_WITH_A_HOST and "@" not in parts.path + parts.fragment
        return (has_host and parts.hostname) or parts.scheme
    return ""
