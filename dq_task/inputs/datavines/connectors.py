"""Makes a datasource of a job's connector. No complaint repeats a value, which may be a password."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.kinds import KIND_OF_SCHEME
from dq_application.sql.parsing import SPARK
from dq_task.check import Table
from dq_task.configuration.own_datasource import OwnDatasource
from dq_task.inputs.datavines.declared import Declared, holding_file, on_same_server
from dq_task.inputs.datavines.properties import read_properties
from dq_task.inputs.datavines.sections import Section
from dq_task.rules.fields import plain_text
from dq_task.rules.user_sql import split_name

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

SECOND = " #2"

_KINDS = ("mysql", "postgresql", "oracle", "sqlserver", "clickhouse", "doris", "starrocks", "hive", "presto", "trino")
_HOST = re.compile(r"[\w.-]+|\[[0-9A-Fa-f:.]+\]")
_OUT_OF_REACH = (
    "a job that is sent to the server reads only what a datasource in dq.yaml leads to, and none leads here. "
    "Add one, or save the job beside dq.yaml and name it with ?file="
)


@dataclass(frozen=True)
class Connector:
    name: str
    """The datasource's: its address, with a number if the other connector has that address too."""
    datasource: OwnDatasource
    database: str = ""
    schema: str = ""
    catalog: str = ""
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def address(self) -> str:
        return self.name.removesuffix(SECOND)

    @property
    def grammar(self) -> str:
        place = self.datasource.place
        return place.kind if isinstance(place, Database) else SPARK

    def table(self, name: str, database: str, schema: str, condition: str) -> Table:
        """`database` and `schema` are the metric's, and win over the connector's."""
        schema = schema or self.schema
        if self.grammar == "oracle":  # where Datavines' databases are schemas
            schema, database = schema or database or self.database, ""
        if self.grammar in ("oracle", "postgresql", "sqlserver") and schema and len(split_name(name)) == 1:
            name = f"{schema}.{name}"
        database = "" if database == self.database else "/".join(filter(None, [database and self.catalog, database]))
        return Table(self.name, name, database, condition, own_sql=self.grammar != SPARK)


def read_connector(section: Section, config: Config, is_sent: bool) -> Connector:
    """A job that `is_sent` to the server reaches no further than a suite could. Raises InputError."""
    kind, parameters = _text(section, "type", required=True).lower(), section.section("parameters")
    if kind == "file":
        connector = _of_file(parameters, config, is_sent)
    elif KIND_OF_SCHEME.get(kind) in _KINDS:
        connector = _of_database(KIND_OF_SCHEME[kind], parameters, config, is_sent)
    else:
        raise _refusal(section, "type", f"the connector {kind} is not supported. These are: {', '.join(_KINDS)}, file")
    return replace(connector, unused=(*section.unread, *parameters.unread, *connector.unused))


def _of_database(kind: str, given: Section, config: Config, is_sent: bool) -> Connector:
    host, port, name = _text(given, "host", required=True), _text(given, "port"), _text(given, "database")
    if not _HOST.fullmatch(host):
        raise _refusal(given, "host", "must be one host's name or address")
    if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 2**16):
        raise _refusal(given, "port", "must be a number from 1 to 65535")
    try:
        properties = read_properties(_text(given, "properties"))
    except ValueError as error:
        raise _refusal(given, "properties", str(error)) from None
    catalog = _text(given, "catalog") if kind in ("trino", "presto") else ""
    service = _text(given, "sid") if kind == "oracle" else ""  # Datavines connects to it as to a service
    path = quote(service or "/".join(filter(None, [catalog, name])))
    url = f"{kind}://{host}{port and ':'}{port}/{path}?{urlencode(properties.passed_on)}"
    database = Database.from_url(url, _text(given, "user"), _text(given, "password", trimmed=False))

    declared, notes = on_same_server(database, config), []
    if is_sent and not declared.name:
        raise _refusal(given, "host", _OUT_OF_REACH)
    address = str(database)
    if declared.name and (is_sent or not database.user):
        ours = config.datasource(declared.name)
        assert isinstance(ours, Database)
        database = replace(ours, name=database.name or ours.name) if kind != "oracle" else ours
        notes.append(f"{address} is read with the login and settings of the datasource {declared.name} in dq.yaml.")
    schema = "" if kind == "oracle" and not service else name
    own = OwnDatasource(database, declared.entry)
    return Connector(address, own, schema, _text(given, "schema"), catalog, tuple(properties.unused), tuple(notes))


def _of_file(given: Section, config: Config, is_sent: bool) -> Connector:
    written = _text(given, "path", required=True)
    if "://" in written or "\0" in written:
        raise _refusal(given, "path", "must be a file on this machine")
    file = Path(os.path.realpath(written))
    declared = holding_file(file, config)
    if is_sent and not declared.name:
        raise _refusal(given, "path", _OUT_OF_REACH)
    root = Path(os.path.realpath(str(config.address(declared.name)))) if declared.name else file.parent
    table = _text(given, "table_name") or file.stem
    own = OwnDatasource(root, declared.entry, table, file.name if root == file else str(file.relative_to(root)))
    if schema := _text(given, "schema"):
        own = _with_columns(own, [name.strip().strip('"`') for name in schema.split(",")], given, declared, config)
    return Connector(str(file), own)


def _with_columns(
    own: OwnDatasource, names: list[str], given: Section, declared: Declared, config: Config
) -> OwnDatasource:
    """`schema` names the columns by position, whatever the header calls them."""
    from dq_application.sources.files.csv_layout import csv_layout
    from dq_application.sources.files.stores import LocalStore
    from dq_application.sources.files.tables import FileTable
    from dq_task.compiler.files import file_reader

    assert isinstance(own.place, Path)
    try:
        reader = file_reader(own.place, own.file, **(config.csv_options(declared.name) if declared.name else {}))
        if reader.format not in ("csv", ""):
            raise _refusal(given, "schema", "is only for a CSV file")
        header = csv_layout(FileTable.at(LocalStore(own.place), reader.path), dict(reader.options)).columns
    except ApplicationError, ValueError:
        return own  # the engine will say why it cannot be read
    if len(header) != len(names):
        raise _refusal(given, "schema", f"names {len(names)} columns, and the file has {len(header)}")
    if [*map(str.lower, header)] == [*map(str.lower, names)]:
        return own
    secret = set(map(str.lower, own.entry.sensitive))
    renamed = [name for name, was in zip(names, header, strict=True) if was.lower() in secret]
    return replace(own, columns=tuple(names), entry=own.entry.model_copy(update={"sensitive": [*secret, *renamed]}))


def _text(section: Section, key: str, required: bool = False, trimmed: bool = True) -> str:
    value = section.get(key)
    if isinstance(value, dict | list) or (required and value is None):
        raise _refusal(section, key, "is missing" if value is None else "must be text")
    text = "" if value is None else plain_text(value)
    return text.strip() if trimmed else text


def _refusal(section: Section, key: str, complaint: str) -> Exception:
    section.refuse(key, complaint)
    return section.problems.error()
