"""Types as people and catalogues name them."""

import re
from typing import NamedTuple

_WHOLE = r"tinyint|smallint|int|bigint|decimal\([0-9]+,0\)"
FAMILIES = {
    "text": "string",
    "string": "string",
    "integer": _WHOLE,
    "number": rf"{_WHOLE}|decimal.*|float|double",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
    "binary": "binary",
}
"""For each, a pattern of Spark's types."""

_RESPELLINGS = {
    r"\s+": " ",
    r" ?([(,]) ?| (\))": r"\1\2",
    r"^lowcardinality\((.*)\)$": r"\1",
    r"^nullable\((.*)\)$": r"\1",
    r"^character varying": "varchar",
    r"^character\b": "char",
    r"^numeric\b": "decimal",
    r"^integer\b": "int",
    r"^bool$": "boolean",
    r"^double precision": "double",
    r"^(time|timestamp)(\(\d\))? with time zone": r"\1tz\2",
    r" without time zone": "",
    r"^(smallint|mediumint|int|bigint|tinyint(?!\(1\)))\(\d+\)": r"\1",  # MySQL's display width is no size
}
_SIZES = re.compile(r"\([0-9,]+\)")


class ColumnType(NamedTuple):
    spark: str
    declared: str
    """Nothing where there is no catalogue, or we do not ask it."""

    @property
    def exact(self) -> str:
        return respelled(self.declared or self.spark)

    def fits(self, wanted: str) -> bool:
        """`wanted` is a family, or a type. One without sizes takes any."""
        family = wanted.lower()
        if family in FAMILIES:
            is_mysql_boolean = family == "boolean" and self.exact == "tinyint(1)"
            return is_mysql_boolean or bool(re.fullmatch(FAMILIES[family], self.spark))
        return respelled(wanted) in (self.exact, without_sizes(self.exact))


def respelled(declared: str) -> str:
    """In one spelling: `CHARACTER VARYING (20)` is `varchar(20)`."""
    name = declared.strip().lower()
    for pattern, replacement in _RESPELLINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


def without_sizes(type_name: str) -> str:
    return _SIZES.sub("", type_name)
