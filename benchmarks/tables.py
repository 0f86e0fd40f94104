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


# Ten columns of each: its type, its values by the row's hash `h`, and its two checks.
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
    """50 columns with no index, and 100 checks, of which 10 are `unique`."""

    kind: str
    rows: int

    _columns = tuple((f"{name}_{number}", *family) for name, family in _FAMILIES.items() for number in range(10))
    columns = ", ".join(f"{name} {type_}" for name, type_, *_ in _columns)

    def query(self, scale):
        values = (
            f"{value.replace('h %', f'hash(i, {seed}) %')} AS {name}"
            for seed, (name, _, value, _) in enumerate(self._columns)
        )
        return f"SELECT {', '.join(values)} FROM range({round(self.rows * scale)}) t(i)"

    def suite(self):
        checks = [{**check, "column": name} for name, _, _, checks in self._columns for check in checks]
        return {"datasource": "shop", "table": "orders", "checks": checks}
