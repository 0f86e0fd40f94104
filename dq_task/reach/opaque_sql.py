"""Finds what in a query may read more than the tables that its tree shows."""

import re
from itertools import pairwise

from sqlglot import TokenType, exp
from sqlglot.tokenizer_core import Token

from dq_application.sql.parsing import SPARK, tokenize
from dq_task.reach.harmless_functions import is_harmless, is_reaching

_TEXTS = (TokenType.STRING, TokenType.BYTE_STRING, TokenType.NATIONAL_STRING, TokenType.UNICODE_STRING)
_VARIABLES = (exp.Parameter, exp.SessionParameter, exp.Placeholder)
_NAMED_CALLS = (exp.Anonymous, exp.AnonymousAggFunc)
_NUMBER_AND_KEYWORD = re.compile(r"[\d.]+(e[+-]?\d+)?(from|join|in|into|union|table)", re.IGNORECASE)
_COLUMNS_OF_FUNCTIONS = ("key", "value", "ordinality", "*")


def opaque_part(sql: str, tree: exp.Expr, grammar: str) -> str:
    """In words, the first such thing, if there is one. `tree` is `sql`, parsed."""
    tokens = tokenize(sql, grammar)
    faults = (
        *(_misread(sql, token, following, grammar) for token, following in pairwise([*tokens, None]) if token),
        *(_opaque_node(node, grammar) for node in tree.walk()),
        _quoted_call(tokens, tree),
        _function_as_column(tree) if grammar == "postgresql" else "",
    )
    # The tree drops a spare argument of the few calls that have a syntax of their own.
    is_whole = sum(token.token_type == TokenType.SELECT for token in tokens) <= len(list(tree.find_all(exp.Select)))
    return next(filter(None, faults), "" if is_whole else "a subquery where none belongs")


def _misread(sql: str, token: Token, following: Token | None, grammar: str) -> str:
    """What a server may split or read otherwise than SQLGlot does, so that the tree would hide a part of the SQL."""
    kind, written = token.token_type, sql[token.start : token.end + 1]
    next_kind = following and following.token_type
    if kind == TokenType.HINT:
        return "a hint"
    if kind == TokenType.TABLE and following and next_kind in (TokenType.VAR, TokenType.IDENTIFIER, TokenType.ONLY):
        return f"TABLE {following.text}"
    if kind == TokenType.L_BRACE or (kind == TokenType.HASH and grammar != "postgresql"):
        return f"the sign {written}"
    if _NUMBER_AND_KEYWORD.fullmatch(written):
        return f"{written} with no space"
    if grammar == SPARK:
        return ""
    # MySQL reads "…" as a name under ANSI_QUOTES, and servers differ on a backslash in a name.
    if "\\" in written and (kind == TokenType.IDENTIFIER or (written[0] == '"' and grammar != "hive")):
        return f"a backslash in {written}"
    if following and next_kind in _TEXTS:
        if kind == TokenType.VAR and following.start == token.end + 1:  # it may change what ends the text
            return f"text with the prefix {written}"
        if kind in _TEXTS and grammar == "postgresql":  # the second takes its escapes from the first
            return "text that continues other text"
    return ""


def _opaque_node(node: exp.Expr, grammar: str) -> str:
    if isinstance(node, _VARIABLES):
        return "a variable"
    if isinstance(node, exp.Operator | exp.ObjectIdentifier):
        return node.sql()
    if isinstance(node, exp.Identifier) and "@" in node.name and not node.quoted:
        return f"the link {node.name}"
    if isinstance(node, exp.Lateral) and not isinstance(node.this, exp.Func | exp.Query):
        return f"LATERAL {node.this.sql()}"
    if isinstance(node, exp.Table) and not _is_plain_table(node):
        return f"the table {node.sql()}"
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
        return f"the function {node.this.sql()}.{_name_of(node.expression)}"
    if isinstance(node, exp.Func) and not _is_harmless_call(node, grammar):
        return f"the function {_name_of(node)}"
    return ""


def _is_plain_table(table: exp.Table) -> bool:
    if isinstance(table.this, exp.Func):
        return len(table.parts) == 1
    return bool(table.parts) and all(isinstance(part, exp.Identifier) for part in table.parts)


def _is_harmless_call(call: exp.Func, grammar: str) -> bool:
    return is_harmless(call.name, grammar) if isinstance(call, exp.Anonymous) else not is_reaching(_name_of(call))


def _quoted_call(tokens: list[Token], tree: exp.Expr) -> str:
    """In quotes, a built-in function's name may call a stored one."""
    aliases = {alias.this.meta.get("start") for alias in tree.find_all(exp.TableAlias) if alias.this}
    for token, following in pairwise(tokens):
        is_call = token.token_type == TokenType.IDENTIFIER and following.token_type == TokenType.L_PAREN
        if is_call and token.start not in aliases:
            return f"the function {token.text} in quotes"
    return ""


def _name_of(call: exp.Func) -> str:
    return call.name if isinstance(call, _NAMED_CALLS) else call.sql_name().lower()


def _function_as_column(tree: exp.Expr) -> str:
    """To PostgreSQL, `(x).f` is `f(x)`, and so is `x.f` where x is what a function in FROM gives."""
    for dot in tree.find_all(exp.Dot):
        return f"the field {dot.expression.sql()}"
    columns: dict[str, set[str]] = {}
    for source in tree.find_all(exp.Table, exp.Unnest, exp.Lateral):
        call = source if isinstance(source, exp.Unnest) else source.this
        if call is None or isinstance(call, exp.Func):
            name = (source.alias or (_name_of(call) if call else "")).lower()
            own = {name, *map(str.lower, source.alias_column_names), *_COLUMNS_OF_FUNCTIONS}
            columns[name] = columns.get(name, own) & own
            if not source.alias:  # it goes by the function's name as written, which the tree has lost
                columns[""] = set()
    aliases = {node.alias_or_name.lower() for node in tree.find_all(exp.Table, exp.Subquery)}
    for column in tree.find_all(exp.Column):
        owner = column.table.lower()
        known = columns.get(owner if owner in columns or owner in aliases else "")
        if owner and known is not None and column.name.lower() not in known:
            return f"the field {column.name}"
    return ""
