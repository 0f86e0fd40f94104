"""A commented suite that passes on the rows profiled, with room for an ordinary tomorrow."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from dq_task.configuration.config import Config, load_config
from dq_task.errors import InputError
from dq_task.printing.scheduler_log import without_orders
from dq_task.profiling.column_checks import Advice, ColumnAdviser, column_key
from dq_task.profiling.model import ColumnProfile, Kind, Profile
from dq_task.profiling.profile import profile
from dq_task.profiling.quoting import has_placeholder, yaml_value
from dq_task.profiling.table_checks import table_advice
from dq_task.text import counted, one_line, printable

_WIDTH = 100


@dataclass(frozen=True)
class Suggestion:
    profile: Profile
    keys: dict[str, Any]
    """The top of the suite."""
    time: datetime | None
    """The business time to run it with, unless the present will do."""

    def command(self, file: str, *options: str) -> str:
        time = ["--time", f"{self.time:%Y-%m-%d %H:%M}"] if self.time else []
        return printable(shlex.join(["dq", "run", file, *options, *time]))

    def text(self, file: str = "FILE", *options: str) -> str:
        """`file` and `options` are for the comment that says how to run it."""
        lines = [f"# {line}" for line in self._heading(self.command(file, *options))]
        lines += [f"{key}: {yaml_value(value)}" for key, value in self.keys.items()]
        if (partition := self.profile.partition) and partition.skips_periods:
            lines.append(f"allow_empty: true   # some {partition.unit.value}s have no partition, so none is required")
        lines += ["checks:", *map(_line, table_advice(self.profile))]
        for column in self.profile.columns:
            if partition and column.name.lower() in map(str.lower, partition.columns):
                continue
            lines += ["", f"  # {printable(column.name)}: {_summary(column)}"]
            if has_placeholder(column.name):
                lines.append("  # It has no check, since a suite would take its name for a placeholder.")
            else:
                lines += map(_line, ColumnAdviser(column, self.profile).advice())
        return without_orders("\n".join(lines)) + "\n"  # by now only a comment can hold one

    def _heading(self, command: str) -> Iterator[str]:
        found = self.profile
        rows = f"the {counted(found.rows, 'row')} of {found.table}" + (found.filter and f" where {found.filter}")
        yield one_line(f"Suggested by dq suggest, from {rows}.")
        yield "The limits leave room for an ordinary day. Tighten those that you know better, and drop what is wrong."
        yield "A check without fail_when fails on one bad row. To allow a few, add: fail_when: share > 1%"
        if found.partition:
            yield f"The filter picks the {found.partition.unit.value} before the business time."
        yield "To check those rows again:" if self.time else "To run it:"
        yield f"  {command}"


def suggest(
    datasource: str,
    table: str,
    *,
    config: Config | str | Path | None = None,
    filter: str | None = None,
    sensitive: Collection[str] = (),
    time: str | datetime | None = None,
    **options: Any,
) -> Suggestion:
    """It takes the options of `profile`, and passes over a partition that is still filling."""
    config = config if isinstance(config, Config) else load_config(config)
    found = profile(
        datasource,
        table,
        config=config,
        filter=filter,
        sensitive=sensitive,
        time=time,
        prefers_finished=True,
        **options,
    )
    if not found.rows:
        raise InputError(f"{found.table} has no rows{found.filter and f' where {found.filter}'} to learn from")
    hidden = [column_key(each.name) for each in found.columns if each.sensitive and not has_placeholder(each.name)]
    partition, now = found.partition, datetime.now(config.timezone).replace(tzinfo=None)
    keys = {
        "datasource": datasource,
        "table": table,
        "filter": partition.filter if partition else filter,
        "sensitive": hidden,
    }
    is_current = partition.end <= now < partition.unit.after(partition.end) if partition else time is None
    return Suggestion(found, {key: value for key, value in keys.items() if value}, None if is_current else found.time)


def _line(advice: Advice) -> str:
    """A check with a mapping in it gets a line for each key, and as many as it takes for the mapping."""
    comment = advice.reason and f"   # {advice.reason}"
    if not any(isinstance(value, dict) for value in advice.check.values()):
        return f"  - {yaml_value(advice.check)}{comment}"
    first, *others = (f"{key}: {_wrapped(value)}" for key, value in advice.check.items())
    return "\n    ".join([f"  - {first}{comment}", *others])


def _wrapped(value: object) -> str:
    if not isinstance(value, dict):
        return yaml_value(value)
    lines: list[str] = []
    for entry in (yaml_value({key: item})[1:-1] for key, item in value.items()):
        if lines and len(lines[-1]) + len(entry) < _WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines.append(entry)
    return "{" + ",\n              ".join(lines) + "}"


def _summary(column: ColumnProfile) -> str:
    if not column.values:
        return "it has no value to learn from"
    facts = [*_values(column), f"{column.missing:,} missing" if column.missing else "none missing"]
    return ", ".join([*facts, *["sensitive"] * column.sensitive])


def _values(column: ColumnProfile) -> Sequence[str]:
    if column.kind is Kind.OTHER:
        return [column.type]
    variety = "all different" if column.is_unique else f"{column.distinct:,} distinct"
    if column.kind is Kind.TEXT:
        return [column.shape.name if column.shape else f"up to {counted(column.max_length or 0, 'character')}", variety]
    has_range = column.min is not None and not column.sensitive and column.kind is not Kind.BOOLEAN
    return [f"{column.min} to {column.max}", variety] if has_range else [variety]
