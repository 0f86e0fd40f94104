"""What docs/rules.md and docs/task-forms.md say that each rule gives, in plain Python that shares no code with dq."""

import math
import operator
import re
import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

from tests.properties.own_sql import CONDITIONS, VALUES
from tests.properties.tables import COLUMNS, as_float32

NOW = datetime(2024, 3, 14, 9, 30)
OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"


@dataclass(frozen=True)
class Answer:
    actual: object = None
    rows: list | None = None
    """The error rows, where the rule has any. Each has the columns that are to be compared."""
    is_error: bool = False
    slack: float = 0
    """By how much a value that passes through doubles or a division may be off."""
    expected: Answer | None = None
    groups: dict | None = None
    """The Answer for each key of `group_by`."""


def flagged(rows):
    return Answer(len(rows), rows)


def key_of(value):
    """NaN equals itself."""
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def by_group(rows, columns):
    groups = {}
    for row in rows:
        groups.setdefault(_key(row, columns), []).append(row)
    return groups


def number_in(value):
    if isinstance(value, str):
        return Decimal(value) if re.fullmatch(f"{_NUMBER}(e[+-]?[0-9]+)?", value) else None
    return value


def clock_in(value, zone):
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if not isinstance(value, datetime):
        return datetime.combine(value, time())
    return value.astimezone(zone).replace(tzinfo=None) if value.tzinfo else value


def finds(pattern, text):
    """Java's `.` and `$` also know a carriage return."""
    translated = pattern.replace(".", r"[^\r\n]").replace("$", r"(?=\r\n\Z|\r\Z|(?<!\r)\n\Z|\Z)")
    return bool(re.search(translated, text, re.ASCII))


