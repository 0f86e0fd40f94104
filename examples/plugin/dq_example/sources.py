import re
from pathlib import Path

from sqlalchemy import URL, Engine, StaticPool, create_engine

_LINE = re.compile(r'(\S+) \S+ \S+ \[[^]]*\] "(\S+) (\S+)[^"]*" (\d+) ')


def access_log(url: URL) -> Engine:
    """`accesslog:///var/log/nginx/access.log` as the table `requests`. A line of another shape is a row of NULLs."""
    # dq uses a connection from several threads, one at a time.
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    with Path("/", url.database or "").open(encoding="utf-8") as lines, engine.begin() as database:
        database.exec_driver_sql("CREATE TABLE requests (line INT, client TEXT, method TEXT, path TEXT, status INT)")
        for number, line in enumerate(lines, start=1):
            parts = found.groups() if (found := _LINE.match(line)) else (None,) * 4
            database.exec_driver_sql("INSERT INTO requests VALUES (?, ?, ?, ?, ?)", (number, *parts))
    return engine
