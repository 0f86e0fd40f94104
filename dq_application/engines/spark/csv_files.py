"""CSV on Spark, with the options and checks that make it agree with the embedded engine."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dq_application.dialects.engine import OWN_ERROR
from dq_application.engines.spark.frames import ThroughDriver, load, quoted
from dq_application.errors import QueryError
from dq_application.sources.files.csv_layout import UTF_8, CsvLayout, not_text
from dq_application.sources.files.csv_records import values
from dq_application.sources.files.csv_scan import has_odd_line
from dq_application.sources.files.stores import Entry

_MALFORMED = "dq_malformed"
_BYTES = "ISO-8859-1"
_SEARCHED_BY_DRIVER = 4 << 20
"""Bytes that take less time to fetch than a job does to start."""
# Spark's own defaults take a backslash for an escape, read "" as NULL, and go by the first line end that they meet.
_READING = {
    "header": "true",
    "escape": '"',
    "multiLine": "true",
    "lineSep": "\n",
    "nullValue": "\ufdd0",  # a noncharacter
    "columnNameOfCorruptRecord": _MALFORMED,
}


def read_csv(session: Any, layout: CsvLayout) -> Any:
    charset = _BYTES if layout.encoding == UTF_8 else layout.encoding
    if layout.lines_above:
        return _on_driver(session, layout, "a title above the header")
    if layout.has_bare_returns:
        return _on_driver(session, layout, "lines that end in CR alone")
    if "_" in charset or not session._jvm.java.nio.charset.Charset.isSupported(charset):
        return _on_driver(session, layout, f"the encoding {layout.encoding}")
    if len(layout.columns) > 1:
        return _on_executors(session, layout, charset)
    # Spark skips the blank lines that are a lone column's NULLs, so they are found by reading the files as text.
    lines = load(session, layout.table, "text", "dq_line STRING", lineSep="\n")
    if "\n".encode(layout.encoding).removeprefix("".encode(layout.encoding)) != b"\n":
        return _on_driver(session, layout, f"a single column in {layout.encoding}")
    blanks = lines.where("dq_line = ''")
    if blanks.isEmpty():
        return _on_executors(session, layout, charset)
    if not lines.where("(LENGTH(dq_line) - LENGTH(REPLACE(dq_line, '\"'))) % 2 = 1").isEmpty():
        return _on_driver(session, layout, "a single column with both NULLs and line breaks")
    return _on_executors(session, layout, charset).unionByName(blanks.drop("dq_line"), allowMissingColumns=True)


def read_sheet_copies(session: Any, layout: CsvLayout) -> Any:
    """The copies are on the driver's own disk."""
    return _through_driver(session, layout, "a large sheet needs the embedded engine")


def finds_separators(session: Any, layout: CsvLayout) -> bool:
    """Whether some line may hold nothing else. Reading lines costs a fraction of what parsing them does."""
    if layout.keeps_empty_rows:
        return False
    is_small = sum(file.size for file in layout.table.files) <= _SEARCHED_BY_DRIVER
    if is_small and layout.is_tidy:
        return has_odd_line(layout)
    if is_small or layout.separator.encode(layout.encoding.removesuffix("-sig")) != layout.separator.encode():
        return True
    from pyspark.sql import functions

    lines = load(session, layout.table, "text", "dq_line STRING")
    line, sep = functions.col("dq_line"), f"\\x{{{ord(layout.separator):x}}}"
    return not lines.where(line.rlike(f'^[ \t"]*{sep}[ \t"{sep}]*$')).isEmpty()


def _on_executors(session: Any, layout: CsvLayout, charset: str) -> Any:
    """Spark would replace bytes that are not UTF-8 in silence, so those files are split as bytes and then decoded."""
    from pyspark.sql import functions

    for setting in ("javaCharsets", "codingErrorAction"):  # Spark 4 allows few charsets, and names no file at a fault
        session.conf.set(f"spark.sql.legacy.{setting}", "true")
    keys, as_bytes = layout.table.partition_keys, layout.encoding == UTF_8
    cells = [f"dq_{number}" for number in range(len(layout.columns))]
    schema = ", ".join(f"{name} STRING" for name in (*cells, _MALFORMED))
    separator = layout.separator.encode().decode(_BYTES) if as_bytes else layout.separator
    spaces = {"ignoreLeadingWhiteSpace": str(layout.is_spaced)}
    rows = load(session, layout.table, "csv", schema, **_READING, **spaces, sep=separator, encoding=charset)

    whole_row = f"CONCAT_WS(' ', {', '.join(cells)})"
    raw = f"ENCODE({whole_row}, '{_BYTES}')"
    is_text = f"CAST(DECODE({raw}, 'UTF-8') AS BINARY) = {raw}" if as_bytes else f"INSTR({whole_row}, '\ufffd') = 0"
    name = layout.table.files[0].name if len(layout.table.files) == 1 else f"a file of {layout.table.label}"
    is_kept = (
        functions.when(functions.expr(f"{_MALFORMED} RLIKE '\\\\A[ \\t\\r\\n]*\\\\z'"), False)
        .when(functions.col(_MALFORMED).isNotNull(), _raising(_wrong_width(name, layout)))
        .when(functions.expr(is_text), True)
        .otherwise(_raising(not_text(name, layout.encoding)))
    )

    last = cells[-1]
    cells[-1] = f"IF({last} = '\\r', NULL, IF(RIGHT({last}, 1) = '\\r', LEFT({last}, LENGTH({last}) - 1), {last}))"
    texts = [f"CAST(ENCODE({cell}, '{_BYTES}') AS STRING)" for cell in cells] if as_bytes else cells
    stored = [
        f"{text} AS {quoted(name)}"
        for name, text in zip(layout.columns, texts)
        if not layout.table.is_partition_key(name)
    ]
    return rows.where(is_kept).selectExpr(*stored, *map(quoted, keys))


def _raising(complaint: str) -> Any:
    from pyspark.sql import functions

    return functions.raise_error(f"{OWN_ERROR}{complaint}\n").cast("boolean")


def _on_driver(session: Any, layout: CsvLayout, cause: str) -> Any:
    return _through_driver(session, layout, f"with {cause}, a large CSV file needs the embedded engine")


def _through_driver(session: Any, layout: CsvLayout, otherwise: str) -> Any:
    driver = ThroughDriver(session, layout.table, otherwise)
    for file in layout.table.files:
        driver.add([(name, "string") for name in layout.columns], _rows(layout, file), layout.table.partition_of(file))
    return driver.frame()


def _rows(layout: CsvLayout, file: Entry) -> Iterator[dict[str, str | None]]:
    for record in islice(layout.records(file), 1, None):
        try:
            cells = values(record, layout.separator)
        except ValueError as error:
            raise QueryError(f"a row of {file.name} {error}") from None
        if len(cells) == len(layout.columns):
            yield dict(zip(layout.columns, cells))
        elif record:
            raise QueryError(_wrong_width(file.name, layout))


def _wrong_width(file: str, layout: CsvLayout) -> str:
    return f"a row of {file} has more or fewer values than the header's {len(layout.columns)}"
