"""Griffin's three functions, said with Spark's own. The SQL around each call stays as it was typed."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from sqlglot import TokenType, exp

from dq_application.sql.parsing import MAX_SQL_LENGTH, tokenize
from dq_task.compiler.views import spark_sql
from dq_task.rules.column_types import as_text
from dq_task.rules.trees import all_of, any_of, call, case, cast, is_null, literal, verbatim

MOST_CALLS = 200
_DEPTHS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_PLAIN_CHARACTER = r"\\([^A-Za-z0-9])|\[([^\\^\[\]])\]|([^\\.^$|?*+()\[\]{}])"


class _Call(NamedTuple):
    name: str
    arguments: list[str]
    start: int
    end: int


def without_udfs(sql: str, mapped: Collection[str]) -> str:
    """`sql` has been parsed. A function that the user has `mapped` is left to be theirs. Raises ValueError."""
    names = _UDFS.keys() - {name.lower() for name in mapped}
    if not re.search("|".join(_UDFS), sql, re.IGNORECASE):
        return sql
    if sum(1 for _ in _calls(sql, names)) > MOST_CALLS:
        raise ValueError(f"calls Griffin's functions more than the limit of {MOST_CALLS} times")
    return _rewritten(sql, names)


def _rewritten(sql: str, names: Collection[str]) -> str:
    pieces, position = [], 0
    for found in _calls(sql, names):
        if found.start >= position:
            arity, restate = _UDFS[found.name]
            if len(found.arguments) != arity:
                raise ValueError(f"{found.name} takes {arity} arguments, not {len(found.arguments)}")
            arguments = (_rewritten(argument, names) for argument in found.arguments)
            pieces += [sql[position : found.start], spark_sql(restate(*arguments))]
            position = found.end
    if sum(map(len, pieces)) > MAX_SQL_LENGTH:
        raise ValueError("nests Griffin's functions too deeply")
    return "".join(pieces) + sql[position:]


def _calls(sql: str, names: Collection[str]) -> Iterator[_Call]:
    tokens = tokenize(sql)
    for position, name in enumerate(tokens[:-1]):
        is_called = name.token_type != TokenType.STRING and tokens[position + 1].token_type == TokenType.L_PAREN
        if not is_called or name.text.lower() not in names or sql[: name.start].endswith("."):
            continue
        depth, cuts = 0, list[int]()
        for token in tokens[position + 1 :]:
            depth += _DEPTHS.get(token.token_type, 0)
            if not cuts or depth == 0 or (depth == 1 and token.token_type == TokenType.COMMA):
                cuts.append(token.start)
            if depth == 0:
                break
        arguments = [sql[start + 1 : end].strip() for start, end in pairwise(cuts)]
        yield _Call(name.text.lower(), list(filter(None, arguments)), name.start, cuts[-1] + 1)


def _matches(text: str, pattern: str) -> exp.Expr:
    return call("regexp_like", verbatim(text), call("concat", literal(r"\A(?:"), verbatim(pattern), literal(r")\z")))


def _reg_replace(text: str, pattern: str, replacement: str) -> exp.Expr:
    return call("regexp_replace", *map(verbatim, (text, pattern, replacement)))


def _index_of(array: str, wanted: str) -> exp.Expr:
    """The embedded engine cannot make an array, so the two usual ways to make one are answered without."""
    item, maker = as_text(verbatim(wanted)), next(_calls(array, ("split", "array")), None)
    if maker and (maker.start, maker.end) == (0, len(array)) and maker.arguments:
        if maker.name == "array":
            branches = ((as_text(verbatim(each)).eq(item), literal(at)) for at, each in enumerate(maker.arguments))
            return case((is_null(item), exp.Null()), *branches, otherwise=literal(-1))
        if len(maker.arguments) == 2 and (separator := _plain_separator(maker.arguments[1])):
            text, pattern = map(verbatim, maker.arguments)
            return _index_in_text(as_text(text), pattern, literal(separator), item)
    return cast(call("array_position", verbatim(array), verbatim(wanted)) - literal(1), "INT")


def _plain_separator(sql: str) -> str:
    """The one text that a literal pattern matches, if no two matches can overlap."""
    (token, *others) = tokenize(sql)
    if others or token.token_type != TokenType.STRING or not re.fullmatch(f"(?:{_PLAIN_CHARACTER})+", token.text):
        return ""
    text = "".join(map("".join, re.findall(_PLAIN_CHARACTER, token.text)))
    return text if len(set(text)) == len(text) else ""


def _index_in_text(text: exp.Expr, pattern: exp.Expr, separator: exp.Expr, item: exp.Expr) -> exp.Expr:
    start = call("instr", call("concat", separator, text, separator), call("concat", separator, item, separator))
    earlier_items = call("split", call("substring", text, literal(1), start - literal(1)), pattern)
    is_there = all_of(start > literal(0), call("instr", item, separator).eq(0))
    return case(
        (any_of(is_null(text), is_null(item)), exp.Null()),
        (is_there, call("size", earlier_items) - literal(1)),
        otherwise=literal(-1),
    )


_UDFS: dict[str, tuple[int, Callable[..., exp.Expr]]] = {
    "index_of": (2, _index_of),
    "matches": (2, _matches),
    "reg_replace": (3, _reg_replace),
}
