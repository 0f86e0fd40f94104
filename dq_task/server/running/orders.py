"""What a caller asks to have run."""

import base64
import json
import zlib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from dq_task.errors import InputError
from dq_task.inputs.parameters import split_parameters
from dq_task.server.running.griffin_calls import GriffinCall
from dq_task.server.running.remote_calls import RemoteCall
from dq_task.server.values import Form
from dq_task.server.vault import Vault

MOST_PACKED_BYTES = 4_000_000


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

    def for_runner(self) -> dict[str, Any]:
        arguments = self.model_dump(include=RunOptions.model_fields.keys() - {"p"})
        for key in ("check", "tag", "skip_check", "skip_tag"):
            arguments[f"{key}s"] = arguments.pop(key)
        return arguments | {"parameters": split_parameters(self.p)}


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
    call: RemoteCall | None = None
    """In place of the three, from `dq run --server`."""
    griffin: GriffinCall | None = None
    """In place of the three, from one of Griffin's jobs."""

    def __post_init__(self) -> None:
        if sum((bool(self.document), bool(self.file), self.saved_id is not None)) > 1:
            raise InputError("give only one of `file`, `saved_id` and a body")
        path = Path(self.file)
        is_outside = path.is_absolute() or ".." in path.parts
        if self.file and (is_outside or path.suffix.lower() not in (".yaml", ".yml", ".json")):
            raise InputError("file: should be a .yaml or .json file under the folder of dq.yaml")

    def with_time_fixed(self) -> Order:
        """So that neither a wait nor a retry moves it to another day."""
        if self.options.time is not None or self.options.biz_date is not None:
            return self
        return replace(self, options=self.options.model_copy(update={"time": datetime.now(UTC).isoformat()}))

    def spelled(self) -> str:
        options = self.options.model_dump(include=set(RunOptions.model_fields), exclude_defaults=True)
        call, document = self.call and self.call.model_dump(mode="json"), self.document.decode(errors="surrogateescape")
        values = vars(self) | {"document": document, "options": options, "call": call}
        if values.pop("griffin") and self.griffin:  # without the key, other orders keep their digests
            values["griffin"] = self.griffin.model_dump(mode="json")
        return json.dumps(values)

    def sealed(self, vault: Vault) -> str:
        packed = zlib.compress(self.spelled().encode())
        if len(packed) > MOST_PACKED_BYTES:  # MariaDB takes 16 MB in a statement
            raise InputError(f"even when compressed, the file is larger than the limit of {MOST_PACKED_BYTES:,} bytes")
        return vault.seal(base64.b64encode(packed).decode())

    @classmethod
    def unsealed(cls, sealed: str, vault: Vault) -> Order:
        values = json.loads(zlib.decompress(base64.b64decode(vault.unseal(sealed))))
        document, options = values.pop("document").encode(errors="surrogateescape"), values.pop("options")
        values["call"] = values["call"] and RemoteCall(**values["call"])
        values["griffin"] = values.get("griffin") and GriffinCall(**values["griffin"])
        return cls(document, options=RunOptions(**options), **values)
