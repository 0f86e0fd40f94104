"""Adds a datasource to dq.yaml as text, so that its comments and layout stay as they are."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from dq_task.errors import InputError
from dq_task.inputs.documents import MalformedError
from dq_task.inputs.yaml_values import parse_yaml
from dq_task.profiling.quoting import yaml_value

_KEY = "datasources"
_HEADING = "# Paths are relative to this file. Results and error rows go under .dq/, beside it.\n"


def add_datasource(file: Path, name: str, entry: Mapping[str, str]) -> None:
    try:
        stored = file.read_bytes().decode() if file.exists() else _HEADING
        text = stored.removeprefix("\ufeff")
        edited = _with_entry(text, name, entry)
        if not _only_adds(text, edited, name, entry):
            line = yaml_value({name: entry})[1:-1]
            raise InputError(f"{file} has a layout that dq init cannot add to. Put this under {_KEY}:\n  {line}")
        _replace(file.resolve(), (stored.removesuffix(text) + edited).encode())
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None


def _with_entry(text: str, name: str, entry: Mapping[str, str]) -> str:
    root, line = yaml.compose(text, yaml.BaseLoader), yaml_value({name: entry})[1:-1]
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    key, listed = next(((key, value) for key, value in pairs if key.value.lower() == _KEY), (None, None))
    if key is None:
        if isinstance(root, yaml.MappingNode) and root.flow_style:
            return _inside_braces(text, root, {_KEY: {name: entry}})
        indent = " " * (pairs[0][0].start_mark.column if pairs else 0)
        return _after_line(text, len(text.rstrip("\r\n")), f"{indent}{_KEY}:", f"{indent}  {line}")
    if not isinstance(listed, yaml.MappingNode):
        return _after_line(text, key.end_mark.index, f"{' ' * key.start_mark.column}  {line}")
    if listed.flow_style:
        return _inside_braces(text, listed, {name: entry})
    return _after_line(text, _end_of(listed), " " * listed.value[0][0].start_mark.column + line)


def _end_of(node: yaml.Node) -> int:
    """Where its last value ends. A block's own end lies after the comments that introduce what follows."""
    if isinstance(node, yaml.ScalarNode):
        return int(node.end_mark.index) - (node.style in ("|", ">"))
    if getattr(node, "flow_style", False):
        return int(node.end_mark.index)
    last = node.value[-1]
    return max(map(_end_of, last)) if isinstance(last, tuple) else _end_of(last)


def _after_line(text: str, position: int, *lines: str) -> str:
    line_end = "\r\n" if "\r\n" in text else "\n"
    cut = text.find("\n", position) + 1 or len(text)
    before = text[:cut] + line_end * (cut > 0 and text[cut - 1] != "\n")
    return before + "".join(line + line_end for line in lines) + text[cut:]


def _inside_braces(text: str, mapping: yaml.MappingNode, addition: Mapping[str, object]) -> str:
    """As JSON, which the whole file may be."""
    cut = text.index("{", mapping.start_mark.index) + 1
    space = re.match(r"\s*", text[cut:])
    pair = json.dumps(addition, ensure_ascii=False)[1:-1]
    return text[:cut] + (f"{space[0]}{pair},{' ' * (not space[0])}" if mapping.value and space else pair) + text[cut:]


def _only_adds(text: str, edited: str, name: str, entry: Mapping[str, str]) -> bool:
    with suppress(MalformedError):
        before = parse_yaml(text)[0] or {}
        key = next((key for key in before if key.lower() == _KEY), _KEY)
        return bool(parse_yaml(edited)[0] == {**before, key: {**(before.get(key) or {}), name: entry}})
    return False


def _replace(file: Path, content: bytes) -> None:
    """In one step, since a scheduler may be reading it."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return
    file.open("ab").close()  # a file that is read-only stays as it is
    with tempfile.TemporaryDirectory(prefix=".dq-", dir=file.parent) as scratch:
        draft = Path(scratch, file.name)
        draft.write_bytes(content)
        shutil.copymode(file, draft)
        with suppress(OSError):
            shutil.chown(draft, file.stat().st_uid, file.stat().st_gid)
        draft.replace(file)
