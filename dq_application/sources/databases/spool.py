"""Drains a query into an Arrow file, which DuckDB can scan any number of times in little memory."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from urllib.parse import quote, urlencode
from uuid import uuid4

from dq_application.algebra.expressions import Column
from dq_application.algebra.types import BIGINT, DOUBLE, TEXT
from dq_application.sources.databases import dead_links
from dq_application.sources.databases.connection import CONNECT_SECONDS, LOST_CONNECTION, query_failure
from dq_application.sources.databases.drivers import DriverConnection, MySqlConnection
from dq_application.sources.databases.logins import libpq_arguments, pymysql_arguments
from dq_application.sources.databases.source import Source

# Below this many values, starting a bulk reader takes longer than it saves.
_FEW_VALUES = 200_000
_ARROW_TYPES = {BIGINT: "int64", DOUBLE: "float64", TEXT: "string"}
_PYTHON_TYPES = {"int64": int, "float64": float, "string": str}
_FEW_CHARACTERS = 4_000_000

Schema = Sequence[tuple[str, str]]


def spool(source: Source, sql: str, columns: Sequence[Column], most_rows: int | None, path: Path) -> list[str]:
    """A short answer is returned instead, as a JSON list for each column: Arrow takes longer to import than to fill."""
    schema = [(column.name, _ARROW_TYPES[column.type]) for column in columns]
    is_small = most_rows is not None and most_rows * len(columns) < _FEW_VALUES
    # ConnectorX needs prepared statements, which the warehouses that speak MySQL's protocol lack.
    is_mysql = source.database.kind == "mysql" and not source.dialect.is_warehouse
    if source.database.kind == "postgresql" and not is_small:
        with source.room_for_reader():
            _unless_stuck(source, sql, lambda: _through_adbc(source, sql, schema, path))
    elif is_mysql and not is_small and (url := _connectorx_url(source)):
        with source.room_for_reader():
            _through_connectorx(source, url, sql, schema, path)
    else:
        return _through_driver(source, sql, schema, path)
    return []


def _through_driver(source: Source, sql: str, schema: Schema, path: Path) -> list[str]:
    with source.connection() as connection:
        assert isinstance(connection, DriverConnection)
        batches = iter(connection.batches(sql))
        head = list(islice(batches, 2))
        if len(head) < 2 and (lists := _as_json(head[0] if head else [], schema)):
            return lists
        import pyarrow as pa

        from dq_application.sources.databases.arrow_file import write_arrow_file

        names = [name for name, _ in schema]
        arrays = ([_array(values) for values in zip(*rows)] for rows in chain(head, batches) if rows)
        write_arrow_file(path, schema, (pa.record_batch(columns, names) for columns in arrays))
        return []


def _as_json(rows: Sequence[Sequence[object]], schema: Schema) -> list[str]:
    """Nothing if they are long, or if a driver gave a value in another type than its column's."""
    columns = list(zip(*rows)) or [()] * len(schema)
    if any(set(map(type, values)) - {type(None), _PYTHON_TYPES[kind]} for values, (_, kind) in zip(columns, schema)):
        return []
    lists = [json.dumps(values, ensure_ascii=False) for values in columns]
    return lists if sum(map(len, lists)) < _FEW_CHARACTERS else []


def _array(values: Sequence[object]) -> object:
    import pyarrow as pa

    try:
        return pa.array(values)
    except pa.ArrowException:  # numbers beside text, such as NaN: the cast to the wire type reads both
        return pa.array([None if value is None else str(value) for value in values])


def _unless_stuck(source: Source, sql: str, read: Callable[[], None]) -> None:
    """ADBC hides its socket, so a reader that ignores a cancel can only be left behind."""
    endings: SimpleQueue[BaseException | None] = SimpleQueue()
    silence = query_failure(source.database, sql, "the server does not answer", LOST_CONNECTION)

    def work() -> None:
        try:
            read()
        except BaseException as error:
            endings.put(error)
        else:
            endings.put(None)

    with source.stopping_with(lambda: dead_links.after_cancel(lambda: endings.put(silence))):
        Thread(target=work, daemon=True).start()
        if fault := endings.get():
            raise fault


