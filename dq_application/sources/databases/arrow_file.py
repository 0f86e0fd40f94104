"""Arrow files of wire values. As a script, fills one from MySQL through ConnectorX, as its standard input asks."""

from __future__ import annotations

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ArrowFile:
    """Opens anew for each scan."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.ipc.open_stream(pa.OSFile(self._path)).__arrow_c_stream__(requested_schema)


def write_arrow_file(path: Path, columns: Sequence[tuple[str, str]], batches: Iterable[Any]) -> None:
    """`columns` are names with Arrow types. Drivers choose narrower or wider ones."""
    schema = pa.schema(columns)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for batch in batches:
            arrays = [
                array if array.type == wanted else array.cast(wanted)
                for array, wanted in zip(batch.columns, schema.types)
            ]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _while_wanted(batches: Iterable[Any], parent: int) -> Iterator[Any]:
    """Else the reader of a run that was killed would go on to fill the disk."""
    for batch in batches:
        if os.getppid() != parent:
            os._exit(1)
        yield batch


def _main() -> None:
    import connectorx

    request = json.load(sys.stdin)
    try:
        batches = connectorx.read_sql(
            request["url"], request["sql"], return_type="arrow_stream", pre_execution_query=request["session"]
        )
        columns = [tuple(column) for column in request["schema"]]
        write_arrow_file(Path(request["path"]), columns, _while_wanted(batches, request["parent"]))
    except BaseException as error:  # a panic is no Exception
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            os._exit(error.errno)
        from_server = re.search(r"ERROR ([0-9]+) \(\w+\): (.*?)(?: \}\)*)?$", str(error))
        print(json.dumps([from_server[2], from_server[1]] if from_server else [str(error), "08"]), flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    _main()
