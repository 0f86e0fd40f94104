"""What servers derive from the recorded results. Business times are held as in dq_result."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Index, Integer, String

from dq_task.store.server_tables.columns import table, time_column
from dq_task.store.tables import LONG_TEXT, NAME_LENGTH, TIME


def _key(name: str, primary: bool = False) -> Column[str]:
    return Column(name, String(32), nullable=False, primary_key=primary)


def _place() -> list[Column[str]]:
    names = (Column(name, String(NAME_LENGTH), nullable=False) for name in ("datasource", "table_name"))
    return [_key("areas_key"), *names]


# Whoever has updated its one row may change the other tables here.
summing_turns = table(
    "dq_summing_turn", Column("id", Integer, primary_key=True, autoincrement=False), time_column("taken_at")
)

area_sets = table("dq_area_set", _key("areas_key", primary=True), Column("areas", LONG_TEXT, nullable=False))

# A strand is the results of one check that no filter or grant tells apart, other than by time.
strands = table(
    "dq_strand",
    _key("strand_key", primary=True),
    _key("check_key"),
    *_place(),
    Column("folded_name", LONG_TEXT, nullable=False),
    Column("outcome", String(16), nullable=False),
    Column("is_seed", Boolean, nullable=False),
    Column("first_time", TIME, nullable=False),
    Column("last_time", TIME, nullable=False),
    Column("last_recency", BigInteger, nullable=False),
    Index("dq_strand_by_time", "last_time", "last_recency"),
    Index("dq_strand_by_check", "check_key"),
    Index("dq_strand_by_areas", "areas_key"),
)

# Each check's verdict at its latest business time.
standings = table(
    "dq_standing",
    _key("check_key", primary=True),
    _key("areas_key"),
    _key("run_id"),
    Column("check_number", Integer, nullable=False),
    Column("business_time", TIME, nullable=False),
    Column("recency", BigInteger, nullable=False),
    Column("is_failing", Boolean, nullable=False),
    Index("dq_standing_by_state", "is_failing", "recency"),
)

tallies = table(
    "dq_tally",
    _key("tally_key", primary=True),
    Column("day", Date, nullable=False),
    _key("table_key"),  # to group by, since a collation may ignore case
    *_place(),
    Column("dimension", String(32), nullable=False),
    *(Column(outcome, Integer, nullable=False) for outcome in ("passed", "failed", "no_baseline", "error")),
    Index("dq_tally_by_day", "day"),
    Index("dq_tally_by_areas", "areas_key", "day"),
)
