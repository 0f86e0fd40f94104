"""Reads Griffin's two arguments. Each is JSON text, a path, or a URL on HDFS, S3 or the web."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dq_application.errors import ApplicationError, nearest
from dq_application.job.locations import Location
from dq_task.configuration.config import Config
from dq_task.errors import InputError, Place
from dq_task.griffin.definition import Definition
from dq_task.griffin.env import Env
from dq_task.griffin.parts import Part, read_part
from dq_task.griffin.urls import url_of
from dq_task.inputs.documents import MAX_BYTES, MalformedError, json_value, parse_json
from dq_task.text import url_without_secrets

Given = str | Path | Mapping[str, Any]

_PROCESS_TYPES = ("batch", "streaming")
_WEB_SECONDS = 30


class ProcessTypeError(InputError):
    """Griffin has an exit status for this mistake alone."""


def load_env(given: Given, config: Config) -> Env:
    return _load(Env, given, "env", config)


def load_definition(given: Given, config: Config) -> Definition:
    definition = _load(Definition, given, "measure", config)
    if (kind := definition.process_type) not in _PROCESS_TYPES:
        raise ProcessTypeError(f"{definition.label}: process.type: {kind} is not known.{nearest(kind, _PROCESS_TYPES)}")
    return definition


def _load[T: Part](kind: type[T], given: Given, label: str, config: Config) -> T:
    if isinstance(given, Mapping):
        values: Any = dict(given)
    elif isinstance(given, str) and given.lstrip().startswith("{"):
        values = _parsed(given, label)
    else:
        label = url_without_secrets(str(given))
        values = _parsed(_text_at(str(given), label, config), label)
    if not isinstance(values, dict):
        raise InputError(f"{label}: must be a JSON object")
    return read_part(kind, values | {"dq.label": label}, Place(label))


def _parsed(text: str, label: str) -> Any:
    """Griffin's service puts a backslash before each backtick, for Livy to take away. JSON has no such escape."""
    intact = re.sub(r"(\\\\)|\\(`)", lambda match: match[1] or match[2], text)
    try:
        return json_value(parse_json(intact))
    except json.JSONDecodeError as error:
        is_comment = intact.startswith(("//", "/*", "#"), error.pos)
        complaint = "JSON has no comments; remove this one" if is_comment else f"this is not valid JSON: {error.msg}"
        raise InputError(f"{label}:{error.lineno}: {complaint}") from None
    except MalformedError as error:
        raise InputError(f"{label}: {error}") from None


def _text_at(url: str, label: str, config: Config) -> str:
    try:
        content = _from_the_web(url) if re.match("https?://", url) else _from_a_store(url_of(url), config)
        if len(content) > MAX_BYTES:
            raise InputError(f"{label}: the file is larger than the limit of {MAX_BYTES:,} bytes")
        return content.decode("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{label}: the file is not in UTF-8; save it again with that encoding") from None
    except (OSError, ValueError, ApplicationError) as error:
        raise InputError(f"{label}: the file cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _from_a_store(url: str, config: Config) -> bytes:
    location = Location.of(url)
    if location.is_local:
        with Path(location.path).open("rb") as local:
            return local.read(MAX_BYTES + 1)
    from dq_application.sources.files.stores import store_for
    from dq_task.launchers.cluster import ClusterSettings

    store = store_for(url, ClusterSettings(config).storage())
    if not (entry := store.entry(location.url)):
        raise OSError("it is not there")
    with store.open(entry) as file:
        return file.read(MAX_BYTES + 1)


def _from_the_web(url: str) -> bytes:
    import requests

    try:
        with requests.get(url, timeout=_WEB_SECONDS, stream=True) as answer:
            if not answer.ok:
                raise OSError(f"the server answers {answer.status_code}")
            return bytes(answer.raw.read(MAX_BYTES + 1, decode_content=True))
    except requests.RequestException as error:  # its words hold the URL, and so perhaps a token
        raise OSError(type(error).__name__) from None
