"""A `where` whose commas part alternatives, as the service writes it for a segment of several partitions."""

from sqlglot import TokenType, exp

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import SPARK, bare, parse_expression, tokenize
from dq_task.errors import Place
from dq_task.griffin.parts import wrong
from dq_task.rules.trees import verbatim

_DEPTHS = {TokenType.L_PAREN: 1, TokenType.L_BRACKET: 1, TokenType.R_PAREN: -1, TokenType.R_BRACKET: -1}


def any_part_of(where: str, place: Place, grammar: str = SPARK) -> str:
    """One condition that only reads, or nothing. A row that meets several parts is read once."""
    try:
        parts = list(dict.fromkeys(filter(None, map(str.strip, _parts(bare(where, grammar), grammar)))))
        for part in parts:
            parse_expression(part, grammar)
    except InvalidJobError as error:
        raise wrong(place, str(error)) from None
    return _either(parts).sql() if parts else ""


def _parts(sql: str, grammar: str) -> list[str]:
    depth, commas = 0, []
    for token in tokenize(sql, grammar):
        depth += _DEPTHS.get(token.token_type, 0)
        if token.token_type == TokenType.COMMA and not depth:
            commas.append(token.start)
    return [sql[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(sql)], strict=True)]


def _either(parts: list[str]) -> exp.Expr:
    """In halves, since a month of hours would be nested too deeply as a chain."""
    if len(parts) == 1:
        return verbatim(parts[0])
    first, second = (exp.Paren(this=_either(half)) for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]))
    return exp.Or(this=first, expression=second)
