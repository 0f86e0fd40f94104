"""Puts rows in each kind of source. Each function gives back the rows as that source holds them."""

import csv
import math
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet

from tests.properties.tables import COLUMNS

_ARROW = {
    "text": pa.string(),
    "double": pa.float64(),
    "float": pa.float32(),
    "date": pa.date32(),
    "clock": pa.timestamp("us"),
    "moment": pa.timestamp("us", "UTC"),
}
_SIZED = {"small": pa.int32(), "big": pa.int64(), "price": pa.decimal128(12, 2), "wide": pa.decimal128(38, 10)}


def in_parquet(folder, table, rows):
    types = {"id": pa.int32()} | {name: _SIZED.get(name) or _ARROW[column.kind] for name, column in COLUMNS.items()}
    pa.parquet.write_table(pa.Table.from_pylist(rows, pa.schema(types)), folder / f"{table}.parquet")
    return rows


def in_csv(folder, table, rows):
    texts = [{name: _text(name, value) for name, value in row.items()} | {"id": row["id"]} for row in rows]
    lines = [["id", *COLUMNS], *([str(row["id"]), *(_quoted(row[name]) for name in COLUMNS)] for row in texts)]
    (folder / f"{table}.csv").write_text("".join(",".join(line) + "\n" for line in lines), "utf-8", newline="")
    return texts


def in_database(database, table, rows):
    is_mariadb = database.kind == "mysql"
    columns = [f"{name} {column.mariadb if is_mariadb else column.postgres}" for name, column in COLUMNS.items()]
    if is_mariadb:  # it has no NaN or infinity
        rows = [row if math.isfinite(row["wild"] or 0) else row | {"wild": None} for row in rows]
        database.execute("SET time_zone = '+00:00'")
    database.execute(f"DROP TABLE IF EXISTS {table}")
    database.execute(f"CREATE TABLE {table} (id INT, {', '.join(columns)})")
    database.insert(table, rows)
    database.execute(f"ANALYZE TABLE {table}" if is_mariadb else f"ANALYZE {table}")
    return rows


def error_rows(folder):
    rows = []
    for file in sorted(folder.glob("part-*.csv")):
        with file.open(encoding="utf-8", newline="") as text:
            header, *lines = csv.reader(text, quoting=csv.QUOTE_NOTNULL)
        rows += [dict(zip(header, line or [None], strict=True)) for line in lines]
    return rows


def _text(name, value):
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return value.isoformat(" ")
    kind = COLUMNS[name].kind if name in COLUMNS else "integer"
    if kind == "double" and not math.isfinite(value):
        return str(value).replace("nan", "NaN").replace("inf", "Infinity")
    return format(value, {"decimal": "f", "float": ".8g"}.get(kind, ""))


def _quoted(text):
    if text is None:
        return ""
    return text if text and not set(text) & set(',"\r\n\t ') else '"' + text.replace('"', '""') + '"'
