"""A result's error rows, to page through or to download."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from urllib.parse import quote

from sqlalchemy import Connection, select

from dq_application.errors import ApplicationError
from dq_task.areas import areas_in
from dq_task.error_rows import Values, all_rows, storage_of
from dq_task.errors import InputError
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import NotFoundError, OutOfReachError
from dq_task.server.results.model import ErrorRows
from dq_task.server.results.reading import result_row
from dq_task.server.results.spreadsheet import safe_csv
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.store.tables import results, runs
from dq_task.store.trends import AnyRow, declared_sensitive

DEEPEST = 100_000


@dataclass(frozen=True)
class Download:
    """Answer with `StreamingResponse(download.chunks, headers=download.headers)`."""

    file_name: str
    chunks: Iterator[bytes]

    @property
    def headers(self) -> dict[str, str]:
        plain = re.sub(r"[^\w.-]", "_", self.file_name, flags=re.ASCII)
        disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(self.file_name)}"
        return {"content-type": "text/csv; charset=utf-8", "content-disposition": disposition}


def read_error_rows(site: Site, who: Principal, run_id: str, check_number: int, paging: Paging) -> ErrorRows:
    if paging.offset >= DEEPEST:
        raise InputError(f"pages end after {DEEPEST:,} rows; the download has them all")
    result, rows = _opened(site, who, run_id, check_number, "error_rows.view")
    with closing(rows):
        columns = [name or "" for name in next(rows)]
        found = list(islice(rows, paging.offset, paging.offset + paging.size + 1))
    has_more, total = len(found) > paging.size, result.error_row_count
    return ErrorRows(columns, found[: paging.size], paging.page, paging.size, has_more, total, result.error_rows_capped)


def download_error_rows(site: Site, who: Principal, run_id: str, check_number: int) -> Download:
    """Rows that are missing are refused here. A later fault is raised by `chunks`, which cuts the connection."""
    result, rows = _opened(site, who, run_id, check_number, "error_rows.download")
    start = list(islice(rows, 1000))
    name = re.sub(r"\W+", "_", result.name).strip("_")[:60] or "rows"
    sample = "-sample" if result.error_rows_capped else ""
    return Download(f"{name}-{result.business_time:%Y%m%d}{sample}.csv", safe_csv(chain(start, rows)))


def _opened(
    site: Site, who: Principal, run_id: str, check_number: int, action: str
) -> tuple[AnyRow, Generator[Values]]:
    def find(connection: Connection) -> tuple[AnyRow, str, str]:
        row = result_row(connection, who, run_id, check_number)
        if not row.error_rows:
            raise NotFoundError("this result has no error rows", "该结果没有问题数据")
        audit(connection, who, action, f"{row.run_id}/{check_number}: {row.name}, on {row.scope}")
        definitions = select(results.c.definition).where(results.c.check_key == row.check_key)
        latest = definitions.order_by(results.c.business_time.desc(), results.c.recency.desc()).limit(1)
        caller = select(runs.c.caller).where(runs.c.id == run_id)
        return row, connection.scalars(latest).one(), connection.scalars(caller).one()

    row, latest_definition, caller = site.transact(find)
    config = current_config(site)
    sensitive = {*declared_sensitive(row.definition), *declared_sensitive(latest_definition)}
    for name in {row.datasource, *(area.datasource for area in areas_in(row.areas))}:
        sensitive.update(source.sensitive if (source := config.entries.datasources.get(name)) else ())
    rows = all_rows(row.error_rows, storage_of(config, row.datasource, row.error_rows), sensitive)
    return row, _whole(rows, row, caller)


def _whole(rows: Generator[Values], result: AnyRow, caller: str) -> Generator[Values]:
    """A header and the rows. It raises rather than end early."""
    place, count = result.error_rows, -1
    try:
        with closing(rows):
            for count, row in enumerate(rows):  # noqa: B007 (it is read after the loop)
                yield row
    except FileNotFoundError:
        pass
    except OSError, ApplicationError, ValueError:  # their words may hold the storage's keys, or a value
        raise OutOfReachError(
            f"the server cannot read the error rows in {place}", f"服务无法读取 {place} 中的问题数据"
        ) from None
    if count < 0:
        raise OutOfReachError(
            f"the server finds no error rows in {place}: they were deleted, or are on the machine of {caller}",
            f"服务在 {place} 中找不到问题数据：它们已被删除，或位于 {caller} 的机器上",
        )
    if count < result.error_row_count:
        raise OutOfReachError(
            f"only {count:,} of the {result.error_row_count:,} error rows are left in {place}",
            f"{place} 中的 {result.error_row_count:,} 行问题数据仅剩 {count:,} 行",
        )
