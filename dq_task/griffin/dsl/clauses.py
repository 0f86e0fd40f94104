"""Lists of named items, and profiling's query."""

from typing import NamedTuple

from sqlglot import exp

from dq_task.griffin.dsl.expressions import ExpressionParser
from dq_task.griffin.dsl.operands import DEFAULT_NAME
from dq_task.griffin.dsl.tokens import DslError

_CLAUSE_WORDS = ("from", "where", "group", "having", "order", "sort", "limit")


class Item(NamedTuple):
    value: exp.Expr
    name: str
    is_breakdown: bool = False
    """It was written in square brackets."""


class ClauseParser(ExpressionParser):
    def items(self) -> list[Item]:
        return _named(self.listed(self._bracketed_item))

    def query(self) -> exp.Select:
        self.take("select")
        query = exp.Select(distinct=exp.Distinct() if self.take("distinct") else None)
        items = _named(self.listed(self._item))
        query.set("expressions", [_aliased(item) for item in items])
        if self.take("from"):
            if (table := self.name()).lower() not in self._tables:
                raise DslError(f"reads from {table[:40]}, which is neither a source nor an earlier rule's output")
            query.set("from_", exp.From(this=exp.table_(exp.to_identifier(table, quoted=True))))
        if self.take("where"):
            query.set("where", exp.Where(this=self.expression()))
        if self.take("group", "by"):
            query.set("group", exp.Group(expressions=self.listed(self.expression)))
        if self.take("having"):
            query.set("having", exp.Having(this=self.expression()))
        if self.take("order", "by") or self.take("sort", "by"):
            query.set("order", exp.Order(expressions=self.listed(self._sort_key)))
        if self.take("limit"):
            if not (self.peek().kind == "number" and self.peek().text.isdigit() and len(self.peek().text) < 10):
                self.fail("a number of rows")
            query.set("limit", exp.Limit(expression=exp.Literal.number(self.next().text)))
        return query

    def _bracketed_item(self) -> Item:
        if not self.take("["):
            return self._item()
        item = self._item()
        self.expect("]")
        return item._replace(is_breakdown=True)

    def _item(self) -> Item:
        value = self.expression()
        is_bare_name = self.peek().kind in ("word", "quoted") and self.peek().key not in _CLAUSE_WORDS
        if self.take("as") or is_bare_name:
            return Item(value, self.name())
        return Item(value, next(filter(None, (node.meta.get(DEFAULT_NAME) for node in value.dfs())), ""))

    def _sort_key(self) -> exp.Expr:
        value, descends = self.expression(), self.take("desc")
        if not descends:
            self.take("asc")
        nulls_first = self.take("nulls", "first") or (not self.take("nulls", "last") and not descends)
        return exp.Ordered(this=value, desc=descends or None, nulls_first=nulls_first)


def is_star(value: exp.Expr) -> bool:
    return isinstance(value, exp.Star | exp.Column | exp.Dot) and value.is_star


def _named(items: list[Item]) -> list[Item]:
    return [item._replace(name=item.name or f"alias_{position}") for position, item in enumerate(items)]


def _aliased(item: Item) -> exp.Expr:
    return item.value if is_star(item.value) else exp.Alias(this=item.value, alias=exp.to_identifier(item.name, True))
