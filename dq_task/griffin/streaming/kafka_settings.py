"""A Kafka connector's `config`, written for the JVM's client of any age, as librdkafka's settings."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from dq_task.errors import Place
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.parts import Part, read_part, within, wrong

_RENAMED = {
    "metadata.broker.list": "bootstrap.servers",
    "fetch.message.max.bytes": "max.partition.fetch.bytes",
    "sasl.mechanisms": "sasl.mechanism",
}
_KEPT = (
    *("bootstrap.servers", "client.id", "client.rack", "isolation.level", "check.crcs", "socket.timeout.ms"),
    *("max.partition.fetch.bytes", "fetch.max.bytes", "receive.message.max.bytes", "broker.address.family"),
    *("group.id", "broker.version.fallback", "api.version.request"),
)
_SECURITY = re.compile(r"security|ssl|sasl")
_FROM_THE_START = {"smallest": True, "earliest": True, "largest": False, "latest": False}
_STRING = "java.lang.String"
_LOGIN = re.compile(
    r"\s*[\w.]+\.(?:Plain|Scram)LoginModule\s+required((?:\s+\w+\s*=\s*(?:\"[^\"\\]*\"|'[^'\\]*'))+)\s*;\s*"
)
_OURS = {
    "enable.auto.commit": "false",
    "enable.auto.offset.store": "false",
    "enable.partition.eof": "true",
    "auto.offset.reset": "error",
    # We ask only for messages that are there, so a fetch that waits would only hold up the next request.
    "fetch.wait.max.ms": "10",
    "fetch.queue.backoff.ms": "5",
    "queued.min.messages": "50000",
}


class _Config(Part):
    kafka_config: dict[str, str | bool]
    topics: str = Field(pattern=r"^[\w.\s-]*[\w.-][\w.,\s-]*$")
    value_type: str = _STRING


@dataclass(frozen=True)
class KafkaSettings:
    topics: tuple[str, ...]
    from_the_start: bool
    client: dict[str, Any] = field(repr=False)
    place: Place


def kafka_settings(connector: ConnectorPart, place: Place) -> KafkaSettings:
    """Keys that only the JVM's client has are ignored, but for those of security, which librdkafka must accept."""
    config = read_part(_Config, connector.config, within(place, "config"))
    if config.value_type != _STRING:
        raise wrong(within(place, "config", "value.type"), f"must be {_STRING}")
    place = within(place, "config", "kafka.config")
    given = {
        _RENAMED.get(key, key): str(value).lower() if isinstance(value, bool) else value
        for key, value in config.kafka_config.items()
    }
    if not given.get("bootstrap.servers"):
        raise wrong(within(place, "bootstrap.servers"), "is missing; dq does not ask ZooKeeper for the brokers")
    reset = given.get("auto.offset.reset", "largest").lower()
    if reset not in _FROM_THE_START:
        raise wrong(within(place, "auto.offset.reset"), f"must be one of {', '.join(_FROM_THE_START)}")
    client = {key: value for key, value in given.items() if key in _KEPT or _SECURITY.search(key)}
    if login := client.pop("sasl.jaas.config", ""):
        client |= _credentials(login, within(place, "sasl.jaas.config"))
    if client.get("ssl.endpoint.identification.algorithm") == "":
        client["ssl.endpoint.identification.algorithm"] = "none"
    if store := next((key for key in client if key.startswith("ssl.truststore.")), None):
        raise wrong(within(place, store), "is for the JVM; give the certificates as a PEM file in ssl.ca.location")
    topics = tuple(dict.fromkeys(filter(None, map(str.strip, config.topics.split(",")))))
    return KafkaSettings(topics, _FROM_THE_START[reset], {"group.id": "dq"} | client | _OURS, place)


def _credentials(login: str, place: Place) -> dict[str, str]:
    found = _LOGIN.fullmatch(login)
    options = {name: value for name, _, value in re.findall(r"(\w+)\s*=\s*([\"'])(.*?)\2", found[1] if found else "")}
    if options.keys() != {"username", "password"}:
        raise wrong(
            place,
            "is understood only for PLAIN and SCRAM with a username and a password; "
            "use sasl.username and sasl.password, or sasl.kerberos.principal and sasl.kerberos.keytab",
        )
    return {f"sasl.{name}": value for name, value in options.items()}
