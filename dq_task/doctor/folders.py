"""Writes to the folder for error rows, and removes what it wrote."""

import os
from contextlib import suppress

from dq_application.job.locations import Location
from dq_application.sources.files.scratch_folders import scratch_folder
from dq_application.sources.files.stores import Store, store_for, trying_to
from dq_task.configuration.config import Config
from dq_task.doctor.findings import Finding, State
from dq_task.launchers.cluster import ClusterSettings


def try_error_folder(config: Config) -> Finding:
    datasources = config.entries.datasources.values()
    if datasources and all(entry.cluster for entry in datasources):
        return Finding(State.SKIP, f"{config.error_rows} is written by the clusters, since each datasource names one")
    folder = Location.of(trial_folder(config)).url
    with trying_to("write to", config.error_rows), scratch_folder() as scratch:
        store, file = store_at(folder, ClusterSettings(config)), scratch / "trial"
        file.write_text("dq doctor\n")
        try:
            store.move_in(file, f"{folder}/{file.name}")
        except OSError:
            with suppress(OSError):  # the first fault is the one to tell
                store.remove(folder)
            raise
    with trying_to("remove", folder):
        store.remove(folder)
    return Finding(State.OK, f"wrote and removed a file in {config.error_rows}")


def trial_folder(config: Config) -> str:
    return f"{config.error_rows}/doctor-{os.urandom(8).hex()}"


def store_at(url: str, settings: ClusterSettings) -> Store:
    """A local folder needs none of Spark's settings, whose secrets may be missing."""
    return store_for(url, {} if Location.of(url).is_local else settings.storage())
