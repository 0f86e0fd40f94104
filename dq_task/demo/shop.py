"""The shop's data. All is well until its last day, when orders are few and some have lost their channel."""

import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from random import Random

DAYS = 22

_CUSTOMERS = 300
_APPLICATION_ID = int.from_bytes(b"dqdm", "big")
_CITIES = ("北京", "上海", "深圳", "杭州", "成都")
_CHANNELS = ("web", "app", "store", "wechat")
_STATUSES = ("new", "paid", "shipped", "done")
_ORDERS = """
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, dt TEXT, customer_id INTEGER, channel_id TEXT, status TEXT, amount REAL, city TEXT
)"""


def write_customers(file: Path) -> None:
    random = Random(1)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["id", "email", "city"])
        writer.writerows([id, f"customer{id}@example.com", random.choice(_CITIES)] for id in range(1, _CUSTOMERS + 1))


def write_orders(file: Path, today: date) -> None:
    """Orders up to the day before `today`, which the file remembers."""
    unfinished = file.with_suffix(".unfinished")
    unfinished.unlink(missing_ok=True)
    with closing(sqlite3.connect(unfinished)) as database, database:
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {today.toordinal()}")
        database.execute(_ORDERS)
        database.executemany("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?, ?)", _orders(today))
    unfinished.replace(file)


def day_made(file: Path) -> date | None:
    """The `today` with which the file was written, or None if it is not the demo's."""
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            application, day = database.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.Error:
        return None
    return date.fromordinal(day) if application == _APPLICATION_ID else None


def _orders(today: date) -> Iterator[tuple[object, ...]]:
    random = Random(2)
    for days_ago in range(DAYS, 0, -1):
        day, is_bad_day = today - timedelta(days=days_ago), days_ago == 1
        count = 131 if is_bad_day else random.randint(188, 212)
        lost = random.sample(range(count), 12) if is_bad_day else []
        for number in range(count):
            channel = random.choice([None, ""] if number in lost else _CHANNELS)
            customer, amount = random.randint(1, _CUSTOMERS), random.randint(500, 60_000) / 100
            yield day.isoformat(), customer, channel, random.choice(_STATUSES), amount, random.choice(_CITIES)
