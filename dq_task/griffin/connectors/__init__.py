"""One module for each type of connector. Each gives the view of its rows."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from sqlglot import exp

from dq_application.errors import ApplicationError, nearest
from dq_task.compiler.views import select
from dq_task.errors import Place
from dq_task.griffin.connectors.preparing import pre_processed
from dq_task.griffin.connectors.unions import with_shared_columns
from dq_task.griffin.definition import TMST, ConnectorPart, Definition
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import within, wrong
from dq_task.rules.trees import cast, literal

_TYPES = ("hive", "avro", "text-dir", "file", "jdbc", "mysql", "elasticsearch", "custom")
_DATE_PATTERN = re.compile(r"#(?:YYYY|yyyy)[-/_ :MdHms]*#")


def attach_sources(draft: Draft, definition: Definition) -> Callable[[], None]:
    """Gives each source its name in `draft`, after pre.proc and with `__tmst`. Call the result after a success."""
    sources = [(source.name, source.placed_connectors(place), place) for source, place in definition.placed_sources()]
    for _, connectors, place in sources:
        if not connectors:
            raise wrong(place, "has no `connector`")
        for placed in connectors:
            _check_type(*placed)
            _check_filled(*placed)
    tmst = exp.alias_(cast(literal(draft.tmst), "BIGINT"), TMST, quoted=True)
    for name, connectors, _ in sources:
        with draft.working_for(f"the source {name}"), _failing_as(draft.owner):
            view = with_shared_columns(draft, [_rows(draft, *placed) for placed in connectors])
            draft.name_source(name, draft.define(name, select(exp.Star(), tmst.copy(), source=view)))

    def after_success() -> None:
        with _failing_as(definition.name):
            for work in draft.after_success:
                work()

    return after_success


def _check_type(connector: ConnectorPart, place: Place) -> None:
    if connector.type == "kafka":
        raise wrong(within(place, "type"), "a batch cannot read Kafka, which has no end. Set process.type to streaming")
    if connector.type not in _TYPES:
        raise wrong(
            within(place, "type"), f"{connector.type} is no type of connector.{nearest(connector.type, _TYPES)}"
        )


def raw_rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    _check_type(connector, place)
    return str(import_module(f"{__name__}.{connector.type.replace('-', '_')}").rows(draft, connector, place))


def _check_filled(connector: ConnectorPart, place: Place) -> None:
    """`dt='#YYYYMMdd#'` would find no rows, and so no faults."""
    for key in ("where", "sql"):
        if pattern := _DATE_PATTERN.search(str(connector.config.get(key, ""))):
            raise wrong(
                within(place, "config", key),
                f"{pattern[0]} is filled in only for a job of the service. Write the date in its place",
            )


def _rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    return pre_processed(draft, connector, raw_rows(draft, connector, place), place)


@contextmanager
def _failing_as(owner: str) -> Iterator[None]:
    try:
        yield
    except ApplicationError as error:
        raise RunError(f"{owner}: {error}") from None
