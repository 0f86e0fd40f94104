"""The `custom` connector: a class that comes with Griffin, or the Python function that stands in for a user's own."""

from collections.abc import Mapping
from copy import deepcopy
from importlib import import_module
from typing import Any

import pyarrow as pa
from pydantic import Field

from dq_task.errors import Place
from dq_task.griffin.classes import stand_in_for, without_secrets
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Part, read_part, within

_PACKAGE = "org.apache.griffin.measure.datasource.connector.batch"
BUNDLED = {
    f"{_PACKAGE}.MySqlDataConnector": "mysql",
    f"{_PACKAGE}.JDBCBasedDataConnector": "jdbc",
    f"{_PACKAGE}.FileBasedDataConnector": "file",
    f"{_PACKAGE}.ElasticSearchDataConnector": "elasticsearch",
}


class _Settings(Part):
    class_: str = Field(min_length=1)


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    name = read_part(_Settings, connector.config, within(place, "config")).class_
    if name in BUNDLED and name not in draft.config.entries.griffin.classes:
        return str(import_module(f"{__package__}.{BUNDLED[name]}").rows(draft, connector, place))
    read = stand_in_for(name, draft.config, within(place, "config", "class"))
    draft.before_fetching()
    try:
        return draft.stage("custom", _as_arrow(read(deepcopy(connector.config))))
    except Exception as error:
        # Arrow's own words would quote a value.
        cause = "its rows fit no one type for each column" if isinstance(error, pa.ArrowException) else str(error)
        cause = without_secrets(cause, connector.config)
        raise RunError(f"{draft.owner}: {name} failed: {type(error).__name__}: {cause}") from None


def _as_arrow(given: Any) -> pa.Table | pa.RecordBatchReader:
    if isinstance(given, pa.RecordBatchReader):
        return given
    if given is None:
        raise TypeError("it should return an Arrow table, a frame, or rows as dicts")
    if not isinstance(given, Mapping) and not hasattr(given, "__arrow_c_stream__"):
        listed = list(given)
        if not all(isinstance(row, Mapping) for row in listed):
            raise TypeError("each row should be a dict")
        names = dict.fromkeys(name for row in listed for name in row)
        given = {name: [row.get(name) for row in listed] for name in names}
    table = pa.table(given)
    # pandas adds its index.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    if not table.num_columns:
        raise ValueError("it gave no columns. For no rows, return an empty Arrow table that has them")
    return table.cast(pa.schema([(field.name, _plain(field.type)) for field in table.schema]), safe=False)


def _plain(type_: pa.DataType) -> pa.DataType:
    """One that both engines read from Parquet."""
    if pa.types.is_null(type_) or pa.types.is_string_view(type_):
        return pa.large_string()
    return pa.timestamp("us", type_.tz) if pa.types.is_timestamp(type_) else type_
