"""The metric documents of Griffin's measures. `dq griffin` writes them too."""

from sqlalchemy import BigInteger, Column, Index, Integer, String

from dq_task.store.server_tables.columns import table
from dq_task.store.tables import LONG_TEXT, NAME_LENGTH

# Names are matched by their digests, since a collation may ignore case.
metric_documents = table(
    "dq_metric",
    Column("name_key", String(32), primary_key=True),
    Column("tmst", BigInteger, primary_key=True, autoincrement=False),  # milliseconds, as in the document
    Column("measure_key", String(32), primary_key=True),
    Column("origin_key", String(32), nullable=False),
    Column("size", Integer, nullable=False),
    Column("document", LONG_TEXT, nullable=False),
    Index("dq_metric_by_origin", "origin_key", "tmst"),
)

# An origin is the documents of one name that no grant tells apart.
metric_origins = table(
    "dq_metric_origin",
    Column("origin_key", String(32), primary_key=True),
    Column("name_key", String(32), nullable=False),
    Column("name", String(NAME_LENGTH), nullable=False),
    Column("areas", LONG_TEXT, nullable=False),
    Column("caller", String(NAME_LENGTH), nullable=False),
    Column("written_at", BigInteger, nullable=False),
    Index("dq_metric_origin_by_name", "name_key"),
)
