"""The `file` connector. The engine reads the formats that carry their own types, and this process reads text."""

from sqlglot import exp

from dq_application.errors import QueryError
from dq_application.job.model import FileReader
from dq_task.compiler.views import select
from dq_task.errors import Place
from dq_task.griffin.connectors.file_settings import Column, Settings
from dq_task.griffin.connectors.partitions import with_typed_keys
from dq_task.griffin.connectors.paths import absence_of, files_at
from dq_task.griffin.connectors.unions import with_all_columns
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import read_part, within
from dq_task.rules.trees import cast, column


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    settings = read_part(Settings, connector.config, within(place, "config"))
    if unknown := settings.options.unknown:
        draft.warnings.append(f"{draft.owner}: these options are unknown, and ignored: {', '.join(unknown)}")
    urls = _present(draft, settings.paths) if settings.skips_error_paths else settings.paths
    if settings.format in ("csv", "tsv"):
        from dq_task.griffin.connectors.csv_rows import csv_rows

        return csv_rows(draft, [files_at(draft, url) for url in urls], settings)
    if settings.format == "text":
        from dq_task.griffin.connectors.text_files import VALUE, lines_of

        name = settings.columns[0].name if settings.columns else VALUE
        return draft.stage("text", lines_of([files_at(draft, url) for url in urls], name, settings.options.whole_text))
    file_format = settings.format.rpartition(".")[2]
    view = with_all_columns(draft, [draft.read(file_format, FileReader("", url, file_format)) for url in urls])
    if settings.columns:
        return draft.define("typed", select(*map(_typed, settings.columns), source=view))
    return with_typed_keys(draft, view, urls)


def _present(draft: Draft, urls: list[str]) -> list[str]:
    absences = {url: absence_of(draft, url) for url in urls}
    draft.warnings += [f"{draft.owner}: skipped: {absence}" for absence in absences.values() if absence]
    if all(absences.values()):
        raise QueryError(f"none of its paths has data: {absences[urls[0]]}")
    return [url for url in urls if not absences[url]]


def _typed(declared: Column) -> exp.Expr:
    value = column(declared.name)
    return (value if declared.is_nested else cast(value, declared.type)).as_(declared.name, quoted=True)
