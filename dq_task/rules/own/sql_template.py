"""An expression in Spark SQL whose `${name}`s are filled in its parsed tree, so that no value is ever read as SQL."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal

from sqlglot import TokenType, exp

from dq_application.sql.parsing import bare, parse_expression, tokenize
from dq_task.rules.trees import cast, literal
from dq_task.rules.user_sql import as_value_error

Constant = str | int | float | Decimal | date | None
Argument = exp.Expr | list[exp.Expr]

_SLOT = re.compile(r"(?<!\\)\$\{(\w+)\}")
# A slot is parsed as a column of this name, since its own may be a keyword.
_MARK = re.compile(r"__slot_(\w+?)_end__")
_ATOMS = (exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Func)


class SqlTemplate:
    """Raises ValueError."""

    def __init__(self, sql: str) -> None:
        try:
            with as_value_error():
                self._sql = bare(_SLOT.sub(r"__slot_\1_end__", sql))
                self._tree = parse_expression(self._sql)
        except ValueError as error:
            raise ValueError(_MARK.sub(r"${\1}", str(error))) from None
        for node in self._tree.walk():
            _refuse_misfit(node)
        self.names = list(dict.fromkeys(_MARK.findall(self._sql)))

    def essence(self) -> list[str]:
        """The same whatever the spacing, comments and letter case outside quotes."""
        quoted = (TokenType.STRING, TokenType.RAW_STRING, TokenType.IDENTIFIER)
        sql = self._sql
        return [
            sql[token.start : token.end + 1] if token.token_type in quoted else token.text.lower()
            for token in tokenize(sql)
        ]

    def filled(self, arguments: Mapping[str, Argument], fill_text: Callable[[str], str] = str) -> exp.Expr:
        """`fill_text` gets the template's own quoted texts."""
        root = exp.Paren(this=self._tree.copy())
        for node in list(root.walk()):
            if isinstance(node, exp.Literal) and node.is_string:
                node.set("this", fill_text(node.this))
            elif slot := isinstance(node, exp.Column) and _MARK.fullmatch(node.name):
                _put(arguments[slot[1]], node, slot[1])
        tree: exp.Expr = root.this.pop()
        return tree


def constant(value: Constant) -> exp.Expr:
    if value is None or isinstance(value, bool):
        return exp.Null() if value is None else exp.Boolean(this=value)
    if isinstance(value, date):
        return cast(literal(str(value)), "TIMESTAMP" if isinstance(value, datetime) else "DATE")
    if not isinstance(value, str | int | float | Decimal):
        raise TypeError(f"a {type(value).__name__} is no SQL value")
    return literal(Decimal(repr(value)) if isinstance(value, float) else value)


def _put(argument: Argument, slot: exp.Column, name: str) -> None:
    if not isinstance(argument, list):
        slot.replace(_whole(argument))
        return
    if slot.arg_key != "expressions" or not isinstance(slot.parent, exp.In | exp.Anonymous | exp.Distinct):
        raise ValueError(f"${{{name}}} is a list, so it can stand only in IN (…) or among a function's arguments")
    slot.replace(list(map(_whole, argument)))


def _whole(value: exp.Expr) -> exp.Expr:
    is_atom = isinstance(value, _ATOMS) and not isinstance(value, exp.Binary)
    return value.copy() if is_atom or value.is_number else exp.Paren(this=value.copy())


def _refuse_misfit(node: exp.Expr) -> None:
    if isinstance(node, exp.Query | exp.Window):
        raise ValueError("must be an expression with no SELECT and no OVER; for a whole query use the rule sql")
    if isinstance(node, exp.Parameter | exp.Placeholder):
        raise ValueError("may hold only the rule's own parameters, each written as ${name}")
    text = node.args.get("this")
    if not isinstance(text, str) or not (slot := _MARK.search(text)):
        return
    stands_alone = isinstance(node, exp.Identifier) and not node.quoted and slot[0] == text
    if not (stands_alone and isinstance(node.parent, exp.Column) and not node.parent.table):
        raise ValueError(
            f"${{{slot[1]}}} is a whole column or value, and cannot stand in quotes or inside a name. "
            f"Write it bare, as in concat('x', ${{{slot[1]}}})"
        )
