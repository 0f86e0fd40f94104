"""The operators, with SQL's precedence. Each method reads what binds tighter than the one above it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from sqlglot import exp

from dq_task.griffin.dsl.operands import OperandParser
from dq_task.griffin.dsl.tokens import DslError
from dq_task.rules.trees import COMPARISONS, call, is_null, negate

MOST_NESTING = 30
MOST_OPERATORS = 2000

_COMPARISONS: dict[str, type[exp.Binary]] = {**COMPARISONS, "==": exp.EQ, "<=>": exp.NullSafeEQ}
_PATTERNS = {"like": exp.Like, "ilike": exp.ILike, "rlike": exp.RegexpLike, "regexp": exp.RegexpLike}


class ExpressionParser(OperandParser):
    _depth = _operators = 0

    def expression(self) -> exp.Expr:
        with self._deeper():
            return self._chain(self._conjunction, {"or": exp.Or, "||": exp.Or})

    def _conjunction(self) -> exp.Expr:
        return self._chain(self._negation, {"and": exp.And, "&&": exp.And})

    def _negation(self) -> exp.Expr:
        if self.take("not") or self.take("!"):
            with self._deeper():
                return negate(self._negation())
        return self._comparison()

    def _comparison(self) -> exp.Expr:
        left = self._test()
        if kind := _COMPARISONS.get(self.peek().key):
            self.next()
            return kind(this=_closed(left), expression=_closed(self._test()))
        return left

    def _test(self) -> exp.Expr:
        value = self._sum()
        if self.take("is"):
            is_negated, test = self.take("not"), self._state(value)
        elif self.peek().key in ("not", "!", "in", "between", *_PATTERNS):
            is_negated, test = self.take("not") or self.take("!"), self._membership(value)
        else:
            return value
        return negate(test) if is_negated else test

    def _state(self, value: exp.Expr) -> exp.Expr:
        if self.take("nan"):
            return call("isnan", value)
        if self.peek().key in ("true", "false"):
            return exp.Is(this=value, expression=self.operand())
        self.expect("null")
        return is_null(value)

    def _membership(self, value: exp.Expr) -> exp.Expr:
        if self.take("in"):
            if self.peek().key == "(" and self.peek(1).key == "select":
                return exp.In(this=value, query=self.operand())
            self.expect("(")
            choices = self.listed(self.expression)
            self.expect(")")
            return exp.In(this=value, expressions=choices)
        if self.take("between"):
            low, high = self._ends()
            return exp.Between(this=value, low=low, high=high)
        if self.peek().key not in _PATTERNS:
            self.fail("`in`, `between`, `like` or `rlike`")
        return _PATTERNS[self.next().key](this=value, expression=self._sum())

    def _ends(self) -> tuple[exp.Expr, exp.Expr]:
        if not self._opens_a_pair():
            low = self._sum()
            self.expect("and")
            return low, self._sum()
        self.expect("(")
        with self._deeper():
            low = self._sum()
            self.expect(",")
            high = self._sum()
        self.expect(")")
        return low, high

    def _opens_a_pair(self) -> bool:
        """`(a, b)`, unlike `(a + 1) and b`."""
        depth = ahead = 0
        while (token := self.peek(ahead)).kind != "end" and (depth := depth + {"(": 1, ")": -1}.get(token.key, 0)) > 0:
            if depth == 1 and token.key == ",":
                return True
            ahead += 1
        return False

    def _sum(self) -> exp.Expr:
        return self._chain(self._product, {"+": exp.Add, "-": exp.Sub})

    def _product(self) -> exp.Expr:
        return self._chain(self._signed, {"*": exp.Mul, "/": _divided, "%": exp.Mod, "div": exp.IntDiv})

    def _signed(self) -> exp.Expr:
        is_negative = False
        while self.peek().key in ("+", "-"):
            is_negative ^= self.next().key == "-"
        return exp.Neg(this=self.operand()) if is_negative else self.operand()

    def _chain(self, read: Callable[[], exp.Expr], kinds: Mapping[str, Callable[..., exp.Expr]]) -> exp.Expr:
        tree = read()
        while self.peek().key in kinds:
            self._operators += 1
            if self._operators > MOST_OPERATORS:
                raise DslError(f"has more than the limit of {MOST_OPERATORS:,} operators")
            tree = kinds[self.next().key](this=tree, expression=read())
        return tree

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise DslError(f"is nested deeper than the limit of {MOST_NESTING}")
        yield
        self._depth -= 1


def _divided(**sides: exp.Expr) -> exp.Expr:
    return exp.Div(**sides, safe=True)  # which Spark's is, so it is printed as a plain /


def _closed(side: exp.Expr) -> exp.Expr:
    """In `a is null = b is null`, which Spark cannot read bare."""
    return exp.Paren(this=side) if isinstance(side, exp.Predicate | exp.Not | exp.RegexpLike) else side
