"""What a caller asks to have run."""

from dataclasses import dataclass, field
from typing import Literal

from dq_task.server.values import Form


class RunOptions(Form):
    """Those of `dq run`."""

    p: list[str] = []
    check: list[str] = []
    tag: list[str] = []
    skip_check: list[str] = []
    skip_tag: list[str] = []
    time: str | None = None
    biz_date: str | None = None
    engine: Literal["auto", "embedded", "spark"] = "auto"
    error_rows: int | None = None
    observe: bool = False
    workflow_id: str | None = None
    workflow_instance_id: str | None = None
    task_instance_id: str | None = None


@dataclass(frozen=True)
class Order:
    """It has one of `document`, `file` and `saved_id`."""

    document: bytes = b""
    name: str = ""
    """What a document is called if it does not name itself, as a file's name would."""
    file: str = ""
    """Under the folder of dq.yaml."""
    saved_id: int | None = None
    options: RunOptions = field(default_factory=RunOptions)
    idempotency_key: str = ""
    origin: str = ""
    """What started it, if no caller did: `schedule:3`, `workflow:17`."""