def _through_adbc(source: Source, sql: str, schema: Schema, path: Path) -> None:
    import pyarrow as pa
    from adbc_driver_manager import AdbcConnection, AdbcStatement, Error
    from adbc_driver_postgresql import StatementOptions, connect
    from psycopg.conninfo import make_conninfo

    from dq_application.sources.databases.arrow_file import NO_ROOM, write_arrow_file

    login = make_conninfo(**libpq_arguments(source.database), connect_timeout=CONNECT_SECONDS)
    try:
        with connect(login) as database, AdbcConnection(database) as connection, AdbcStatement(connection) as statement:
            for setting in source.session:
                statement.set_sql_query(setting)
                statement.execute_update()
            statement.set_options(**{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(1 << 21)})
            statement.set_sql_query(sql)
            with source.stopping_with(statement.cancel):
                stream, _ = statement.execute_query()
                write_arrow_file(path, schema, pa.RecordBatchReader._import_from_c(stream.address))
    except (Error, OSError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        message = str(error).partition("ERROR: ")[2] or str(error)
        raise query_failure(source.database, sql, message, getattr(error, "sqlstate", None) or "") from None


def _through_connectorx(source: Source, url: str, sql: str, schema: Schema, path: Path) -> None:
    """In a process of its own, since it holds the GIL while it waits, and cannot be interrupted."""
    mark = f"/* dq {uuid4().hex} */"
    request: dict[str, object] = {
        "url": url,
        "session": source.session,
        "sql": f"{mark} {sql}",
        "schema": schema,
        "path": str(path),
    }
    request["parent"] = os.getpid()
    script = Path(__file__).with_name("arrow_file.py")
    # Run by name, the script would find this folder's modules before the standard library's.
    command = [
        sys.executable,
        *["-I"] * sys.flags.isolated,  # PYTHONHOME may be meant for another Python
        "-c",
        f"import runpy, sys; sys.path[:] = {sys.path!r}; sys.modules['numpy'] = None;"  # Arrow starts sooner without it
        f"runpy.run_path({str(script)!r}, run_name='__main__')",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:

        def stop() -> None:
            reader.kill()
            _kill_query(source, mark)

        with source.stopping_with(stop):
            assert reader.stdin
            with suppress(BrokenPipeError), reader.stdin as requests:
                requests.write(json.dumps(request).encode())
            reader.stdin = None
            from dq_application.sources.databases.arrow_file import NO_ROOM  # and Arrow, while there is time

            complaint, _ = reader.communicate()
            if reader.returncode in NO_ROOM:
                raise OSError(reader.returncode, os.strerror(reader.returncode))
            if reader.returncode:
                message, code = json.loads(complaint or '["the bulk reader ended without an answer", "08"]')
                raise query_failure(source.database, sql, message, code)


def _kill_query(source: Source, mark: str) -> None:
    connection = MySqlConnection(source.database, read_only=True)
    connection.kill_marked(mark)
    connection.close()


def _connectorx_url(source: Source) -> str:
    """One that is as safe as PyMySQL's connection. Nothing if that needs a client certificate."""
    database, arguments = source.database, pymysql_arguments(source.database)
    if "ssl_cert" in arguments:
        return ""
    options = {"socket": arguments["unix_socket"]} if "unix_socket" in arguments else {"prefer_socket": "false"}
    if sys.platform == "linux":
        options["tcp_keepalive_time_ms"] = str(dead_links.IDLE_SECONDS * 1000)
        options["tcp_keepalive_probe_interval_secs"] = str(dead_links.SECONDS_BETWEEN_PROBES)
        options["tcp_keepalive_probe_count"] = str(dead_links.PROBES)
    options["ssl-mode"] = "required" if source.is_encrypted else "disabled"
    if arguments.get("ssl_verify_cert"):
        options["ssl-mode"] = "verify_identity" if arguments["ssl_verify_identity"] else "verify_ca"
        options |= {"ssl-ca": arguments["ssl_ca"]} if "ssl_ca" in arguments else {}
    login = f"{quote(database.user, safe='')}:{quote(arguments['password'], safe='')}"
    return f"mysql://{login}@{database.address}/{quote(database.name, safe='')}?{urlencode(options)}"
