"""What is timed. A row is dq's way and a peer's way to do the same work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.contestants.cuallee import Cuallee
from benchmarks.contestants.dq import Dq
from benchmarks.contestants.dq_on_spark import DqOnSpark
from benchmarks.contestants.dq_server import DqServer, ManyByCommand, ManyOnServer
from benchmarks.contestants.dq_shim import DqShim
from benchmarks.contestants.griffin_accuracy import DqGriffin, GriffinSql
from benchmarks.contestants.griffin_stream import BareLoop, DqStream
from benchmarks.contestants.hive import DqOnHive, StatementPerCheck
from benchmarks.contestants.literal_spark import LiteralSpark
from benchmarks.contestants.reladiff import Reladiff
from benchmarks.contestants.soda import Soda
from benchmarks.contestants.spark_suite import SparkSuite
from benchmarks.server_pages import ServerPages
from benchmarks.tables import Orders, WideOrders
from benchmarks.timing import Contestant
from benchmarks.workbench import Workbench
from tests.support.forms import NULL, REGEX, UNIQUENESS, accuracy, form


@dataclass(frozen=True)
class Row:
    work: str
    ours: Callable[[Workbench], Contestant]
    peer: Callable[[Workbench], Contestant]
    target: float
    """How many times faster dq should be. Below 1, it may take so much longer than our own run beside it."""
    same_work: bool = True
    most_megabytes: int | None = None
    is_timed_once: bool = False
    """Its target is no time, or it is itself many runs."""


def form_row(work, task, *tables, target):
    return Row(work, partial(Dq, task=task, tables=tables), partial(LiteralSpark, task=task, tables=tables), target)


def shim_row(name):
    """The shim may take a quarter longer than `dq run`."""
    form_check = ROWS[name].ours
    return Row(f"{name} through the shim", partial(DqShim, **form_check.keywords), form_check, target=1 / 1.25)


def spark_row(together, target):
    ours, peer = partial(DqOnSpark, table=LAKE), partial(SparkSuite, table=LAKE, together=together)
    return Row("Suite on Spark, Parquet, 20 million rows", ours, peer, target)


def suite_row(work, table, peer, target):
    ours = partial(Dq, task=table.suite(), tables=[table], options=("--error-rows", "0"))
    return Row(work, ours, partial(peer, table=table), target)


def error_rows_row(name):
    without = partial(ROWS[name].ours, name=f"our {name}")
    return Row(f"{name} with every error row", partial(ROWS[name].ours, options=()), without, target=1 / 2)


def diff_row(work, copy, *peer_options, target):
    check = {"rule": "diff", "key": "id", "target": {"datasource": "dw", "table": "orders"}}
    ours = partial(Dq, task={"datasource": "shop", "table": "orders", "checks": [check]}, tables=[LARGE, copy])
    return Row(work, ours, partial(Reladiff, tables=[LARGE, copy], options=peer_options), target)


def growth_row(name):
    ours = ROWS[name].ours
    grown = partial(ours, tables=[replace(table, rows=table.rows * 10) for table in ours.keywords["tables"]])
    return Row(f"{name} at ten times the rows", grown, partial(ours, name=f"our {name}"), 1 / 12, same_work=False)


def memory_row(name, megabytes):
    free = ROWS[name].ours
    limited = partial(free, settings={"limits": {"memory": f"{megabytes}MB"}})
    return Row(
        f"{name} in {megabytes:,} MB",
        limited,
        partial(free, name=f"our {name}"),
        0,
        most_megabytes=megabytes,
        is_timed_once=True,
    )


def pages_row(work, is_admin):
    large, small = (partial(ServerPages, results=size, is_admin=is_admin) for size in (1_000_000, 10_000))
    return Row(work, large, small, target=1 / 2, same_work=False)


SMALL = Orders("mysql", 10_000)
LARGE = Orders("mysql", 2_000_000)
COPY = Orders("postgresql", 2_000_000)
LAKE = Orders("parquet", 20_000_000)
INCOMPLETE_COPY = Orders("postgresql", 2_000_000, where="id % 1000 <> 0")

# With differences in every segment, checksums only cost reladiff time.
DOWNLOAD_AT_ONCE = "--bisection-threshold=1000000000"

EMPTY_CHANNEL = form(NULL, "orders", src_field="channel_id")
MALFORMED_EMAIL = form(REGEX, "orders", src_field="email", regexp_pattern="^[a-z0-9]+@[a-z]+[.]com$")
REPEATED_EMAIL = form(UNIQUENESS, "orders", src_field="email")
NOT_COPIED = accuracy("orders", "orders", ["id", "amount"], target_connector_type=1)

ROWS = {
    "F1": form_row("Null form, MariaDB, 10,000 rows", EMPTY_CHANNEL, SMALL, target=12),
    "F2": form_row("Null form, MariaDB, 2 million rows", EMPTY_CHANNEL, LARGE, target=8),
    "F3": form_row("Regex form, MariaDB, 2 million rows", MALFORMED_EMAIL, LARGE, target=9),
    "F4": form_row("Uniqueness form, MariaDB, 2 million rows", REPEATED_EMAIL, LARGE, target=10),
    "F5": form_row("Accuracy form, MariaDB against PostgreSQL", NOT_COPIED, LARGE, INCOMPLETE_COPY, target=8),
}
ROWS |= {f"F6.{number}": shim_row(f"F{number}") for number in range(1, 6)}
ROWS |= {
    "S1": suite_row("Suite, MariaDB, 2 million rows", LARGE, Soda, target=6),
    "S2": suite_row("Suite, PostgreSQL, 2 million rows", COPY, Soda, target=2),
    "S3": suite_row("Suite, Parquet, 20 million rows", LAKE, Cuallee, target=2),
    "S4": suite_row("Suite, MariaDB, 10,000 rows", SMALL, Soda, target=1),
    "S5.1": suite_row("100 checks on 50 columns, MariaDB, 1 million rows", WideOrders("mysql", 10**6), Soda, target=2),
    "S5.2": suite_row("The same on PostgreSQL", WideOrders("postgresql", 10**6), Soda, target=2),
}
ROWS |= {f"S6.{number}": error_rows_row(f"S{number}") for number in range(1, 4)}
ROWS |= {
    "D1": diff_row("`diff`, MariaDB against PostgreSQL, 2 million equal rows", COPY, target=2),
    "D2": diff_row("The same with 0.1% missing", INCOMPLETE_COPY, DOWNLOAD_AT_ONCE, target=10),
}
GROWN = {"F2": 400, "F3": 400, "F4": 2000, "F5": 2000, "S1": 2000}
ROWS |= {f"G1.{number}": growth_row(name) for number, name in enumerate(GROWN, 1)}
ROWS |= {f"G2.{number}": memory_row(f"G1.{number}", limit) for number, limit in enumerate(GROWN.values(), 1)}
ROWS |= {
    "K1": spark_row(together=False, target=3),
    "K2": spark_row(together=True, target=1.5),
    "K3": Row("Suite through HiveServer2, one partition of 2 million rows", DqOnHive, StatementPerCheck, target=2),
}
GRIFFIN_TABLES = [Orders("parquet", 2_000_000), replace(INCOMPLETE_COPY, kind="parquet")]
ROWS["R1"] = Row(
    "Griffin accuracy, two Parquet tables of 2 million rows",
    partial(DqGriffin, tables=GRIFFIN_TABLES),
    partial(GriffinSql, tables=GRIFFIN_TABLES),
    target=8,
)
ROWS["R2"] = Row("Griffin streaming accuracy, 1 million JSON messages a side", DqStream, BareLoop, target=1 / 2)
ROWS |= {
    "W1": replace(
        ROWS["S4"], work="S4 by `POST /api/run`", ours=partial(DqServer, **ROWS["S4"].ours.keywords), target=10
    ),
    "W2": Row(
        "1,000 runs of F1 from 20 clients",
        partial(ManyOnServer, **ROWS["F1"].ours.keywords),
        partial(ManyByCommand, **ROWS["F1"].ours.keywords, name="`dq run`, two at a time"),
        target=8,
        is_timed_once=True,
    ),
    "W3.1": pages_row("Overview, lists and history for an admin, 1 million stored results", is_admin=True),
    "W3.2": pages_row("The same for a user with one grant", is_admin=False),
}
