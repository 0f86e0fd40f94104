"""Literals, paths and calls, and the plain SQL that may stand among them."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from sqlglot import exp

from dq_task.griffin.dsl.tokens import Cursor, DslError
from dq_task.griffin.parts import read_milliseconds
from dq_task.rules.trees import cast, column, literal, verbatim

DEFAULT_NAME = "default_name"
"""A key in the `meta` of each path and call."""
MOST_STEPS = 8

_RESERVED = {"and", "or", "not", "in", "between", "like", "rlike", "is", "as", "from", "where", "having", "select"}
_RESERVED |= {"when", "then", "else"}
_OWN_SYNTAX = {"extract", "trim", "substring", "substr", "position", "overlay"}
_THEIR_WORDS = {"from", "both", "leading", "trailing", "in", "placing"}


class OperandParser(Cursor, ABC):
    def __init__(self, text: str, tables: Collection[str]) -> None:
        super().__init__(text)
        self._tables = {name.lower() for name in tables}

    @abstractmethod
    def expression(self) -> exp.Expr: ...

    def operand(self) -> exp.Expr:
        token, following = self.peek(), self.peek(1)
        if token.kind in ("text", "number"):
            return verbatim(self.next().text)
        if token.kind == "duration":
            try:
                return literal(read_milliseconds(self.next().text))
            except ValueError as error:
                raise DslError(f"the time at character {token.start + 1} {error}") from None
        if token.key in ("true", "false", "null", "current_date", "current_timestamp") and following.key != "(":
            return verbatim(self.next().key.upper())
        if self.take("nan"):
            return cast(literal("NaN"), "DOUBLE")
        if token.key in ("date", "timestamp") and following.kind == "text":
            return verbatim(f"{self.next().key.upper()} {self.next().text}")
        if token.key == "interval" and following.kind in ("text", "number"):
            return verbatim(f"{self.next().key.upper()} {self.next().text} {self.name()}")
        if self.take("case"):
            return self._case()
        if self.take("("):
            if self.peek().key == "select":
                return exp.Subquery(this=verbatim(self.text_to_closing()))
            inner = self.expression()
            self.expect(")")
            return exp.Paren(this=inner)
        return self._path()

    def _path(self) -> exp.Expr:
        tree, names = self._head()
        for _ in range(MOST_STEPS + 1):
            if self.take("["):
                index = self.expression()
                self.expect("]")
                tree = exp.Bracket(this=tree, expressions=[index])
                names += [index.name.strip("'\"")] if isinstance(index, exp.Var) else []
            elif self.take(".", "*"):
                tree = exp.Dot(this=tree, expression=exp.Star())
            elif self.take("."):
                names.append(self.name())
                field = exp.to_identifier(names[-1], quoted=True)
                tree = self._call(names[-1], tree) if self.take("(") else exp.Dot(this=tree, expression=field)
            else:
                tree.meta[DEFAULT_NAME] = "_".join(names)
                return tree
        raise DslError(f"has a path of more than the limit of {MOST_STEPS} steps")

    def _head(self) -> tuple[exp.Expr, list[str]]:
        if self.take("*"):
            return exp.Star(), []
        if self.peek().kind not in ("word", "quoted") or self.peek().key in _RESERVED:
            self.fail("a value")
        name = self.name()
        if self.take("("):
            return self._call(name), [name]
        if name.lower() not in self._tables or self.peek(2).key == "(" or not self.take("."):
            return column(name), [name]
        table = exp.to_identifier(name, quoted=True)
        if self.take("*"):
            return exp.Column(this=exp.Star(), table=table), []
        name = self.name()
        return exp.Column(this=exp.to_identifier(name, quoted=True), table=table), [name]

    def _call(self, name: str, *arguments: exp.Expr) -> exp.Expr:
        """After its opening parenthesis."""
        if not name.isidentifier():
            raise DslError(f"{name[:40]} cannot be the name of a function")
        if name.lower() in ("cast", "try_cast") and not arguments:
            value = self.expression()
            self.expect("as")
            return (exp.Cast if name.lower() == "cast" else exp.TryCast)(
                this=value, to=verbatim(self.text_to_closing())
            )
        if name.lower() in _OWN_SYNTAX and not arguments and self._has_own_syntax():
            return exp.Anonymous(this=name, expressions=[verbatim(self.text_to_closing())])
        is_distinct = self.take("distinct")
        listed = [*arguments, *([] if self.peek().key == ")" else self.listed(self.expression))]
        self.expect(")")
        if is_distinct and not listed:
            raise DslError(f"{name}(distinct) needs a value")
        if is_distinct:
            listed[0] = exp.Distinct(expressions=[listed[0]])  # a longer list would be printed as one tuple
        return exp.Anonymous(this=name, expressions=listed)

    def _has_own_syntax(self) -> bool:
        depth = 1
        for token in self.tokens[self.position :]:
            depth += {"(": 1, ")": -1}.get(token.key, 0)
            if depth == 0 or (depth == 1 and token.key in _THEIR_WORDS):
                break
        return depth == 1

    def _case(self) -> exp.Expr:
        subject = None if self.peek().key == "when" else self.expression()
        branches: list[exp.Expr] = []
        while not branches or self.peek().key == "when":
            self.expect("when")
            when = self.expression()
            self.expect("then")
            branches.append(exp.If(this=when, true=self.expression()))
        otherwise = self.expression() if self.take("else") else None
        self.expect("end")
        return exp.Case(this=subject, ifs=branches, default=otherwise)
