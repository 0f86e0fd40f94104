"""Writes the same rows in each file format."""

import csv
import json

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet


def write_rows(file, rows, file_format=None):
    """`rows` are dicts of text and whole numbers. By default the file's ending is its format."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file_format = file_format or file.suffix[1:]
    if file_format in ("parquet", "orc"):
        getattr(pa, file_format).write_table(pa.Table.from_pylist(rows), file)
    elif file_format == "avro":
        kinds = {name: "long" if isinstance(value, int) else "string" for name, value in rows[0].items()}
        write_avro(file, {name: ["null", kind] for name, kind in kinds.items()}, rows)
    elif file_format == "json":
        file.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows), encoding="utf-8")
    elif file_format == "xlsx":
        book = openpyxl.Workbook()
        for row in [rows[0], *(row.values() for row in rows)]:
            book.active.append(list(row))
        book.save(file)
    else:
        with file.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])


def write_avro(file, types, rows, codec="deflate"):
    schema = {"type": "record", "name": "Row", "fields": [{"name": name, "type": kind} for name, kind in types.items()]}
    with file.open("wb") as stream:
        fastavro.writer(stream, schema, rows, codec=codec)
