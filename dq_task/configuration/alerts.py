"""The parts of dq.yaml that say where alerts go."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dq_application.entry_points import CHANNELS, installed
from dq_application.errors import nearest
from dq_task.configuration.entry import Entry
from dq_task.inputs.documents import parse_json

DEFAULT_GROUP = "default"
TEMPLATE_FIELDS = ("title", "text", "status", "owners", "mobiles")
TEMPLATE_FIELD = re.compile(r"\$\{(\w+)\}")

_COMMON_KEYS = ("type", "language", "rows")
_PLUGIN_KEYS = ("options", "max_bytes")
_OWN_KEYS = {
    "webhook": ("headers", "body", "send_as", "success", "max_bytes"),
    "wecom": ("headers",),
    "dingtalk": ("headers", "secret"),
    "feishu": ("headers", "secret"),
    "email": ("user", "password", "sender", "to"),
    "apprise": (),
}


def refused_channels() -> list[str]:
    return [plugin.refusal("a built-in channel") for name, plugin in installed(CHANNELS).items() if name in _OWN_KEYS]


def _addresses(given: Any) -> Any:
    return re.findall(r"[^,;\s]+", given) if isinstance(given, str) else given


class ChannelEntry(Entry):
    type: str = "apprise"
    url: str = ""
    language: Literal["en", "zh"] = "en"
    rows: Annotated[int, Field(ge=0, le=20)] = 0
    headers: dict[str, str] = {}
    secret: str = ""
    body: dict[str, Any] | None = None
    send_as: Literal["json", "form", "query"] = "json"
    success: dict[str, Any] = {}
    max_bytes: Annotated[int, Field(ge=60)] | None = None
    user: str = ""
    password: str = ""
    sender: str = ""
    to: Annotated[list[str], BeforeValidator(_addresses)] = []
    options: dict[str, str] = {}

    @property
    def is_plugin(self) -> bool:
        return self.type not in _OWN_KEYS

    @field_validator("type")
    @classmethod
    def _know_type(cls, name: str) -> str:
        if name.lower() not in _OWN_KEYS and name.lower() not in installed(CHANNELS):
            raise ValueError(f"is not a type of channel.{nearest(name, [*_OWN_KEYS, *installed(CHANNELS)])}")
        return name.lower()

    @field_validator("body", mode="before")
    @classmethod
    def _know_every_field(cls, body: Any) -> Any:
        for name in TEMPLATE_FIELD.findall(json.dumps(body)):
            if name not in TEMPLATE_FIELDS:
                raise ValueError(f"${{{name}}} is not a field of an alert.{nearest(name, TEMPLATE_FIELDS)}")
        return parse_json(body) if isinstance(body, str) else body

    @model_validator(mode="after")
    def _suit_the_type(self) -> ChannelEntry:
        own_keys = _PLUGIN_KEYS if self.is_plugin else ("url", *_OWN_KEYS[self.type])
        for key in sorted(self.model_fields_set - {*_COMMON_KEYS, *own_keys}):
            hint = "; its own settings go under `options`" if self.is_plugin else ""
            raise ValueError(f"a channel of type {self.type} takes no `{key}`{hint}")
        if not self.is_plugin and "url" not in self.model_fields_set:
            raise ValueError("needs a `url`")
        if self.type == "email" and not (self.sender and self.to):
            raise ValueError("an email channel needs `sender` and `to`")
        if self.send_as != "json" and self.body is None:
            raise ValueError(f"send_as: {self.send_as} needs a `body`")
        return self


class RoutesEntry(Entry):
    block: str = DEFAULT_GROUP
    alert: str = DEFAULT_GROUP
    error: str = DEFAULT_GROUP


class OwnerEntry(Entry):
    """How each kind of channel calls someone."""

    mobile: str = ""
    email: str = ""
    wecom: str = ""
    dingtalk: str = ""
    feishu: str = ""
