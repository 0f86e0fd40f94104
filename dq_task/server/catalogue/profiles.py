"""A table's profile, and the checks that it suggests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.profiling.quoting import has_placeholder, yaml_value
from dq_task.runner.business_time import business_time
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.browsing import opened
from dq_task.server.catalogue.datasources import Key
from dq_task.server.catalogue.listings import divided, name_in_suite
from dq_task.server.catalogue.looking import admit_table, looked
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from dq_task.server.values import Form, Name

if TYPE_CHECKING:
    from dq_task.profiling.model import Profile

SECONDS = 120


class ProfileForm(Form):
    """The options of `dq profile`. Of a table with partitions, the newest is read unless they say otherwise."""

    table: str = Field(min_length=1)
    database: str = ""
    filter: str = Field("", max_length=20_000)
    partition: str = Field("", max_length=256)
    all_rows: bool = False
    sensitive: list[Name] = Field([], max_length=1000)
    time: Annotated[str, Field(max_length=64)] | None = None
    top: int = Field(5, ge=0, le=30, description="How many of each column's commonest values to give")


@dataclass(frozen=True)
class SuggestedCheck:
    rule: str
    column: str
    """Empty for a check of the table as a whole."""
    yaml: str
    """On one line, as an item of `checks`."""
    reason: str


@dataclass(frozen=True)
class Suggestions:
    profile: dict[str, Any]
    head: str
    """The suite up to and with `checks:`. Follow it with a line `- YAML` for each check that is accepted."""
    checks: list[SuggestedCheck]
    document: str
    """With all of them, as `dq suggest` writes it."""
    time: datetime | None
    """The business time at which the suite reads the same rows, unless the present will do."""


def profile_table(site: Site, runs: Runs, who: Principal, key: Key, form: ProfileForm) -> dict[str, Any]:
    """As `dq profile --format json` gives it."""
    return _viewed(site, runs, who, key, form, _profile)


def suggest_checks(site: Site, runs: Runs, who: Principal, key: Key, form: ProfileForm) -> Suggestions:
    """With the profile, which is of the newest partition that is finished."""
    return _viewed(site, runs, who, key, form, _suggestions)


def _viewed[T](site: Site, runs: Runs, who: Principal, key: Key, form: ProfileForm, view: Callable[..., T]) -> T:
    config, datasource, database = opened(site, who, key, form.database, form.table)
    table = name_in_suite(divided(config, datasource), database, form.table)
    if table is None:
        raise InputError(f"database: a suite reads only the one in the URL of {datasource}; add a datasource for it")
    look = partial(_admitted, who, config, datasource, table, form, view)
    found: T = runs.call(looked, who, config, datasource, look, seconds=SECONDS)
    site.transact(lambda connection: audit(connection, who, "profile.view", f"{table} in {datasource}"))
    return found


def _admitted[T](
    who: Principal, config: Config, datasource: str, table: str, form: ProfileForm, view: Callable[..., T]
) -> T:
    admit_table(who, config, datasource, table, form.filter, business_time(form.time, config.timezone))
    options = form.model_dump(include={"filter", "partition", "all_rows", "sensitive", "time"}, exclude_defaults=True)
    return view(form.top, datasource, table, config=config, **options)


def _profile(top: int, *subject: str, **options: Any) -> dict[str, Any]:
    from dq_task.profiling.profile import profile

    return profile(*subject, **options).to_dict(top)


def _suggestions(top: int, *subject: str, **options: Any) -> Suggestions:
    from dq_task.profiling.suggestion import suggest

    found = suggest(*subject, **options)
    lines = [f"{key}: {yaml_value(value)}" for key, value in found.keys.items()]
    lines += ["allow_empty: true"] if found.profile.partition and found.profile.partition.skips_periods else []
    head = "\n".join([*lines, "checks:\n"])
    return Suggestions(found.profile.to_dict(top), head, list(_checks(found.profile)), found.text(), found.time)


def _checks(profile: Profile) -> Iterator[SuggestedCheck]:
    from dq_task.profiling.column_checks import ColumnAdviser
    from dq_task.profiling.table_checks import table_advice

    advice = [("", each) for each in table_advice(profile)]
    partition_columns = [name.lower() for name in profile.partition.columns] if profile.partition else []
    for column in profile.columns:
        if column.name.lower() not in partition_columns and not has_placeholder(column.name):
            advice += [(column.name, each) for each in ColumnAdviser(column, profile).advice()]
    return (SuggestedCheck(each.check["rule"], name, yaml_value(each.check), each.reason) for name, each in advice)
