"""Turns SQL text into a tree, and admits nothing but one query that only reads."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Any

from sqlglot import TokenType, exp
from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token

from dq_application.errors import InvalidJobError
from dq_application.sql.unsafe import unsafe_part

if (sys.modules[Parser.__module__].__file__ or "").endswith((".so", ".pyd")):
    raise ImportError(
        "dq cannot share a process with SQLGlot's compiled build. "
        "Run the `dq` command, which can do without it, or `pip uninstall sqlglotc`"
    )

SPARK = "spark"
MAX_SQL_LENGTH = 1_000_000

_GRAMMARS = {"postgresql": "postgres", "sqlserver": "tsql"}
_AFTER_A_LIST = (TokenType.R_PAREN, TokenType.COMMA, TokenType.FROM)
_WRITING = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.QueryTransform)


def parse_query(sql: str, grammar: str = SPARK) -> exp.Query:
    """`grammar` is SPARK or a kind of database. Plain calls stay as written, as `Anonymous` nodes."""
    tree = _parse(sql, grammar)
    if not isinstance(tree, exp.Query):
        raise InvalidJobError("the SQL must be one SELECT query")
    return tree


def parse_expression(sql: str, grammar: str = SPARK) -> exp.Expr:
    """A filter or a value, whole in itself, so that it cannot reach outside its parentheses."""
    return _parse(sql, grammar, into=exp.Condition)


def tokenize(sql: str, grammar: str = SPARK) -> list[Token]:
    """The tokens of `sql`, less comments and closing semicolons."""
    if len(sql) > MAX_SQL_LENGTH:
        raise InvalidJobError(f"the SQL is longer than the limit of {MAX_SQL_LENGTH:,} characters")
    try:
        tokens = _dialect(grammar).tokenize(sql)
    except SqlglotError:
        raise InvalidJobError("the SQL has a quote or a comment that is never closed") from None
    if any(re.search(r"/\*M?!", gap) for gap in _gaps(sql, tokens)):
        raise InvalidJobError("/*! … */ comments are refused, since MySQL runs what they hold")
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    return tokens


def bare(sql: str, grammar: str = SPARK) -> str:
    """`sql` as written, less comments and closing semicolons, so that more SQL can safely follow it."""
    # A literal with a suffix, such as 1L, is several tokens over one span.
    tokens = list({token.start: token for token in tokenize(sql, grammar)}.values())
    gaps = [" " if gap.strip(" \t\r\n") else gap for gap in _gaps(sql, tokens)]
    return "".join(gap + sql[token.start : token.end + 1] for gap, token in zip(gaps, tokens)).strip()


def sqlglot_name(grammar: str) -> str:
    """For a database that SQLGlot does not know, its name for standard SQL."""
    name = _GRAMMARS.get(grammar, grammar)
    return name if name in DIALECT_MODULE_NAMES else ""


def _gaps(sql: str, tokens: list[Token]) -> list[str]:
    starts = [0, *(token.end + 1 for token in tokens)]
    ends = [*(token.start for token in tokens), len(sql)]
    return [sql[start:end] for start, end in zip(starts, ends)]


def _parse(sql: str, grammar: str, into: type[exp.Condition] | None = None) -> exp.Expr:
    tokens = tokenize(sql, grammar)
    if not tokens:
        raise InvalidJobError("the SQL is empty")
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise InvalidJobError("the SQL must be one statement")
    for token, following in zip(tokens, tokens[1:]):
        # SQLGlot forgives these, which neither Spark nor a database does.
        if token.token_type == TokenType.COMMA and following.token_type in _AFTER_A_LIST:
            raise InvalidJobError(f"the SQL has a spare comma at line {token.line}, before `{following.text}`")
    if tokens[0].token_type in _dialect(grammar).tokenizer_class.COMMANDS - {TokenType.REPLACE} and not into:
        raise InvalidJobError("the SQL must be one SELECT query")
    parser: Parser = _literal_parser(grammar)(dialect=_dialect(grammar))
    try:
        (tree,) = parser.parse_into(into, tokens, sql) if into else parser.parse(tokens, sql)
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise InvalidJobError("the SQL is nested too deeply") from None
        at = error.errors[0] if error.errors else {}
        where = f" at line {at['line']}, near `{at['start_context'][-30:]}{at['highlight']}`" if at.get("line") else ""
        raise InvalidJobError(f"the SQL cannot be read{where}") from None
    except RecursionError:
        raise InvalidJobError("the SQL is nested too deeply") from None
    if tree is None:
        raise InvalidJobError("the SQL is empty")
    for node in tree.walk():
        if isinstance(node, _WRITING):
            raise InvalidJobError(f"the SQL must only read, but it has {node.key.upper()}")
        if name := unsafe_part(node, grammar):
            raise InvalidJobError(f"the SQL must only read tables, but it calls {name}")
    return tree


@cache
def _dialect(grammar: str) -> Dialect:
    return Dialect.get_or_raise(sqlglot_name(grammar))


@cache
def _literal_parser(grammar: str) -> Any:
    """SQLGlot's own rebuilds the calls that it knows, and drops arguments that it does not expect, even a subquery."""
    usual = _dialect(grammar).parser_class
    overrides: dict[str, Any] = {"FUNCTIONS": {}}
    if grammar == SPARK:
        own_syntax = ("CAST", "TRY_CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "SUBSTR", "TRIM")
        overrides.update(FUNCTION_PARSERS={name: usual.FUNCTION_PARSERS[name] for name in own_syntax}, STRICT_CAST=True)
    return type("LiteralParser", (usual,), overrides)
