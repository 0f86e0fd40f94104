"""Numbers and type names, as Spark reads them."""

from __future__ import annotations

from decimal import Decimal

from sqlglot import exp

from dq_application.algebra import types
from dq_application.algebra.casts import fits
from dq_application.algebra.expressions import Literal
from dq_application.errors import UnsupportedError

_TYPES = {
    "BOOLEAN": types.BOOLEAN,
    "TINYINT": types.TINYINT,
    "SMALLINT": types.SMALLINT,
    "INT": types.INT,
    "BIGINT": types.BIGINT,
    "FLOAT": types.FLOAT,
    "DOUBLE": types.DOUBLE,
    "TEXT": types.TEXT,
    "DATE": types.DATE,
    "TIMESTAMPTZ": types.TIMESTAMP,
    "TIMESTAMPLTZ": types.TIMESTAMP,
}


def number(text: str) -> Literal:
    if "e" in text.lower():
        return Literal(float(text), types.DOUBLE)
    value = Decimal(text)
    for integer in (types.INT, types.BIGINT):
        if "." not in text and fits(int(value), integer):
            return Literal(int(value), integer)
    scale = len(text.partition(".")[2])
    precision = max(len(value.as_tuple().digits), scale)
    if precision > types.MAX_PRECISION:
        raise UnsupportedError(f"a number of more than {types.MAX_PRECISION} digits")
    return Literal(value, types.decimal(precision, scale))


def counts_only_its_digits(node: exp.Expr) -> bool:
    """Beside a decimal, Spark takes `60` or `60L` for two digits, but `6 * 10` or `60Y` for all that its type holds."""
    node = node.unnest()
    node = node.this if isinstance(node, exp.Neg) else node
    if isinstance(node, exp.Cast) and isinstance(digits := node.this, exp.Literal):
        has_suffix = digits.meta.get("end", 0) - digits.meta.get("start", 0) >= len(digits.name)
        return has_suffix and not digits.is_string and not node.to.is_type("tinyint")
    return isinstance(node, exp.Literal)


def side_beyond_bigint(node: exp.Expr) -> int:
    """1 for a number that is written out and above every BIGINT, -1 for one below them all, and else 0."""
    node = node.unnest()
    sign, digits = (-1, node.this) if isinstance(node, exp.Neg) else (1, node)
    if not isinstance(digits, exp.Literal) or digits.is_string or "e" in digits.name.lower():
        return 0
    return sign if Decimal(digits.name) > 2**63 - (sign > 0) else 0


def named_type(node: exp.DataType) -> types.Type:
    name = node.this.name
    if name == "DECIMAL":
        precision, scale, *_ = (*([int(size.name) for size in node.expressions] or [10]), 0)
        if scale <= precision <= types.MAX_PRECISION:
            return types.decimal(precision, scale)
    if name not in _TYPES:
        raise UnsupportedError(f"the type {node.sql('spark')}")
    return _TYPES[name]
