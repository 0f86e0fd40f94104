"""One module for each type of connector. Each gives the view of its rows."""

from collections.abc import Callable
from importlib import import_module

from sqlglot import exp

from dq_task.compiler.views import select
from dq_task.errors import Place
from dq_task.griffin.definition import TMST, ConnectorPart, Definition
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import within, wrong
from dq_task.rules.trees import cast, literal

_MODULES = {"file": "file", "avro": "avro"}


def attach_sources(draft: Draft, definition: Definition) -> Callable[[], None]:
    """Gives each source its name in `draft`, after pre.proc and with `__tmst`. Call the result after a success."""
    for source, place in definition.placed_sources():
        with draft.working_for(f"the source {source.name}"):
            (view,) = [_rows(draft, *placed) for placed in source.placed_connectors(place)]
            tmst = exp.alias_(cast(literal(draft.tmst), "BIGINT"), TMST, quoted=True)
            draft.name_source(source.name, draft.define(source.name, select(exp.Star(), tmst, source=view)))
    return lambda: None


def _rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    if connector.type not in _MODULES:
        raise wrong(within(place, "type"), f"must be one of {', '.join(_MODULES)}")
    return str(import_module(f"{__name__}.{_MODULES[connector.type]}").rows(draft, connector, place))
