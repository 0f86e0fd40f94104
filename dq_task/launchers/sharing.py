"""What this machine and a cluster both have to reach."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dq_application.errors import ApplicationError
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job
from dq_task.errors import InputError
from dq_task.launchers.cluster import Cluster


def refuse_local_places(job: Job, cluster: Cluster) -> None:
    for part in (*job.readers, *job.writers):
        if isinstance(part, FileWriter):
            refuse_if_local(part.path, "error_rows", cluster)
        elif isinstance(part, FileReader):
            refuse_if_local(part.path, "the datasource", cluster)
        elif isinstance(part, JdbcReader) and part.database.kind == "sqlite":
            refuse_if_local(part.database.name, "the datasource", cluster)


def refuse_if_local(place: str, owner: str, cluster: Cluster) -> None:
    path = place.removeprefix("file://")
    if "://" in path or cluster.is_local:
        return
    if not any(Path(path).is_relative_to(folder) for folder in cluster.settings.places("shared_folders")):
        raise InputError(
            f"{cluster.label} cannot reach {owner} on this machine ({path}). Put it on HDFS or S3 or, "
            "if every node mounts that folder, list it under the cluster's `shared_folders`"
        )


@dataclass(frozen=True)
class Folder:
    """One that belongs to a single launch."""

    location: str
    files: Any
    path: str

    @classmethod
    def at(cls, location: str, cluster: Cluster) -> Folder:
        """Tried at once: an application that ran for an hour must not then find its report out of reach."""
        from dq_application.sources.files.storage import filesystem_for

        try:
            files, path = filesystem_for(location, cluster.settings.storage())
            files.exists(path)
        except ApplicationError as error:
            raise InputError(f"{cluster.label} reports through {location}, which is out of reach: {error}") from None
        return cls(location, files, path)

    def url(self, name: str) -> str:
        return f"{self.location if '://' in self.location else f'file://{self.location}'}/{name}"

    @property
    def has_permissions(self) -> bool:
        return not self.location.startswith("s3")

    def make(self, private: bool) -> None:
        self.files.makedirs(self.path, exist_ok=True)
        if private and self.has_permissions:
            self.files.chmod(self.path, 0o700)

    def write(self, name: str, content: bytes) -> None:
        self.files.pipe_file(f"{self.path}/{name}", content)

    def read(self, name: str) -> str | None:
        file = f"{self.path}/{name}"
        return str(self.files.cat_file(file), "utf-8") if self.files.exists(file) else None

    def remove(self) -> None:
        if self.files.exists(self.path):
            self.files.rm(self.path, recursive=True)
