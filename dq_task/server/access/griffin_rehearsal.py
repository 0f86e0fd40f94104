"""Compiles a measure with no data, so that its SQL and its connectors' settings can be judged when it is saved."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_task.compiler.views import spark_sql
from dq_task.configuration.config import Config
from dq_task.errors import InputError, Place
from dq_task.griffin.connectors import raw_rows
from dq_task.griffin.connectors.preparing import pre_processed
from dq_task.griffin.definition import Definition, Evaluation
from dq_task.griffin.draft import Draft
from dq_task.griffin.loading import load_env
from dq_task.griffin.parts import wrong
from dq_task.griffin.users_sql import users_expression
from dq_task.griffin.venue import Venue
from dq_task.rules.trees import verbatim
from dq_task.server.access import job_guard
from dq_task.server.access.griffin_job_guard import in_queries


class _NeedsDataError(Exception):
    pass


class _Rehearsal(Draft):
    def _report(self, *_: object, **__: object) -> NoReturn:
        raise _NeedsDataError

    def before_fetching(self) -> NoReturn:
        raise _NeedsDataError


class _VenueWithoutFiles(Venue):
    @property
    def storage(self) -> NoReturn:
        raise _NeedsDataError


def check_connectors(definition: Definition, config: Config) -> None:
    """Of a batch. Raises InputError."""
    draft = _rehearsal(definition.name, config, _VenueWithoutFiles)
    for source, place in definition.placed_sources():
        if not (connectors := source.placed_connectors(place)):
            raise wrong(place, "has no `connector`")
        for placed in connectors:
            with suppress(_NeedsDataError):
                raw_rows(draft, *placed)


def faults_in_sql(definition: Definition, config: Config) -> Iterator[str]:
    """Raises InputError for a rule that nobody could run."""
    draft = _rehearsal(definition.name, config)
    is_whole = _attach_sources(draft, definition)
    try:
        _add_work(draft, definition)
    except _NeedsDataError:
        is_whole = False
        for part in _parts_of(definition):
            with suppress(_NeedsDataError, InputError):  # it may lean on one that has stopped
                _add_work(draft, part)
    try:
        yield from in_queries(draft.job(), is_whole)
    except InvalidJobError as error:
        raise InputError(f"{definition.label}: {error}") from None


def faults_in_condition(condition: str, place: Place, config: Config) -> Iterator[str]:
    """Of Spark SQL on one table. Raises InputError or InvalidJobError."""
    translated = verbatim(users_expression(_rehearsal("", config), condition, place))
    return job_guard.in_spark(spark_sql(exp.select(translated)), views=())


def _rehearsal(name: str, config: Config, venue: type[Venue] = Venue) -> Draft:
    return _Rehearsal(name, venue(config, load_env({"spark": {}}, config)), tmst=0)


def _attach_sources(draft: Draft, definition: Definition) -> bool:
    """False if some pre.proc could not be followed to its end."""
    is_whole, nothing = True, draft.define("nothing", "SELECT 1")
    for source, place in definition.placed_sources():
        for connector, own_place in source.placed_connectors(place):
            try:
                pre_processed(draft, connector, nothing, own_place)
            except _NeedsDataError:
                is_whole = False
        draft.name_source(source.name, nothing)
    return is_whole


def _add_work(draft: Draft, definition: Definition) -> None:
    from dq_task.griffin.measures import add_measures
    from dq_task.griffin.rules import add_rules

    (add_measures if definition.measures else add_rules)(draft, definition)


def _parts_of(definition: Definition) -> list[Definition]:
    """One for each measure or rule."""
    changes: list[dict[str, object]] = [{"measures": [measure]} for measure in definition.measures] or [
        {"evaluate_rule": Evaluation.model_construct(rules=[rule])} for rule in definition.evaluate_rule.rules
    ]
    return [definition.model_copy(update=change) for change in changes]
