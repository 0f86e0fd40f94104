"""SQL that means the same in every source, beside what it means in Python. A CSV file's numbers come as text."""

from decimal import Decimal

FILTERS = {
    "": lambda row: True,
    "id >= 3": lambda row: row["id"] >= 3,
    "word IS NULL OR day IS NOT NULL": lambda row: row["word"] is None or row["day"] is not None,
}

# Each function says whether a row makes its condition false, and not just NULL.
CONDITIONS = {
    "small > 0": lambda row: row["small"] is not None and int(row["small"]) <= 0,
    "small IN (1, 7, NULL)": lambda row: False,
    "small NOT IN (1, 7, NULL)": lambda row: row["small"] is not None and int(row["small"]) in (1, 7),
    "word IS NOT NULL OR id % 2 = 0": lambda row: row["word"] is None and row["id"] % 2 == 1,
    "price BETWEEN -0.01 AND 1.5 AND id < 20": lambda row: (
        row["id"] >= 20 or not Decimal("-0.01") <= Decimal(row["price"] or 0) <= Decimal("1.5")
    ),
    "day >= '2024-03-10' -- recent": lambda row: row["day"] is not None and str(row["day"]) < "2024-03-10",
}


def _present(rows, column):
    return [row[column] for row in rows if row[column] is not None]


VALUES = {
    "count(*)": len,
    "count(word)": lambda rows: len(_present(rows, "word")),
    "count(DISTINCT big)": lambda rows: len(set(_present(rows, "big"))),
    "sum(CASE WHEN clock IS NULL THEN 1 END)": lambda rows: len(rows) - len(_present(rows, "clock")) or None,
    "max(CAST(price AS DECIMAL(12, 2)))": lambda rows: max(map(Decimal, _present(rows, "price")), default=None),
    "min(CAST(wide AS DECIMAL(38, 10)))": lambda rows: min(map(Decimal, _present(rows, "wide")), default=None),
}
