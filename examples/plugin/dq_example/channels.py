import json
from pathlib import Path

from dq_task.plugins import Alert, UndeliveredError


def log_file(alert: Alert, path: str, team: str = "data") -> None:
    """Appends each alert as a line of JSON, for a log collector to pick up."""
    record = {"team": team, "status": alert.status, "title": alert.title, "text": alert.text}
    try:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
    except OSError as error:
        raise UndeliveredError(f"the file cannot be written: {error.strerror}") from None
