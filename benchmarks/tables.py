"""The tables that rows run on, as DuckDB queries, and the suites for them."""

from dataclasses import dataclass
from pathlib import Path

import yaml

SUITE = Path(__file__).with_name("orders-suite.yaml")


@dataclass(frozen=True)
class Orders:
    """The table of orders.sql, in `mysql`, `postgresql` or `parquet`."""

    kind: str
    rows: int
    where: str = "true"

    columns = """id BIGINT PRIMARY KEY, user_id BIGINT, channel_id VARCHAR(16), email VARCHAR(64),
        status VARCHAR(16), amount DECIMAL(10,2), created_at DATETIME, dt VARCHAR(8), note VARCHAR(64)"""

    def query(self, scale):
        rows = Path(__file__).with_name("orders.sql").read_text().replace("$rows", str(round(self.rows * scale)))
        return f"SELECT * FROM ({rows}) WHERE {self.where}"

    def suite(self):
        return yaml.safe_load(SUITE.read_text())


# For each kind of column: its type, its values by the row's hash `h`, and its two checks.
_FAMILIES = {
    "code": (
        "VARCHAR(16)",
        "'c' || CASE WHEN h % 1000 = 0 THEN h % 50 ELSE i + 50 END",
        [{"rule": "unique"}, {"rule": "not_null"}],
    ),
    "mail": (
        "VARCHAR(40)",
        "CASE h % 200 WHEN 0 THEN '' WHEN 1 THEN NULL ELSE 'u' || h % 100000 || '@mail.com' END",
        [{"rule": "not_empty"}, {"rule": "length", "min": 11, "max": 14}],
    ),
    "state": (
        "VARCHAR(8)",
        "CASE WHEN h % 97 = 0 THEN 'Lost' ELSE ['new', 'paid', 'done'][(1 + h % 3)::INT] END",
        [{"rule": "one_of", "values": ["new", "paid", "done"]}, {"rule": "matches", "pattern": "^[np][a-z]+$"}],
    ),
    "price": (
        "DECIMAL(10,2)",
        "(h % 100000 / 100)::DECIMAL(10,2)",
        [{"rule": "between", "min": 0, "max": 990}, {"rule": "avg", "fail_when": "actual <= 1"}],
    ),
    "count": (
        "INT",
        "CASE WHEN h % 300 > 0 THEN (h % 5000)::INT END",
        [{"rule": "not_null"}, {"rule": "max", "fail_when": "actual >= 5000"}],
    ),
}


@dataclass(frozen=True)
class WideOrders:
    """By default 50 columns with no index, and 100 checks, of which 10 are `unique`."""

    kind: str
    rows: int
    sets: int = 10
    """Each is five columns and ten checks."""

    @property
    def _columns(self):
        return [(f"{name}_{number}", *family) for name, family in _FAMILIES.items() for number in range(self.sets)]

    @property
    def columns(self):
        return ", ".join(f"{name} {type_}" for name, type_, *_ in self._columns)

    def query(self, scale):
        values = (
            f"{value.replace('h %', f'hash(i, {seed}) %')} AS {name}"
            for seed, (name, _, value, _) in enumerate(self._columns)
        )
        return f"SELECT {', '.join(values)} FROM range({round(self.rows * scale)}) t(i)"

    def suite(self):
        checks = [{**check, "column": name} for name, _, _, checks in self._columns for check in checks]
        return {"datasource": "shop", "table": "orders", "checks": checks}


@dataclass(frozen=True)
class Messages:
    """No index, text and sparse keys, a skewed column, long text, and phone numbers of which 90% are bad."""

    kind: str
    rows: int
    where: str = "true"

    columns = """token VARCHAR(32), serial BIGINT, tenant VARCHAR(16), body TEXT, phone VARCHAR(16),
        quantity VARCHAR(12), stamp VARCHAR(19), price DECIMAL(12,2), score DOUBLE PRECISION,
        sent_at DATETIME, seen_at DATETIME, day DATE"""

    def query(self, scale):
        rows = round(self.rows * scale)
        return f"""SELECT * FROM (SELECT
            md5((i - (i % 9973 = 1)::INT)::VARCHAR) AS token,
            (hash(i, 1) >> 1)::BIGINT AS serial,
            CASE WHEN hash(i, 2) % 10 < 8 THEN '主站' ELSE 't' || hash(i, 3) % 4999 END AS tenant,
            '正文 ' || repeat(token, (1 + hash(i, 4) % 8 + (i % 100 = 0)::INT * 100)::INT) AS body,
            CASE WHEN i % 10 = 0 THEN '1' ELSE '+86 ' END || (3000000000 + hash(i, 5) % 999999999) AS phone,
            CASE WHEN i % 500 = 0 THEN 'many' ELSE (hash(i, 6) % 9000)::VARCHAR END AS quantity,
            strftime(TIMESTAMP '2024-03-01' + to_seconds(i * 2592000 // {rows}), '%Y-%m-%d %H:%M:%S') AS stamp,
            (hash(i, 7) % 900100 / 100)::DECIMAL(12, 2) AS price,
            CASE WHEN i % 50 > 0 THEN hash(i, 8) % 100000 / 8 END AS score,
            stamp::TIMESTAMP AS sent_at,
            sent_at + to_seconds((hash(i, 9) % 910)::INT) AS seen_at,
            sent_at::DATE AS day
        FROM range({rows}) t(i)) WHERE {self.where}"""