@dataclass(frozen=True)
class Reference:
    """Each public method is a suite's rule, or with `form_` a task form's."""

    rows: list
    target_rows: list
    zone: ZoneInfo

    def not_null(self, column):
        return flagged([row for row in self.rows if row[column] is None])

    def not_empty(self, column, trim=False):
        blanks = " \t\r\n" if trim else ""
        return flagged([row for row in self.rows if row[column] is None or not str(row[column]).strip(blanks)])

    def always_null(self, column):
        return self._flag(column, lambda _: True)

    def row_count(self):
        return Answer(len(self.rows))

    def condition(self, sql):
        return flagged(list(filter(CONDITIONS[sql], self.rows)))

    def sql(self, value):
        return Answer(VALUES[value](self.rows))

    def length(self, column, min=0, max=math.inf):
        return self._flag(column, lambda text: not min <= len(text) <= max)

    def matches(self, column, pattern):
        return self._flag(column, lambda text: not finds(pattern, text))

    def not_matches(self, column, pattern):
        return self._flag(column, lambda text: finds(pattern, text))

    def one_of(self, column, values):
        return self._flag(column, lambda value: not _is_listed(value, values, column))

    def none_of(self, column, values):
        return self._flag(column, lambda value: _is_listed(value, values, column))

    def between(self, column, min=None, max=None):
        def is_inside(value):
            if isinstance(min if max is None else max, str):
                read = clock_in(value, self.zone)
                last = f"{max} 23:59:59.999999" if max and " " not in max else max
                low, high = min and clock_in(min, None), last and clock_in(last, None)
            else:
                read = number_in(value)
                low, high = (None if bound is None else _like(value, bound, column) for bound in (min, max))
            if read is None or (isinstance(read, float) and not math.isfinite(read)):
                return False
            return (low is None or read >= low) and (high is None or read <= high)

        return self._flag(column, lambda value: not is_inside(value))

    def fits_type(self, column, type):
        return self._flag(column, lambda value: not _fits(value, type, self.zone))

    def fits_format(self, column, format):
        shape = re.sub("[yMdHms]", "[0-9]", format)
        return self._flag(column, lambda text: not (re.fullmatch(shape, text) and clock_in(text, None)))

    def late_rows(self, column, deadline):
        def is_late(value):
            clock = clock_in(value, self.zone)
            return clock is None or clock.replace(microsecond=0) > clock_in(deadline, None)

        return self._flag(column, is_late)

    def freshness(self, column):
        clocks = [clock_in(value, self.zone) for value in self._values(column)]
        if None in clocks:
            return Answer(is_error=True)
        seconds = [clock.replace(microsecond=0, tzinfo=self.zone).timestamp() for clock in clocks]
        now = NOW.replace(tzinfo=self.zone).timestamp()
        return Answer(min((int(now - second) for second in seconds if second <= now), default=None))

    def distinct_count(self, column):
        return Answer(len(set(map(key_of, self._values(column)))))

    def unique(self, columns):
        repeats = [key for key, size in self._groups(columns).items() if size > 1 and set(key) != {None}]
        return flagged([dict(zip(columns, key, strict=True)) for key in repeats])

    def unique_count(self, columns):
        return Answer(sum(size == 1 and set(key) != {None} for key, size in self._groups(columns).items()))

    def histogram(self, column):
        sizes = self._groups([column])
        share = Fraction(100 * max(sizes.values()), len(self.rows)) if sizes else 0
        return Answer(share, slack=1e-4)

    def exists_in(self, columns):
        known = {_key(row, columns) for row in self.target_rows} | {(None,) * len(columns)}
        return flagged([row for row in self.rows if _key(row, columns) not in known])

    def diff(self, key, columns):
        here, there = (Counter(_key(row, key + columns) for row in rows) for rows in (self.rows, self.target_rows))
        here, there = (Counter(row[: len(key)] for row in left.elements()) for left in (here - there, there - here))
        return flagged([dict(zip(key, values, strict=True)) for values in (here | there).elements()])

    def min_length(self, column, skip_empty):
        return Answer(min(self._lengths(column, skip_empty), default=None))

    def max_length(self, column, skip_empty):
        return Answer(max(self._lengths(column, skip_empty), default=None))

    def avg_length(self, column, skip_empty):
        lengths = self._lengths(column, skip_empty)
        return Answer(Fraction(sum(lengths), len(lengths)) if lengths else None, slack=1e-9)

    def min(self, column):
        return self._measure(column, min, is_exact=True)

    def max(self, column):
        return self._measure(column, max, is_exact=True)

    def sum(self, column):
        return self._measure(column, sum, is_exact=True)

    def avg(self, column):
        return self._measure(column, statistics.mean)

    def median(self, column):
        return self.percentile(column, 50)

    def percentile(self, column, percent):
        def interpolated(numbers):
            place, numbers = Fraction(percent) / 100 * (len(numbers) - 1), sorted(numbers)
            below, above = numbers[math.floor(place)], numbers[math.ceil(place)]
            return below + (above - below) * (place % 1)

        return self._measure(column, interpolated)

    def variance(self, column, population):
        formula = statistics.pvariance if population else statistics.variance
        return self._measure(column, formula, fewest=2 - population, power=2)

    def stddev(self, column, population):
        return self._measure(column, statistics.pstdev if population else statistics.stdev, fewest=2 - population)

    def form_null(self, column):
        return self.not_empty(column)

    def form_length(self, column, comparison, length):
        return self._flag(column, lambda text: OPERATORS[comparison](len(text), length))

    def form_uniqueness(self, columns):
        return flagged([dict(zip(columns, key, strict=True)) for key, n in self._groups(columns).items() if n > 1])

    def form_regex(self, column, pattern):
        return self.matches(column, pattern)

    def form_enum(self, column, values):
        if isinstance(next(iter(self._values(column)), None), str):  # Spark's IN makes text of the numbers
            values = [value if isinstance(value, str) else f"{Decimal(str(value)):f}" for value in values]
        return flagged(self.one_of(column, values).rows + self.not_null(column).rows)

    def form_timeliness(self, column, begin, deadline):
        in_format = [value for value in self._values(column) if not isinstance(value, str) or len(value) == len(begin)]
        clocks = [clock_in(value, self.zone).replace(microsecond=0) for value in in_format]
        return Answer(sum(clock_in(begin, None) <= clock <= clock_in(deadline, None) for clock in clocks))

    def form_accuracy(self, columns):
        def key(row):
            return tuple("" if value is None else value for value in _key(row, columns))

        known = set(map(key, self.target_rows))
        return flagged([row for row in self.rows if key(row) not in known and set(_key(row, columns)) != {None}])

    def _flag(self, column, is_bad):
        return flagged([row for row in self.rows if row[column] is not None and is_bad(row[column])])

    def _values(self, column):
        return [row[column] for row in self.rows if row[column] is not None]

    def _lengths(self, column, skip_empty):
        return [len(text) for text in self._values(column) if text or not skip_empty]

    def _groups(self, columns):
        return Counter(_key(row, columns) for row in self.rows)

    def _measure(self, column, formula, is_exact=False, fewest=1, power=1):
        values = self._values(column)
        numbers = list(map(number_in, values))
        if None in numbers:
            return Answer(is_error=True)
        if len(numbers) < fewest:
            return Answer()
        kind, largest = COLUMNS[column].kind, max(map(abs, map(float, numbers)))
        if kind in ("float", "double") or (isinstance(values[0], str) and largest > 1e20):
            is_exact = False
        slack = 0 if is_exact else largest**power * (1e-6 if kind == "float" else 1e-11)
        return Answer(formula(list(map(Fraction, numbers))), slack=slack)


def _key(row, columns):
    return tuple(key_of(row[column]) for column in columns)


def _like(value, number, column):
    """A number in a check has the precision of the column that it is compared with."""
    if isinstance(value, float):
        return as_float32(number) if COLUMNS[column].kind == "float" else float(number)
    return Decimal(str(number))


def _is_listed(value, choices, column):
    return any(
        value == choice if isinstance(choice, str) else number_in(value) == _like(value, choice, column)
        for choice in choices
    )


def _fits(value, type_, zone):
    if type_ in ("date", "timestamp"):
        clock = clock_in(value, zone)
        is_a_day = len(value) == 10 if isinstance(value, str) else clock.time() == time()
        return clock is not None and (type_ == "timestamp" or is_a_day)
    if isinstance(value, date):
        return False
    if isinstance(value, str):
        shapes = {"integer": "[+-]?[0-9]+", "number": f"{_NUMBER}([eE][+-]?[0-9]+)?", "boolean": "(?i)true|false|1|0"}
        if not re.fullmatch(shapes.get(type_, _NUMBER), value):
            return False
        if type_ in shapes:
            return True
    number = Decimal(f"{value:.7g}" if isinstance(value, float) and value == as_float32(value) else str(value))
    if not number.is_finite():
        return False
    exact = Fraction(number)
    is_held = (exact * 100).denominator == 1 and abs(exact) < 10**8
    return {"integer": exact.denominator == 1, "number": True, "boolean": exact in (0, 1)}.get(type_, is_held)
