"""Short ways to build SQLGlot trees that Spark's generator prints as they are."""

from decimal import Decimal

from sqlglot import exp

COMPARISONS: dict[str, type[exp.Binary]] = {
    "=": exp.EQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
    "<>": exp.NEQ,
    "!=": exp.NEQ,
}


def column(name: str, table: str | None = None) -> exp.Column:
    return exp.Column(this=exp.Identifier(this=name, quoted=True), table=exp.to_identifier(table))


def verbatim(sql: str) -> exp.Expr:
    """The user's SQL, already checked. Printing it from a tree could change what it means."""
    return exp.Var(this=sql)


def literal(value: str | int | Decimal) -> exp.Expr:
    if isinstance(value, str):
        return exp.Literal.string(value)
    return exp.Literal.number(format(Decimal(value), "f"))


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    """SQLGlot's own function nodes get renamed or wrapped when they are printed."""
    return exp.Anonymous(this=function, expressions=[_free(argument) for argument in arguments])


def cast(value: exp.Expr, spark_type: str) -> exp.Expr:
    return exp.Cast(this=_free(value), to=exp.Var(this=spark_type))


def compare(left: exp.Expr, operator: str, right: exp.Expr) -> exp.Expr:
    return COMPARISONS[operator](this=_free(left), expression=_free(right))


def same(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    """Equal, or both NULL."""
    return exp.NullSafeEQ(this=_free(left), expression=_free(right))


def is_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=_free(value), expression=exp.Null())


def negate(condition: exp.Expr) -> exp.Expr:
    return exp.Not(this=exp.Paren(this=condition))


def is_in(value: exp.Expr, *choices: exp.Expr) -> exp.Expr:
    return exp.In(this=_free(value), expressions=list(choices))


def matches(value: exp.Expr, pattern: str) -> exp.Expr:
    return exp.RegexpLike(this=_free(value), expression=literal(pattern))


def all_of(*conditions: exp.Expr) -> exp.Expr:
    return exp.and_(*conditions, copy=False)


def any_of(*conditions: exp.Expr) -> exp.Expr:
    return exp.or_(*conditions, copy=False)


def case(*branches: tuple[exp.Expr, exp.Expr], otherwise: exp.Expr) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=when, true=then) for when, then in branches], default=otherwise)


def count(value: exp.Expr | None = None) -> exp.Expr:
    return call("COUNT", exp.Star() if value is None else value)


def _free(node: exp.Expr) -> exp.Expr:
    """A node can stand in only one tree. Most are new, and copying them at each level would take most of the time."""
    return node.copy() if node.parent else node
