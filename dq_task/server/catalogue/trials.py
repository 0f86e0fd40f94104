"""Tries a datasource or an alert group, as `dq doctor` would."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dq_task.alerts.channel import Channel, channels_of
from dq_task.alerts.message import Message
from dq_task.background import in_background
from dq_task.configuration.config import Config
from dq_task.doctor.findings import Finding, State, tried
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.additions import settings_of
from dq_task.server.catalogue.addresses import changed
from dq_task.server.catalogue.alert_groups import read_alert_group
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.datasources import DatasourceChange, Key, added_row, name_of, vetted
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from dq_task.text import Phrase

SECONDS = 20

_HEADLINE = Phrase("Alerts reach this channel", "告警可以送达此渠道")


class TrialForm(DatasourceChange):
    """What would create a datasource. Its name and id may be left out."""

    name: str = ""
    id: int | None = None


@dataclass(frozen=True)
class Trial:
    ok: bool
    message: str


def try_datasource(
    site: Site, runs: Runs, who: Principal, key: Key | None, change: DatasourceChange | None = None
) -> Trial:
    """A saved one, a saved one as `change` would leave it, or with no `key` a new one. Nothing is kept."""
    who.require_admin()
    config, given = current_config(site), change.given() if change else {}
    name = "new" if key is None else name_of(config, who, key)
    if key is None:
        config = vetted(config, name, given)
    elif given:
        config = vetted(config, name, changed(settings_of(site, added_row(site, who, key)), given))
    site.transact(lambda connection: audit(connection, who, "datasource.test", name))
    return runs.call(_connect, config, name, seconds=2 * SECONDS)


def try_alert_group(site: Site, runs: Runs, who: Principal, name: str) -> list[Trial]:
    """One for each channel, in order. A message that is not delivered is not kept."""
    who.require_admin()
    read_alert_group(site, who, name)
    site.transact(lambda connection: audit(connection, who, "alert_group.test", name))
    return runs.call(_greet_all, current_config(site), name, who.name, seconds=2 * SECONDS)


def _connect(config: Config, name: str) -> Trial:
    from dq_task.doctor import datasources

    return _trial(partial(datasources.try_datasource, config, name))


def _greet_all(config: Config, group: str, sender: str) -> list[Trial]:
    greetings = [partial(_greet, channel, sender) for channel in channels_of(config) if channel.group == group]
    return [future.result() for future in [in_background(partial(_trial, each)) for each in greetings]]


def _greet(channel: Channel, sender: str) -> Finding:
    language = channel.entry.language
    words = Phrase(
        f"{sender} is trying the alert group {channel.group}. No check has failed.",
        f"{sender} 正在测试告警组 {channel.group}。没有检查失败。",
    )
    channel.send(Message("test", _HEADLINE.say(language), [words.say(language)], language))
    return Finding(State.OK, f"the {channel.entry.type} channel took a test message")


def _trial(work: Callable[[], Finding]) -> Trial:
    finding = tried(work, SECONDS)
    return Trial(finding.state in (State.OK, State.WARN), finding.words)
