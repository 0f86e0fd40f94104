"""dq.yaml as `dq validate` reads it: with no secret at hand, and leading to no file of data."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from dq_application.errors import nearest
from dq_application.job.database import Database, refused_sources
from dq_application.job.locations import Location
from dq_task.configuration.alerts import refused_channels
from dq_task.configuration.config import Config
from dq_task.configuration.references import with_stand_ins
from dq_task.configuration.shape import lines_of_fields
from dq_task.errors import InputError, Mistake, MistakesError, Place, mistakes_of
from dq_task.rules.registry import all_rules

GUESSES = ("mysql", "postgresql", "hive", "clickhouse", "trino", "sqlserver", "oracle", "sqlite")
"""What a database might be, where a secret holds the whole of its URL."""

_NOWHERE = "hdfs://unread:8020/data"
"""Remote, so that the compiler does not look there."""


@dataclass(frozen=True, repr=False)
class OfflineConfig(Config):
    guess: str = GUESSES[0]

    @cached_property
    def guessed(self) -> list[str]:
        """The datasources whose kind of database is not known."""
        return [name for name, entry in self.entries.datasources.items() if self._hides_kind(entry.url)]

    def mistakes(self) -> Iterator[Mistake]:
        trials: list[Callable[[], object]] = [
            *(partial(getattr, self, key) for key in ("timezone", "forms_from", "store", "error_rows")),
            *(partial(each, name) for name in self.datasource_names for each in (self.datasource, self.csv_options)),
            *(partial(self._try_cluster, name) for name in self.datasource_names),
        ]
        for trial in trials:
            try:
                trial()
            except InputError as error:
                yield from mistakes_of(error)
        for fault in (*all_rules(self)[1], *refused_sources(), *refused_channels()):
            yield Mistake(Place(""), fault)

    def datasource(self, name: str) -> Database | Path | Location:
        place = super().datasource(name)
        return Location.of(_NOWHERE) if isinstance(place, Path) else place

    def text(self, field: str, text: str) -> str:
        with suppress(InputError):
            return super().text(field, text)
        return ""

    def url(self, field: str, url: str, with_password: bool = True) -> str:
        if self._hides_kind(url):
            return f"{'mysql' if field == 'store.url' else self.guess}://unread/unread"
        with suppress(InputError):
            return super().url(field, url, with_password)
        return with_stand_ins(url, "1")  # it will do for a host, a port or a name

    def wrong(self, field: str, complaint: str) -> InputError:
        lines, name = lines_of_fields(self.file) if self.file.exists() else {}, field.lower()
        line = lines.get(name) or lines.get(name.rpartition(".")[0], 0)
        return MistakesError([Mistake(Place(str(self.file), line, field), complaint)])

    def _hides_kind(self, url: str) -> bool:
        with suppress(InputError):
            super().url("", url)
            return False
        return "${" in url.removeprefix("jdbc:").partition(":")[0]

    def _try_cluster(self, name: str) -> None:
        cluster, known = self.entries.datasources[name].cluster, self.entries.clusters
        if cluster and cluster not in known:
            raise self.wrong(
                f"datasources.{name}.cluster", f"{cluster} is not under clusters.{nearest(cluster, known)}"
            )
