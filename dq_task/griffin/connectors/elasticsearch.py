"""Whole indexes, read here by scroll, for either engine. Options are those of Elasticsearch's Spark source."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import batched
from typing import Any
from urllib.parse import parse_qsl, quote

import pyarrow as pa
from pydantic import Field
from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import bare
from dq_task.compiler.views import select, spark_sql
from dq_task.errors import Place
from dq_task.griffin.connectors.elasticsearch_fields import FieldOptions, Shape
from dq_task.griffin.connectors.elasticsearch_scroll import Cluster, ClusterOptions
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Part, read_part, within, wrong
from dq_task.griffin.users_sql import users_expression, users_query
from dq_task.rules.trees import all_of, verbatim

# They say how Spark spreads its work, and change no row.
_NEEDLESS = re.compile(r"es\.(nodes\.(wan\.only|discovery|\w+\.only|resolve.*)|pushdown|input\..*|index\.auto\.create)")
_BATCH_ROWS = 20_000


class _Config(Part):
    paths: list[str] = Field(min_length=1)
    options: dict[str, Any] = {}
    selections: list[str] = Field(default=[], alias="selectionExprs")
    filters: list[str] = Field(default=[], alias="filterExprs")


class _Options(ClusterOptions, FieldOptions):
    es_query: str | dict[str, Any] = ""


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    config = read_part(_Config, connector.config, place := within(place, "config"))
    conditions = [
        exp.Paren(this=verbatim(users_expression(draft, text, within(place, "filterExprs", number))))
        for number, text in enumerate(config.filters)
    ]
    _selection(draft, config, "documents", place)  # to find its mistakes before anything is read
    view = draft.define("selected", _selection(draft, config, _staged(draft, config, place), place))
    return draft.define("filtered", select(exp.Star(), source=view, where=all_of(*conditions))) if conditions else view


def _selection(draft: Draft, config: _Config, view: str, place: Place) -> str:
    place = within(place, "selectionExprs")
    try:
        items = [verbatim(bare(text)) for text in config.selections]
    except InvalidJobError as error:
        raise wrong(place, str(error)) from None
    return users_query(draft, spark_sql(select(*items or [exp.Star()], source=view)), place)


def _staged(draft: Draft, config: _Config, place: Place) -> str:
    given = {f"es.{key.removeprefix('es.')}": value for key, value in config.options.items()}
    options = read_part(_Options, given, within(place, "options"))
    cluster = Cluster(options, given, within(place, "options"))
    known = {field.alias for field in _Options.model_fields.values()} | cluster.header_options
    for key in given:
        if key not in known and not _NEEDLESS.fullmatch(key):
            draft.warnings.append(f"{draft.owner}: the option {key} is ignored")
    indexes, types = _indexes_and_types(config.paths, within(place, "paths"))
    query = _query(options.es_query, within(place, "options", "es.query"))
    draft.before_fetching()
    try:
        with closing(cluster):
            mappings, has_types = _mappings(cluster.read(f"/{indexes}/_mapping"), types)
            if has_types and types:
                query = {"bool": {"filter": [query, {"terms": {"_type": types}}]}}
            shape = Shape(mappings, options)
            with closing(cluster.hits(indexes, query)) as hits:
                return draft.stage("documents", pa.RecordBatchReader.from_batches(shape.schema, _batches(shape, hits)))
    except RunError as error:
        raise RunError(f"{draft.owner}: {error}") from None


def _batches(shape: Shape, hits: Iterator[dict[str, Any]]) -> Iterator[pa.RecordBatch]:
    for some in batched(map(shape.row, hits), _BATCH_ROWS, strict=False):
        yield pa.RecordBatch.from_pylist(list(some), shape.schema)


def _indexes_and_types(paths: list[str], place: Place) -> tuple[str, list[str]]:
    """A path is `index` or `index/type`. The indexes are given as a piece of a URL."""
    pairs = [name.strip().strip("/").partition("/") for path in paths for name in path.split(",")]
    if any(index in ("", ".", "..") for index, _, _ in pairs):
        raise wrong(place, "each must be the name of an index, or a pattern for some")
    types = [type_ for _, _, type_ in pairs]
    return ",".join(quote(index, safe="*") for index, _, _ in pairs), types if all(types) else []


def _query(written: str | dict[str, Any], place: Place) -> dict[str, Any]:
    if isinstance(written, str) and (text := written.strip()).startswith("?"):
        names = {"q": "query", "df": "default_field"}
        return {"query_string": {names.get(key, key): value for key, value in parse_qsl(text[1:])}}
    try:
        query = written if isinstance(written, dict) else json.loads(written.strip() or "{}")
    except ValueError:
        query = None
    if not isinstance(query, dict):
        raise wrong(place, "must be a query in JSON, or of the form ?q=city:Paris")
    return dict(query.get("query", query) or {"match_all": {}})


def _mappings(answer: dict[str, Any], types: list[str]) -> tuple[list[dict[str, Any]], bool]:
    """And whether they are filed by type, as they are up to Elasticsearch 6."""
    mappings, has_types = [], False
    for index in answer.values():
        mapping = index["mappings"]
        by_type = {name: each for name, each in mapping.items() if isinstance(each, dict) and "properties" in each}
        if "properties" in mapping:
            mappings.append(mapping)
        elif by_type := {name: each for name, each in by_type.items() if name not in ("_meta", "_default_")}:
            has_types = True
            mappings += [each for name, each in by_type.items() if not types or name in types]
    return mappings, has_types
