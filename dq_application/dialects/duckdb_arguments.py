"""Many translations write an argument several times, so nested calls would multiply. A long one is written once."""

from __future__ import annotations

from dq_application.algebra.expressions import Call, Column, Expression, Literal
from dq_application.dialects.base import Scope
from dq_application.dialects.engine import EngineDialect

_LONGEST_REPEATED = 2000
"""Below this, copies are quicker than a lambda: DuckDB computes equal ones once."""
_SKIPPING_ARGUMENTS = ("case", "coalesce", "and", "or")


class NamingLongArguments(EngineDialect):
    _written: dict[tuple[int, int], str] | None = None
    """The arguments of the call in hand, by their identity and their scope's."""

    def expression(self, node: Expression, scope: Scope) -> str:
        if self._written and (known := self._written.get((id(node), id(scope)))):
            return known
        if not isinstance(node, Call) or node.op in _SKIPPING_ARGUMENTS:
            return super().expression(node, scope)
        computed: list[Expression] = [arg for arg in node.args if not isinstance(arg, (Column, Literal))]
        values = [self.expression(arg, scope) for arg in computed]
        sql = self._given(node, scope, computed, values)
        if not any(len(value) > _LONGEST_REPEATED and sql.count(value) > 1 for value in values):
            return sql
        fields = ", ".join(f"a{number} := {value}" for number, value in enumerate(values))
        body = self._given(node, scope, computed, [f"dq_args.a{number}" for number in range(len(values))])
        return f"LIST_TRANSFORM([STRUCT_PACK({fields})], LAMBDA dq_args: {body})[1]"

    def _given(self, node: Call, scope: Scope, args: list[Expression], values: list[str]) -> str:
        outer = self._written
        self._written = {(id(arg), id(scope)): value for arg, value in zip(args, values)}
        try:
            return super().expression(node, scope)
        finally:
            self._written = outer
