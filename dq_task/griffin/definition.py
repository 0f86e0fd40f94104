"""What Griffin calls the dq file: sources, and either rules or measures on them. Every release's keys are here."""

from typing import Any

from pydantic import Field, model_validator

from dq_task.errors import Place
from dq_task.griffin.parts import Part, Word, within

TMST = "__tmst"
"""The column that each source's rows gain."""


class Out(Part):
    type: Word
    name: str = ""
    flatten: Word = ""


class RulePart(Part):
    dsl_type: Word = "griffin-dsl"
    dq_type: Word = ""
    rule: str = ""
    in_dataframe_name: str = ""
    out_dataframe_name: str = ""
    details: dict[str, Any] = {}
    error_confs: list[dict[str, Any]] = []
    out: list[Out] = []


class MeasurePart(Part):
    name: str = Field(min_length=1)
    type: Word
    data_source: str
    config: dict[str, Any] = {}
    out: list[Out] = []


class ConnectorPart(Part):
    type: Word
    name: str = ""
    config: dict[str, Any] = {}
    dataframe_name: str = ""
    pre_proc: list[str | RulePart] = []


class SourcePart(Part):
    name: str = Field(min_length=1)
    baseline: bool = False
    connector: ConnectorPart | None = None
    connectors: list[ConnectorPart] = []
    checkpoint: dict[str, Any] | None = None

    def placed_connectors(self, place: Place) -> list[tuple[ConnectorPart, Place]]:
        if self.connector:
            return [(self.connector, within(place, "connector"))]
        return [(each, within(place, "connectors", number)) for number, each in enumerate(self.connectors)]


class Evaluation(Part):
    rules: list[RulePart] = []


class Definition(Part):
    label: str = Field(default="measure", alias="dq.label")
    """What complaints call the file."""
    name: str = Field(min_length=1, max_length=255)
    process_type: Word
    timestamp: int = Field(default=0, lt=253_402_300_800_000)
    data_sources: list[SourcePart] = Field(min_length=1)
    evaluate_rule: Evaluation = Evaluation.model_construct()
    measures: list[MeasurePart] = []
    sinks: list[str] = []
    checks: list[dict[str, Any]] = []
    """Ours: thresholds on its metrics."""

    @model_validator(mode="after")
    def _have_work(self) -> Definition:
        if not (self.measures or self.evaluate_rule.rules):
            raise ValueError("has nothing to measure: give `measures`, or `evaluate.rule` with its `rules`")
        return self

    @property
    def place(self) -> Place:
        return Place(self.label)

    @property
    def is_streaming(self) -> bool:
        return self.process_type == "streaming"

    def placed_sources(self) -> list[tuple[SourcePart, Place]]:
        """The first baseline comes first. Of two with one name, the earlier counts."""
        named: dict[str, tuple[SourcePart, Place]] = {}
        for number, source in enumerate(self.data_sources):
            named.setdefault(source.name.lower(), (source, within(self.place, "data.sources", number)))
        baseline = next((source for source, _ in named.values() if source.baseline), None)
        return sorted(named.values(), key=lambda pair: pair[0] is not baseline)

    @property
    def source_names(self) -> list[str]:
        """A rule's source is by default the first, and its target the second."""
        return [source.name for source, _ in self.placed_sources()]
