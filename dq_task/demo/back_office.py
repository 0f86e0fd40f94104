"""More of the shop, for the page: five weeks of payments, shipments and visits, each with a few bad days."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from pathlib import Path
from random import Random

DAYS = 36

_BUSYNESS = (1, 0.96, 0.98, 1.02, 1.12, 1.35, 1.28)
"""From Monday on."""

Rows = Iterator[tuple[object, ...]]


def add_tables(file: Path, today: date) -> None:
    """Those that the shop's database lacks."""
    tables = {
        "payments": ("id INTEGER, dt TEXT, method TEXT, amount REAL, paid_at TEXT", _payments),
        "shipments": ("tracking_no TEXT, dt TEXT, carrier TEXT, postcode TEXT, weight REAL", _shipments),
        "visits": ("dt TEXT, page TEXT, seconds INTEGER, seen_at TEXT", _visits),
    }
    with closing(sqlite3.connect(file, autocommit=False)) as database, database:
        for name in tables.keys() - {name for (name,) in database.execute("SELECT name FROM sqlite_schema")}:
            (columns, rows_of), random = tables[name], Random(name)
            database.execute(f"CREATE TABLE {name} ({columns})")
            for days_ago in range(DAYS, 0, -1):
                rows = list(rows_of(today - timedelta(days=days_ago), days_ago, random))
                database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _count(usual: int, day: date, random: Random) -> int:
    return round(usual * _BUSYNESS[day.weekday()] * random.uniform(0.96, 1.04))


def _moment(day: date, hours: float) -> str:
    return f"{datetime.combine(day, time()) + timedelta(hours=hours):%Y-%m-%d %H:%M:%S}"


def _payments(day: date, days_ago: int, random: Random) -> Rows:
    """A load ran twice, and later some refunds came in as payments."""
    for number in range(_count(180, day, random)):
        amount = random.randint(10, 1200) / 2 * (-1 if days_ago in (9, 10) and number % 40 == 0 else 1)
        method = random.choice(("alipay", "wechat", "card", "cash"))
        row = (DAYS - days_ago) * 1000 + number + 1, str(day), method, amount, _moment(day, random.uniform(0, 23.99))
        yield from [row] * (2 if days_ago in (18, 26) and number < 9 else 1)


def _shipments(day: date, days_ago: int, random: Random) -> Rows:
    """A new carrier cuts postcodes short, and still does."""
    for number in range(_count(150, day, random)):
        postcode = str(random.randint(100_000, 859_999))[: 5 if days_ago <= 4 and number % 25 == 0 else 6]
        carrier = None if days_ago in (13, 14, 22) and number % 30 == 0 else random.choice(("SF", "JD", "EMS"))
        yield f"T{day:%y%m%d}{number:04}", str(day), carrier, postcode, random.randint(1, 200) / 10


def _visits(day: date, days_ago: int, random: Random) -> Rows:
    """The tracker stops at noon on some days, and yesterday was one."""
    hours = 12 if days_ago in (1, 7) else 24
    for _ in range(_count(25 * hours, day, random)):
        page = random.choice(("home", "search", "item", "cart"))
        yield str(day), page, random.randint(1, 300), _moment(day, random.uniform(0, hours - 0.01))
