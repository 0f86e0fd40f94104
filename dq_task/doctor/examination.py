"""Which trials there are, and their order. One at a time, since threads that import the same driver can deadlock."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from dq_application.job.database import refused_sources
from dq_task.alerts.channel import channels_of
from dq_task.configuration.alerts import refused_channels
from dq_task.configuration.config import Config
from dq_task.doctor.channels import try_channel
from dq_task.doctor.datasources import try_datasource
from dq_task.doctor.findings import Finding, State, tried
from dq_task.doctor.folders import try_error_folder
from dq_task.doctor.spark import try_cluster, try_own_spark
from dq_task.doctor.store import try_store
from dq_task.errors import InputError, MistakesError
from dq_task.inputs.sets import mistakes_in_sets
from dq_task.text import counted

SECONDS, SPARK_SECONDS = 60, 300


def examine(config: Config, with_alerts: bool, timeout: float | None) -> Iterator[tuple[str, Finding]]:
    """Each finding as it is made, after its subject's key in dq.yaml."""
    seconds, spark_seconds = timeout or SECONDS, timeout or SPARK_SECONDS
    entries, needs_spark = config.entries, False
    _make_home(config)
    yield "configuration", tried(partial(_try_file, config), seconds)
    yield from (("plugins", Finding(State.WARN, refusal)) for refusal in (*refused_sources(), *refused_channels()))

    on_clusters = {
        name: entry.cluster
        for name, entry in entries.datasources.items()
        if entry.url and entry.cluster in entries.clusters
    }
    for name in (name for name in entries.datasources if name not in on_clusters):
        yield f"datasources.{name}", (finding := tried(partial(try_datasource, config, name), seconds))
        needs_spark |= finding.needs_spark and not entries.datasources[name].cluster
    yield "store", tried(partial(try_store, config, seconds), seconds)
    yield "error_rows", (finding := tried(partial(try_error_folder, config), seconds))

    yield "spark", try_own_spark(config, spark_seconds, needs_spark or finding.needs_spark)
    for cluster in entries.clusters:
        databases = [name for name, own in on_clusters.items() if own == cluster]
        finding, of_databases = try_cluster(config, cluster, databases, spark_seconds)
        yield f"clusters.{cluster}", finding
        yield from ((f"datasources.{name}", each) for name, each in of_databases.items())

    channels = list(channels_of(config))
    if not channels:
        yield "alerts", Finding(State.WARN, "there is no channel, so nobody is told of a failure")
    elif with_alerts:
        yield from ((str(channel), tried(partial(try_channel, channel), seconds)) for channel in channels)
    else:
        yield "alerts", Finding(State.SKIP, f"--alerts sends a test message to {counted(len(channels), 'channel')}")


def _try_file(config: Config) -> Finding:
    if not config.file.exists():
        return Finding(State.WARN, f"there is no {config.file}, so the defaults hold; name another with --config")
    if mistakes := mistakes_in_sets(None, config):
        raise MistakesError(mistakes)
    release = f", forms from {config.forms_from}" if config.forms_from else ""
    return Finding(State.OK, f"{config.file}, time zone {config.timezone}{release}")


def _make_home(config: Config) -> None:
    """`.dq/` must be private, as a run makes it. A fault here is told by the trial that it spoils."""
    for place in (lambda: config.store_address.name, lambda: config.error_rows):
        with suppress(InputError):
            config.make_home(place())
