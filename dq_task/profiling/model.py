"""What a profile holds. It holds no value of a sensitive column, so that any way of showing it is safe."""

import math
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from dq_task.profiling.partitions import Partition
from dq_task.results import exact_json
from dq_task.text import printable

_INTEGERS = ("tinyint", "smallint", "int", "bigint")


class Kind(StrEnum):
    INTEGER = "integer"
    NUMBER = "number"
    DATE = "date"
    TIMESTAMP = "timestamp"
    BOOLEAN = "boolean"
    TEXT = "text"
    OTHER = "other"
    """Bytes, arrays, maps and structs, and columns with an unreadable value. Only the NULLs are counted."""

    @classmethod
    def of(cls, spark_type: str) -> Kind:
        if spark_type in _INTEGERS or spark_type.endswith(",0)"):
            return cls.INTEGER
        if spark_type in ("float", "double") or spark_type.startswith("decimal"):
            return cls.NUMBER
        kinds = {"string": cls.TEXT, "date": cls.DATE, "timestamp": cls.TIMESTAMP, "boolean": cls.BOOLEAN}
        return kinds.get(spark_type, cls.OTHER)

    @property
    def is_number(self) -> bool:
        return self in (Kind.INTEGER, Kind.NUMBER)

    @property
    def is_time(self) -> bool:
        return self in (Kind.DATE, Kind.TIMESTAMP)


@dataclass(frozen=True)
class Shape:
    """What every value of a text column looks like."""

    name: str
    pattern: str
    """A regex, without anchors, that means the same in Python and in Java."""


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    """Spark's name for how it is stored."""
    kind: Kind
    """What its values are, even if they are stored as text."""
    values: int
    """Those that are neither NULL nor empty."""
    nulls: int
    empties: int = 0
    not_finite: int = 0
    """NaN and infinities, which take no part in the range."""
    distinct: int | None = None
    """Empty text is a value here, and NULL is not."""
    min: Any = None
    max: Any = None
    mean: float | None = None
    min_length: int | None = None
    """Of the values that are not empty, in characters."""
    max_length: int | None = None
    commonest: tuple[tuple[str, int], ...] = ()
    """Values as text, each with its count."""
    shape: Shape | None = None
    sensitive: bool = False

    @property
    def missing(self) -> int:
        return self.nulls + self.empties

    @property
    def is_unique(self) -> bool:
        return self.distinct == self.values + self.empties > 1

    @property
    def is_recognised(self) -> bool:
        """Its values are of another kind than its type says."""
        return self.kind not in (Kind.of(self.type), Kind.OTHER)

    def to_dict(self, top: int) -> dict[str, Any]:
        counts = ("nulls", "empties", "not_finite", "distinct")
        return {
            "name": self.name,
            "type": self.type,
            "kind": self.kind.value,
            "sensitive": self.sensitive,
            **{key: _json(getattr(self, key)) for key in (*counts, "min", "max", "mean", "min_length", "max_length")},
            "shape": self.shape and self.shape.name,
            "commonest": [{"value": value, "count": count} for value, count in self.commonest[:top]],
        }


@dataclass(frozen=True)
class Profile:
    datasource: str
    table: str
    filter: str
    """With its placeholders filled. Nothing for all rows."""
    partition: Partition | None
    time: datetime
    """The business time at which the filter was filled."""
    rows: int
    columns: tuple[ColumnProfile, ...]
    commonest_among: int
    """How many of the rows the commonest values were counted in."""
    notes: tuple[str, ...] = ()

    def to_dict(self, top: int = 5) -> dict[str, Any]:
        return {
            "datasource": self.datasource,
            "table": self.table,
            "filter": self.filter or None,
            "partition_columns": self.partition.columns if self.partition else (),
            "rows": self.rows,
            "commonest_among": self.commonest_among,
            "columns": [column.to_dict(top) for column in self.columns],
            "notes": self.notes,
        }

    def to_json(self, top: int = 5) -> str:
        """With escapes also for what JSON allows, and a terminal would obey."""
        text = exact_json(self.to_dict(top))
        return "".join(each if printable(each) == each else f"\\u{ord(each):04x}" for each in text)


def _json(value: object) -> object:
    """JSON has no NaN or Infinity."""
    return None if isinstance(value, float | Decimal) and not math.isfinite(value) else value
