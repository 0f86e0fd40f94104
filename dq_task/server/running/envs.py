"""The env file that the server runs a definition with."""

import re
from typing import Any

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.griffin.definition import Definition
from dq_task.griffin.env import Env
from dq_task.griffin.loading import load_env
from dq_task.griffin.parts import read_part
from dq_task.griffin.sinks.choosing import MODULES

_JOB_NAME = "${JOB_NAME}"
# Without a file, metrics go only to the store.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "env_batch": {"spark": {}},
    "env_streaming": {"spark": {"batch.interval": "30s", "process.interval": "3m"}},
}


def env_for(definition: Definition, config: Config) -> tuple[Env, Definition]:
    """With the definition, less the types of sink that the env lacks: the service gives each measure two."""
    key = "env_streaming" if definition.is_streaming else "env_batch"
    place = config.text(f"griffin.{key}", getattr(config.entries.griffin, key))
    env = load_env((place if "://" in place else config.beside(place)) if place else _DEFAULTS[key], config)
    values = _filled(env.model_dump(by_alias=True), definition.name)
    env = read_part(Env, values | {"dq.label": f"griffin.{key}"}, env.place)
    present = {word for sink in env.sinks for word in (sink.name.strip().lower(), MODULES.get(sink.type))}
    words = ((word, word.strip().lower()) for word in definition.sinks)
    kept = [word for word, plain in words if place and (plain not in MODULES or present & {plain, MODULES[plain]})]
    return env, definition.model_copy(update={"sinks": kept})


def _filled(value: Any, name: str) -> Any:
    match value:
        case dict():
            return {key: _filled(item, name) for key, item in value.items()}
        case list():
            return [_filled(item, name) for item in value]
        case str() if _JOB_NAME in value:
            if not re.fullmatch(r"\w[\w.-]*", name):  # it may stand in a path, a URL or Spark's options
                raise InputError(f"the env has {_JOB_NAME}, so a job's name may have only letters, digits and _ . -")
            return value.replace(_JOB_NAME, name)
    return value
