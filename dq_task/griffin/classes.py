"""The Python that stands in for a JVM class of the user's own. dq.yaml maps the one to the other."""

import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from dq_application.job.database import Database
from dq_task.configuration.config import Config
from dq_task.errors import Place
from dq_task.griffin.parts import wrong


def stand_in_for(jvm_class: str, config: Config, place: Place) -> Any:
    """Its module is installed, or lies beside dq.yaml."""
    if jvm_class not in config.entries.griffin.classes:
        raise wrong(
            place,
            f"dq cannot run the JVM class {jvm_class}. Write it in Python, as docs/griffin-plugins.md shows, and "
            f"map it in dq.yaml: griffin: {{classes: {{{jvm_class}: my_module:my_function}}}}",
        )
    field = f"griffin.classes.{jvm_class}"
    module, _, name = config.entries.griffin.classes[jvm_class].partition(":")
    if not name:
        raise config.wrong(field, "should look like my_module:my_function")
    if str(config.file.parent) not in sys.path:
        sys.path.append(str(config.file.parent))
    try:
        return getattr(import_module(module), name)
    except Exception as error:
        raise config.wrong(field, f"cannot be loaded: {type(error).__name__}: {error}") from None


def without_secrets(words: str, config: Mapping[str, Any]) -> str:
    """A stand-in's error may quote the `config` that it was given."""
    return Database("", "", parameters=tuple((key, str(value)) for key, value in config.items())).redact(words)
