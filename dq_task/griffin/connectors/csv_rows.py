"""CSV and TSV files as Spark reads them. A suite's reader would guess at titles and spellings, and refuse odd rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from dq_application.errors import QueryError
from dq_application.sources.files.stores import Entry
from dq_application.sources.files.tables import FileTable
from dq_task.compiler.views import select
from dq_task.griffin.connectors.csv_cells import Splitter
from dq_task.griffin.connectors.csv_types import Guess, converted
from dq_task.griffin.connectors.file_settings import Options, Settings
from dq_task.griffin.connectors.partitions import key_types
from dq_task.griffin.connectors.text_files import (
    batch_of,
    blocks_of_lines,
    files_of,
    open_text,
    partition_keys,
    text_schema,
)
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import RunError
from dq_task.rules.trees import all_of, any_of, column, count, is_null, negate


def csv_rows(draft: Draft, tables: Sequence[FileTable], settings: Settings) -> str:
    options, keys = settings.options, partition_keys(tables)
    files = _Files(tables, options, Splitter(options, options.sep or ("\t" if settings.format == "tsv" else ",")))
    declared = {each.name: each.type for each in settings.columns}
    names = [name for name in declared if name not in map(str.lower, keys)] or files.column_names()
    schema = text_schema([*names, *(key for key in keys if key.lower() not in map(str.lower, names))])
    guesses = {name: Guess(options) for name in names if options.infer_schema and not declared}

    def batches() -> Iterator[pa.RecordBatch]:
        for columns, partition in files.blocks(len(names)):
            batch = batch_of(columns, partition, schema)
            for name, guess in guesses.items():
                guess.see(batch[name])
            yield batch

    view = draft.stage(settings.format, pa.RecordBatchReader.from_batches(schema, batches()))
    draft.warnings += [f"{draft.owner}: {note}" for note in files.notes(len(names))]
    known = key_types(tables) | declared
    types = {name: guesses[name].type if guesses.get(name) else known.get(name.lower()) for name in schema.names}
    return _typed(draft, view, {name: type_ or "string" for name, type_ in types.items()}, options)


class _Files:
    def __init__(self, tables: Sequence[FileTable], options: Options, splitter: Splitter) -> None:
        self._files = files_of(tables)
        self._options, self._splitter = options, splitter
        self._uneven = 0
        self._headers: dict[tuple[str, ...], str] = {}

    def column_names(self) -> list[str]:
        """From the first line that there is."""
        first = next((block[0] for pair in self._files for block in self._records(*pair)), None)
        if first is None:
            raise QueryError(f"{self._files[0][1].url} is empty, so its columns are unknown; give a `schema`")
        cells = [cell if self._options.header else "" for cell in self._splitter.cells(first)]
        uses = Counter(map(str.lower, cells))
        return [
            f"_c{at}" if not cell else f"{cell}{at}" if uses[cell.lower()] > 1 else cell
            for at, cell in enumerate(cells)
        ]

    def blocks(self, width: int) -> Iterator[tuple[list[pa.Array], Mapping[str, str | None]]]:
        """Some rows' columns, and their partition."""
        nulls, mode = pa.array(["", self._options.null_value]), self._options.mode
        for table, file in self._files:
            for number, records in enumerate(self._records(table, file)):
                if self._options.header and not number:
                    self._headers.setdefault(tuple(self._splitter.cells(records.pop(0).lower())), file.url)
                columns, fits = self._splitter.split(records, width)
                self._uneven += fits.false_count
                if fits.false_count and mode == "failfast":
                    raise QueryError(f"a row of {file.url} has more or fewer values than {width}")
                kept = (each.filter(fits) if mode == "dropmalformed" else each for each in columns)
                yield [pc.if_else(pc.is_in(each, nulls), None, each) for each in kept], table.partition_of(file)

    def notes(self, width: int) -> Iterator[str]:
        if self._uneven:
            fate = "left out" if self._options.mode == "dropmalformed" else "cut short or filled with NULLs"
            yield f"{self._uneven:,} of its rows had more or fewer values than {width}, and were {fate}"
        if len(self._headers) > 1:
            first, second, *_ = self._headers.values()
            yield f"{first} and {second} differ in their header. Columns are matched by position"

    def _records(self, table: FileTable, file: Entry) -> Iterator[list[str]]:
        with open_text(table.store, file, self._options.encoding) as text:
            yield from filter(None, self._splitter.records(blocks_of_lines(text)))


def _typed(draft: Draft, view: str, types: Mapping[str, str], options: Options) -> str:
    values = {name: converted(column(name), type_, options) for name, type_ in types.items()}
    faults = [all_of(negate(is_null(column(name))), is_null(values[name])) for name in types if types[name] != "string"]
    if not faults:
        return view
    if options.mode == "failfast":
        _fail_on(draft, view, any_of(*faults))
    where = negate(any_of(*faults)) if options.mode == "dropmalformed" else None
    columns = (value.as_(name, quoted=True) for name, value in values.items())
    return draft.define("typed", select(*columns, source=view, where=where))


def _fail_on(draft: Draft, view: str, fault: exp.Expr) -> None:
    owner, question = draft.owner, draft.ask(select(count().as_("faults"), source=view, where=fault))

    def no_metrics() -> tuple[()]:
        if faults := question.rows[0]["faults"]:
            raise RunError(f"{owner}: {faults:,} of its rows hold a value that is not of its column's type")
        return ()

    draft.emit(no_metrics)
