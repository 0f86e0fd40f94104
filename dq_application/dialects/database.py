"""What the dialects of source databases have in common."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any, ClassVar, NamedTuple

from dq_application.algebra.casts import offset_text
from dq_application.algebra.expressions import Call, Column, Expression, Literal, Subquery, Window, has
from dq_application.algebra.relations import Field, Group, Relation, Scan, Select
from dq_application.algebra.types import TEXT, Kind, Type
from dq_application.dialects.base import Dialect, Scope, constant
from dq_application.errors import QueryError, UnsupportedError, nearest
from dq_application.job.database import Database

Ask = Callable[[str], Sequence[Sequence[Any]]]
"""Runs a query that has few rows. Drivers differ in whether a number comes back as a number or as text."""


class TimeoutVariable(NamedTuple):
    """The setting by which a server ends a session's long queries."""

    show: str
    assignment: str
    """What follows SET, with {} for the amount."""
    unit: str = "s"
    column: int = -1
    """Of the row that `show` gives."""


class DatabaseDialect(Dialect, ABC):
    takes_writers: ClassVar[bool] = False
    column_types: ClassVar[dict[Kind, str]]
    """For a table that a writer has to create."""
    any_as_text: ClassVar[str] = ""
    """How to read a column of the user's own query, whose type is not known, if not as text is encoded."""
    lists_query_columns: ClassVar[bool] = False
    """The name that it makes up for a query's unnamed column cannot be used until it is listed after the alias."""
    is_warehouse: ClassVar[bool] = False
    """It gets all the work that it can do, since moving its rows would cost more."""
    sets_many_at_once: ClassVar[bool] = False
    """Its session is one SET, since Spark can send it only one statement."""
    has_backslash_escapes: ClassVar[bool] = False
    trims: ClassVar[dict[str, str]] = {op: f"{op.upper()}({{}})" for op in ("trim", "ltrim", "rtrim")}
    """Each takes spaces away, and no other white space."""
    timeout_variable: TimeoutVariable | None = None

    def __init__(self, database: Database, time: datetime, ask: Ask) -> None:
        """`time` is the business time, in the job's zone."""
        assert time.tzinfo
        super().__init__(time.tzinfo)
        self.database, self.time = database, time
        self.identify(ask)

    @classmethod
    def for_server(cls, ask: Ask) -> type[DatabaseDialect]:
        """Another dialect, if the server only speaks this one's protocol."""
        return cls

    def identify(self, ask: Ask) -> None:
        """Learn what about this server bears on the SQL."""

    @abstractmethod
    def session(self, read_only: bool) -> list[str]:
        """What to send on a new connection."""

    def session_with(self, assignment: str) -> list[str]:
        """A read-only one, with one more setting."""
        session = self.session(read_only=True)
        return [f"{session[0]}, {assignment}"] if self.sets_many_at_once else [*session, f"SET {assignment}"]

    @abstractmethod
    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        """Raises MissingTableError."""

    @property
    def utc_offset(self) -> str:
        """At the business time."""
        return offset_text(self.time.utcoffset() or timedelta())

    @property
    def zone_name(self) -> str:
        return self.utc_offset if isinstance(self.zone, timezone) else str(self.zone)

    def qualified(self, parts: Iterable[str]) -> str:
        return ".".join(map(self.identifier, parts))

    def keeps_equals(self, field: Field, text: str) -> bool:
        """Whether the stored column's own `=` finds at least the rows that equal `text` exactly."""
        return bool(field.collation)

    def keeps_order(self, field: Field, bound: str) -> bool:
        """Whether the stored column sorts against `bound` as code points do."""
        return False

    def finds_prefixes(self, field: Field, prefix: str) -> bool:
        """Whether an index on the stored column serves `LIKE 'prefix%'`."""
        return False

    def index_bound(self, column: Column, op: str, bound: Literal) -> Literal | None:
        """For a time that is converted as it is read: a bound on the stored one that keeps at least the same rows."""
        return None

    def refusal(self, scan: Scan, *expressions: Expression, keys: Sequence[Expression] = ()) -> str:
        """What keeps `expressions`, and a grouping by `keys`, from running here; nothing if they can."""
        if has((Subquery, Window), *expressions, *keys):
            return "a subquery or window"
        try:
            scope = self.scope_of(scan)
            for expression in expressions:
                self.expression(expression, scope)
            for key in keys:
                self.key(key, scope)
        except UnsupportedError as error:
            return str(error)
        return ""

    def query(self, relation: Relation) -> str:
        if isinstance(relation, (Select, Group)) and isinstance(scan := relation.source, Scan) and scan.shards:
            from dq_application.dialects.shards import query_on_shards

            return query_on_shards(self, relation, scan, self.is_warehouse)
        return super().query(relation)

    def shard_called(self, sql: str, name: str) -> str:
        """So that the user's filter may say `orders.id`."""
        return f"{sql} {self.identifier(name)}"

    def column_type(self, type_: Type) -> str:
        return self.column_types.get(type_.kind) or (
            self.column_types[Kind.TEXT] if type_.kind in (Kind.NULL, Kind.NESTED) else str(type_).upper()
        )

    def table_name(self, table: str) -> str:
        return self.qualified(name_parts(table))

    def text(self, value: str) -> str:
        if "\0" in value:
            raise UnsupportedError("a NUL character")
        return super().text(value.replace("\\", "\\\\") if self.has_backslash_escapes else value)

    def _write_coalesce(self, node: Call, scope: Scope) -> str:
        """Most databases want two arguments at least."""
        return self.from_template(node, scope) if len(node.args) > 1 else self.expression(node.args[0], scope)

    def _write_cast(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        # A database adds and compares exact numbers exactly, however wide.
        if node.type.kind is Kind.DECIMAL and node.type.holds(value.type):
            return self.expression(value, scope)
        if node.type == TEXT and value.type.is_integer:
            return f"CAST({self.expression(value, scope)} AS {self.type_name(TEXT)})"
        raise UnsupportedError(f"casting {value.type} to {node.type}")

    def as_decimal(self, whole_number: str) -> str:
        """In a type whose arithmetic cannot overflow."""
        return whole_number

    def _write_digits(self, node: Call, scope: Scope) -> str:
        """Text that is known to be a few digits, as a number."""
        return f"CAST({self.expression(node.args[0], scope)} AS {self.type_name(node.type)})"

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        require_exact_arithmetic(node)
        left, right = self.arguments(node, scope)
        return f"({left if node.args[0].type.scale else self.as_decimal(left)} {node.op} {right})"

    def _write_substring(self, node: Call, scope: Scope) -> str:
        position, length = constant(node.args[1]), constant(node.args[2])
        if min(position, length) < 0:
            raise UnsupportedError("substring from the end")
        return f"SUBSTR({self.expression(node.args[0], scope)}, {position or 1}, {min(length, 2**30)})"

    def _write_trim(self, node: Call, scope: Scope) -> str:
        if node.args[1] != Literal(" ", TEXT):
            raise UnsupportedError("trimming other characters than spaces")
        return self.trims[node.op].format(self.expression(node.args[0], scope))

    _write_ltrim = _write_rtrim = _write_trim


class MissingTableError(QueryError):
    def __init__(self, database: Database, table: str, others: Iterable[str]) -> None:
        self.others = list(others)
        super().__init__(f"{database} has no table {table}, or the user may not see it.{nearest(table, self.others)}")


def require_exact_arithmetic(node: Call) -> None:
    """Only decimals that are not rounded come out alike everywhere."""
    a, b = (arg.type for arg in node.args)
    exact_scale = a.scale + b.scale if node.op == "*" else max(a.scale, b.scale)
    if node.op not in "+-*" or node.type.kind is not Kind.DECIMAL or not exact_scale == node.type.scale <= 30:
        raise UnsupportedError(f"{a} {node.op} {b}")


def type_parts(declared: str) -> tuple[str, list[int]]:
    """`DECIMAL(12, 2)` as `decimal` and its sizes."""
    return re.split(r"\W", declared.lower())[0], list(map(int, re.findall(r"\b[0-9]+", declared)))


def name_parts(table: str) -> list[str]:
    """The parts of `sales.orders` or `"Sales"."Orders"`, without their quotes."""
    parts = re.findall(r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.]+', table.strip()) or [""]
    is_quoted = re.compile(r'".+"|`.+`', re.DOTALL).fullmatch
    return [part[1:-1].replace(part[0] * 2, part[0]) if is_quoted(part) else part for part in parts]


def find_table(database: Database, table: str, found: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The full name that `table` stands for, among those in its schema."""
    names, wanted = [tuple(name) for name in found], name_parts(table)[-1].lower()
    picked = pick_table(database, table, [name for name in names if name[-1].lower() == wanted])
    if picked is None:
        raise MissingTableError(database, table, [name[-1] for name in names])
    return picked


def pick_table(database: Database, table: str, found: Iterable[tuple[str, ...]]) -> tuple[str, ...] | None:
    """Of the names that differ from `table` at most in letter case: the one spelled alike, else the only one."""
    wanted, names = tuple(name_parts(table)), sorted(set(found))
    matches = [name for name in names if name[-len(wanted) :] == wanted] or names
    if len(matches) > 1:
        raise QueryError(f"in {database}, {table} could be {' or '.join('.'.join(name) for name in matches)}")
    return matches[0] if matches else None
