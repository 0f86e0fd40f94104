"""Random tables whose values sit at the edges of their types."""

import math
import struct
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

ZONES = ["UTC", "Asia/Shanghai", "America/New_York", "Asia/Kolkata"]

WORDS = [
    *[
        "",
        " ",
        "  ",
        "\t",
        "\n",
        "\r\n",
        "a",
        "A",
        "a ",
        " a",
        "a\t",
        "a\n",
        "ab",
        "aB",
        "b",
        "ä",
        "a\u0308",
        "ß",
        "ss",
    ],
    *["😀", "😁", "a😀", "上海", "İ", "i", "NULL", "\\N", "a,b", 'a"b', "a'b", "a\\b", "%", "_", "~", "~N", "0", "1"],
]
_LONG = [stem * 254 + end for stem in "x😀" for end in ("", " ", "a", "A", "😀", "😁")]
NUMERALS = ["0", "1", "-1", "+1", "007", "1.0", "1.5", "1.50", ".5", "-0.25", "100", "1000.5", "9007199254740993"]
NUMERALS += ["9007199254740992", "99999999999999999999", "0.0000000001", "12345678.12"]
DAYS = ["1000-01-01", "1582-10-10", "1899-12-31", "1969-12-31", "1970-01-01", "2024-02-29", "2024-03-10", "2024-03-13"]
DAYS += ["2024-03-14", "2024-03-15", "2038-01-20", "9999-12-31"]
_RECENT = ["1991-09-14 23:30:00", "2023-11-04 23:59:59", "2024-02-29 00:00:00", "2024-03-10 07:00:00"]
_RECENT += ["2024-03-13 16:00:00", "2024-03-13 23:59:59.999999", "2024-03-14 00:00:00", "2024-03-14 09:30:00"]
_RECENT += ["2024-03-14 09:30:00.500000", "2024-03-14 13:30:01", "2037-12-31 23:59:59"]
CLOCKS = [*_RECENT, "1000-01-01 00:00:00", "1969-12-31 23:59:59.500000", "9999-12-30 23:59:59"]
_DOUBLES = [0.0, -0.0, 0.1, 0.1 + 0.2, 0.3, 1.0, -1.0, 1.5, 100.0, 1e-7, 2.0**53, 1e15, -1e20]


def as_float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


@dataclass(frozen=True)
class Column:
    kind: str
    mariadb: str
    postgres: str
    values: list


def _decimals(*texts, scale):
    return [Decimal(f"{Decimal(text):.{scale}f}") for text in texts]


COLUMNS = {
    "word": Column("text", "VARCHAR(20)", "VARCHAR(20)", WORDS),
    "essay": Column("text", "VARCHAR(255)", "VARCHAR(255)", [*_LONG, ""]),
    "book": Column("text", "TEXT", "TEXT", ["y" * 1100 + end for end in ("", " ", "a", "A")] + WORDS[:9]),
    "code": Column("text", "CHAR(4)", "CHAR(4)", ["", "a", "A", " a", "ä", "😀", "ab", "1"]),
    "numeral": Column("text", "VARCHAR(30)", "TEXT", NUMERALS),
    "jumble": Column("text", "VARCHAR(30)", "TEXT", [*NUMERALS, "", "abc", "1e3", "NaN", "1x", "true", "FALSE", "-"]),
    "stamp": Column("text", "VARCHAR(30)", "TEXT", [*DAYS, *CLOCKS, "", "soon", "2023-02-29", "2024-13-01"]),
    "small": Column("integer", "INT", "INT", [0, 1, -1, 2, 7, 100, 2**31 - 1, -(2**31)]),
    "big": Column("integer", "BIGINT", "BIGINT", [0, 1, -1, 63, 64, -64, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "price": Column(
        "decimal",
        "DECIMAL(12,2)",
        "DECIMAL(12,2)",
        _decimals("0", "1", "-1", "0.1", "1.5", "100", "-0.01", "9999999999.99", "-9999999999.99", scale=2),
    ),
    "wide": Column(
        "decimal",
        "DECIMAL(38,10)",
        "DECIMAL(38,10)",
        _decimals("0", "1", "1e-10", "1.5", "9007199254740993", "9" * 20 + ".9999999999", "-" + "9" * 26, scale=10),
    ),
    "ratio": Column("double", "DOUBLE", "DOUBLE PRECISION", _DOUBLES),
    "wild": Column("double", "DOUBLE", "DOUBLE PRECISION", [0.0, 1.0, -1.5, math.nan, math.inf, -math.inf]),
    "single": Column("float", "FLOAT", "REAL", [as_float32(n) for n in (0, 0.1, 0.3, 1, -1, 1.5, 100, 16777216)]),
    "day": Column("date", "DATE", "DATE", list(map(date.fromisoformat, DAYS))),
    "clock": Column("clock", "DATETIME(6)", "TIMESTAMP", list(map(datetime.fromisoformat, CLOCKS))),
    "moment": Column(
        "moment",
        "TIMESTAMP(6) NULL",
        "TIMESTAMPTZ",
        [datetime.fromisoformat(text).replace(tzinfo=UTC) for text in _RECENT],
    ),
}


def random_rows(random):
    """Each column draws on a few of its values, so that they repeat, and has no NULL, some, or nothing else."""
    rows = [{"id": number} for number in range(random.choice([0, 1, 2, 5, 12, 12, 30, 30, 30, 70]))]
    for name, column in COLUMNS.items():
        values = random.sample(column.values, min(len(column.values), random.choice([2, 4, 8, 40])))
        nulls = random.choice([0, 0, 0.1, 0.1, 0.1, 0.3, 0.3, 0.6, 1])
        for row in rows:
            row[name] = None if random.random() < nulls else random.choice(values)
    return rows


def edited(rows, random):
    """A copy that has lost some rows, repeats some, and differs in a few cells."""
    copies = [dict(row) for row in rows for _ in range(random.choice([0, 1, 1, 1, 1, 2]))]
    for row in copies:
        for name in random.sample(list(COLUMNS), random.choice([0, 1, 4])):
            row[name] = random.choice([None, *COLUMNS[name].values])
    return copies
