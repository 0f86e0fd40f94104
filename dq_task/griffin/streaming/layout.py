"""What the two files ask of a stream: its intervals, its sources' caches, and the connectors that feed them."""

import re
from dataclasses import dataclass

from pydantic import Field

from dq_task.errors import Place
from dq_task.griffin.definition import ConnectorPart, Definition, RulePart, SourcePart
from dq_task.griffin.env import Env
from dq_task.griffin.parts import Milliseconds, Part, read_part, within, wrong
from dq_task.griffin.streaming.kafka_settings import KafkaSettings, kafka_settings

_MINUTE = 60_000
_NAME_FORMS = (r"\w+", "`([^`]+)`", r"""\[\s*['"](.+?)['"]\s*]""")


class Checkpoint(Part):
    file_path: str = ""
    ready_time_interval: Milliseconds = Field(default=_MINUTE, gt=0)
    ready_time_delay: Milliseconds = Field(default=_MINUTE, ge=0)
    time_range: list[Milliseconds] = Field(default=[], max_length=2)
    updatable: bool = False
    read_only: bool = False

    @property
    def shifts(self) -> tuple[int, int]:
        """What `time.range` adds to a window's start and to its end."""
        first, second, *_ = (min(0, shift) for shift in (*self.time_range, 0, 0))
        return first, second

    def ready_at(self, tmst: int) -> int:
        return tmst - tmst % self.ready_time_interval - self.ready_time_delay


@dataclass(frozen=True)
class Source:
    part: SourcePart
    place: Place
    checkpoint: Checkpoint
    cache: str
    """The source whose cached rows it reads: itself, unless it is read-only."""
    is_reference: bool
    """Accuracy looks for other sources' rows in it."""

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def is_updatable(self) -> bool:
        return self.checkpoint.updatable and not self.checkpoint.read_only


@dataclass(frozen=True)
class Feed:
    key: str
    """Its name in the state."""
    source: Source
    connector: ConnectorPart
    place: Place
    settings: KafkaSettings
    names: frozenset[str]
    """All that the rules and its pre.proc could mean as a field's, in lower case."""


@dataclass(frozen=True)
class Layout:
    batch_interval: int
    process_interval: int
    sources: list[Source]
    """Those with a cache. The others have only batch connectors."""
    feeds: list[Feed]


def layout_of(definition: Definition, env: Env) -> Layout:
    if definition.measures:
        raise wrong(within(definition.place, "measures"), "are for batch runs; a stream needs `evaluate.rule`")
    placed = [
        (part, place, read_part(Checkpoint, part.checkpoint or {}, within(place, "checkpoint")))
        for part, place in definition.placed_sources()
    ]
    writers = [(part, checkpoint) for part, _, checkpoint in placed if is_fed(part) and not checkpoint.read_only]
    paths = {checkpoint.file_path.rstrip("/"): part.name for part, checkpoint in writers if checkpoint.file_path}
    sources = []
    for part, place, checkpoint in placed:
        if checkpoint.shifts[0] > checkpoint.shifts[1]:
            raise wrong(within(place, "checkpoint", "time.range"), "starts after it ends, so rows would be skipped")
        cache = paths.get(checkpoint.file_path.rstrip("/")) if checkpoint.read_only else part.name
        if cache is None:
            complaint = "must be that of another source of this measure, one that reads Kafka"
            raise wrong(within(place, "checkpoint", "file.path"), complaint)
        if checkpoint.read_only or is_fed(part):
            sources.append(Source(part, place, checkpoint, cache, part.name.lower() in _references(definition)))
    if not writers:
        raise wrong(within(definition.place, "data.sources"), "has no kafka connector, which a stream needs")
    feeds = [feed for source in sources if not source.checkpoint.read_only for feed in _feeds(source, definition)]
    spark = env.spark
    intervals = _interval(spark.batch_interval, env, "batch"), _interval(spark.process_interval, env, "process")
    return Layout(*intervals, sources, feeds)


def is_fed(part: SourcePart) -> bool:
    return any(connector.type == "kafka" for connector in ([part.connector] if part.connector else part.connectors))


def _feeds(source: Source, definition: Definition) -> list[Feed]:
    placed = [pair for pair in source.part.placed_connectors(source.place) if pair[0].type == "kafka"]
    return [
        Feed(
            f"{source.name}/{number}",
            source,
            connector,
            place,
            kafka_settings(connector, place),
            _names([*connector.pre_proc, *definition.evaluate_rule.rules]),
        )
        for number, (connector, place) in enumerate(placed)
    ]


def _names(steps: list[RulePart | str]) -> frozenset[str]:
    texts = (step if isinstance(step, str) else f"{step.rule} {step.details.get('col.name', '')}" for step in steps)
    return frozenset(name for text in texts for form in _NAME_FORMS for name in re.findall(form, text.lower()))


def _references(definition: Definition) -> set[str]:
    second = [*definition.source_names, ""][1]
    rules = (rule for rule in definition.evaluate_rule.rules if rule.dq_type == "accuracy")
    return {str(rule.details.get("target", second)).lower() for rule in rules}


def _interval(length: int | None, env: Env, kind: str) -> int:
    if length is None or length <= 0:
        raise wrong(within(env.place, "spark", f"{kind}.interval"), "must be given for a stream, such as 10s")
    return length
