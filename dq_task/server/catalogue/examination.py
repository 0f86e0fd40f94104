"""What a document must pass before it is saved. It runs in a worker, since reading a large one takes a while."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dq_task.areas import Area
from dq_task.configuration.config import Config
from dq_task.errors import InputError, MistakesError, field_name
from dq_task.inputs.documents import Document, Location, load_document, parse_json
from dq_task.reach.checks import reach_of
from dq_task.runner.preparation import prepare
from dq_task.server.access.guard import admit, vet
from dq_task.server.access.principal import Principal
from dq_task.validation.mistakes import validate

_SECRET = r"(?:password|passwd|pwd|secret|token|credentials?|(?:secret|access|account|private|api)[._-]?key)"
_SECRET_NAME = re.compile(rf"{_SECRET}$", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(rf"{_SECRET}=[^\s&;]|://[^/:@\s]*:[^/@\s]+@", re.IGNORECASE)
_ABOUT_DATA = re.compile("filter|sql|regex|pattern|enum", re.IGNORECASE)
"""Such a value may well speak of a column named `password`."""


class Examined(NamedTuple):
    areas: frozenset[Area]
    check_count: int


def examine(who: Principal, text: str, parameters: Mapping[str, str], config: Config) -> Examined:
    """No data is read. Raises InputError or ForbiddenError."""
    source = text.encode()
    document = load_document(source)
    config = vet(who, document, config)
    _refuse_secrets(document, parameters)
    attempt = prepare(source, config=config, parameters=parameters)
    admit(who, [attempt])
    found = validate(document, config=config, parameters=parameters).mistakes
    # The rest are about parts of dq.yaml that it does not use.
    if mistakes := [mistake for mistake in found if mistake.place.file == document.label]:
        raise MistakesError(mistakes)
    return Examined(reach_of(attempt.file, attempt.config), len(attempt.file.checks))


def _refuse_secrets(document: Document, parameters: Mapping[str, str]) -> None:
    """Others will read it. A suite has no place for a secret, while its keys may be the names of columns."""
    is_suite = document.values.keys() & {"checks", "tables"}
    for place in _secrets_in(({} if is_suite else document.values) | {"parameters": dict(parameters)}, ()):
        raise InputError(
            f"{field_name(place)}: a saved check may hold no secret. Take it out: the datasource's own login is used"
        )


def _secrets_in(value: Any, at: Location) -> Iterator[Location]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            value = parse_json(value)
    if isinstance(value, dict):
        # DolphinScheduler lists parameters as {"prop": name, "value": …}.
        named = {str(value["prop"]): value.get("value")} if "prop" in value else value
        for name, item in named.items():
            yield from _secrets_in(item, (*at, name))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _secrets_in(item, (*at, position))
    elif isinstance(value, str) and value and _is_secret(str(at[-1]), value):
        yield at


def _is_secret(key: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(key) or (not _ABOUT_DATA.search(key) and _SECRET_IN_TEXT.search(value)))
