"""The `measures` of Griffin's master branch: one module for each type."""

from functools import partial

from dq_application.errors import nearest
from dq_task.errors import Place
from dq_task.griffin.definition import Definition, MeasurePart
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import Metrics
from dq_task.griffin.measures import accuracy, completeness, duplication, profiling, schema_conformance, spark_sql
from dq_task.griffin.measures.subject import Measured, Subject, source_named
from dq_task.griffin.parts import within, wrong

_TYPES = {
    "Accuracy": accuracy.measure,
    "Completeness": completeness.measure,
    "Duplication": duplication.measure,
    "Profiling": profiling.measure,
    "SchemaConformance": schema_conformance.measure,
    "SparkSQL": spark_sql.measure,
}


def add_measures(draft: Draft, definition: Definition) -> None:
    names = [part.name for part in definition.measures]
    for number, part in enumerate(definition.measures):
        place = within(definition.place, "measures", number)
        if part.name in names[:number]:
            raise wrong(within(place, "name"), f"an earlier measure is named {part.name} too")
        with draft.working_for(f"the measure {part.name}"):
            _add(draft, part, definition.source_names, place)


def _add(draft: Draft, part: MeasurePart, sources: list[str], place: Place) -> None:
    kind = next((name for name in _TYPES if name.lower() == part.type), None)
    if kind is None:
        raise wrong(within(place, "type"), f"{part.type} is not known.{nearest(part.type, _TYPES)}")
    rows = source_named(part.data_source, sources, within(place, "data.source"))
    measured = _TYPES[kind](Subject(draft, rows, sources, part.config, within(place, "config")))
    wanted = {out.type.removesuffix("s") for out in part.out}
    if "metric" in wanted:
        heading = {"measure_name": part.name, "measure_type": kind, "data_source": part.data_source}
        draft.emit(partial(_metrics, part.name, draft.tmst, measured, heading))
    else:
        draft.warnings.append(f"the measure {part.name} gives no metrics, since its `out` has none of the type metric")
    if "record" in wanted and measured.records and draft.wants_records:
        draft.keep_records(part.name, draft.define("marked_rows", measured.records()))


def _metrics(name: str, tmst: int, measured: Measured, heading: dict[str, str]) -> list[Metrics]:
    return [Metrics(name, tmst, measured.metrics(), heading)]
