"""Which of the env's sinks a definition means: by type up to Griffin 0.5, and by name after it."""

import logging

from dq_application.errors import nearest
from dq_task.errors import Place
from dq_task.griffin.definition import Definition
from dq_task.griffin.env import Env, SinkPart
from dq_task.griffin.parts import within, wrong
from dq_task.text import printable

logger = logging.getLogger("dq_task")

MODULES = {
    "console": "console",
    "log": "console",
    "hdfs": "hdfs",
    "elasticsearch": "http",
    "es": "http",
    "http": "http",
    "mongo": "mongodb",
    "mongodb": "mongodb",
    "custom": "custom",
}


def chosen_sinks(definition: Definition, env: Env) -> list[tuple[SinkPart, str, Place]]:
    """Each with its module, in the env's order."""
    chosen = []
    for number in sorted(_chosen_numbers(definition, env)):
        part, place = env.sinks[number], within(env.place, "sinks", number)
        if part.type not in MODULES:
            raise wrong(within(place, "type"), f"{part.type} is not known.{nearest(part.type, MODULES)}")
        chosen.append((part, MODULES[part.type], place))
    return chosen


def _chosen_numbers(definition: Definition, env: Env) -> set[int]:
    names = [sink.name.strip().lower() for sink in env.sinks]
    for number, name in enumerate(names):
        if name and name in names[:number]:
            raise wrong(within(env.place, "sinks", number, "name"), f"an earlier sink is named {name} too")
    words = [word.strip().lower() for word in definition.sinks]
    has_old_form = any(source.connectors for source in definition.data_sources)
    numbers: set[int] = set()
    for position, word in enumerate(words):
        found = {names.index(word)} if word and word in names else _of_type(word, env)
        numbers |= found
        if found:
            continue
        missing = f"{env.label} has no sink {definition.sinks[position]}"
        if env.names_its_sinks and not (has_old_form and word in MODULES):
            raise wrong(within(definition.place, "sinks", position), f"{missing}.{nearest(word, filter(None, names))}")
        logger.warning(printable(f"{missing}, so it is skipped"))
    if not env.names_its_sinks and not any(word in MODULES for word in words):
        return _of_type("elasticsearch", env)
    return numbers


def _of_type(word: str, env: Env) -> set[int]:
    return {number for number, sink in enumerate(env.sinks) if MODULES.get(word, "") == MODULES.get(sink.type)}
