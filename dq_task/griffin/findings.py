"""What one run of a definition's job found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dq_application.job.locations import Location
from dq_application.job.model import Job
from dq_application.job.report import Report
from dq_application.sources.files.stores import store_for

if TYPE_CHECKING:
    import pyarrow as pa


class RunError(Exception):
    """The files are sound, but a source, a query or a sink failed."""


LOST_STATE = "the stream's state is lost"
"""How that error begins."""


class NullText(str):
    """What a measure writes for NULL. A threshold must not take it for a number."""


@dataclass(frozen=True)
class Metrics:
    """What one rule or measure gives for one time. Values are those of `Rows`, in lists and dicts."""

    owner: str
    """The rule's `out.dataframe.name`, or the measure's name."""
    tmst: int
    values: dict[str, Any] | list[dict[str, Any]]
    """A rule's are a dict, which joins those of the other rules. A measure's are its list of `metrics`."""
    heading: Mapping[str, str] = field(default_factory=dict)
    """A measure's `measure_name`, `measure_type` and `data_source`."""


@dataclass(frozen=True)
class RecordSet:
    """Rows that the job has left as Parquet files."""

    name: str
    owner: str
    folder: str | None
    """None if there are no rows."""
    count: int
    storage: Mapping[str, str] = field(default_factory=dict, repr=False)

    def batches(self) -> Iterator[pa.RecordBatch]:
        from pyarrow.parquet import ParquetFile

        if self.folder is None:
            return
        store = store_for(self.folder, self.storage)
        for entry in sorted(store.entries(Location.of(self.folder).url), key=lambda entry: entry.name):
            if entry.name.startswith("part-"):
                with store.open(entry) as file:
                    yield from ParquetFile(file, coerce_int96_timestamp_unit="us").iter_batches(20_000)


@dataclass(frozen=True)
class Findings:
    metrics: tuple[Metrics, ...]
    records: tuple[RecordSet, ...]
    updates: tuple[RecordSet, ...]
    """In a stream: the rows that each source of that name is to keep."""
    warnings: tuple[str, ...]
    report: Report
    job: Job | None = field(default=None, repr=False)
    """What ran, which tells who may see the metrics."""
    datasources: tuple[str, ...] = ()
    samples: tuple[RecordSet, ...] = ()
    doubt: str = ""
    """Why no check may pass on these metrics."""
