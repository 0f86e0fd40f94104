"""Messages that cannot be rows are kept, one JSON line each, in a file for each micro-batch."""

import json
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from dq_task.griffin.streaming.kafka import Piece
from dq_task.griffin.streaming.state import StateFolder, sync

MOST_BYTES = 100 << 20


def keep_bad(folder: StateFolder, tmst: int, source: str, piece: Piece, faults: Mapping[int, str]) -> Path:
    """`faults` says what is wrong with the message at each position."""
    with (file := folder.bad / f"{tmst}.jsonl").open("a", encoding="utf-8") as lines:
        for position, fault in sorted(faults.items()):
            message = piece.messages[position]
            place = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
            line = {"source": source, **place, "fault": fault, **_content(message.value())}
            lines.write(json.dumps(line, ensure_ascii=False) + "\n")
    sync(file)
    return file


def sweep_bad(folder: StateFolder, latest: int) -> None:
    """Those after `latest` were never committed, and will be read again. Past the limit, the oldest go."""
    size = 0
    for file in sorted(folder.bad.glob("[0-9]*[0-9].jsonl"), reverse=True):
        if size > MOST_BYTES or (file.stem.isdecimal() and int(file.stem) > latest):
            file.unlink()
        else:
            size += file.stat().st_size


def _content(value: bytes | None) -> dict[str, str | None]:
    try:
        return {"value": None if value is None else value.decode()}
    except UnicodeError:
        return {"base64": b64encode(value or b"").decode()}
