"""Random checks, each as dq takes it and as the reference does."""

from dataclasses import dataclass, replace
from decimal import Decimal

from tests.properties.own_sql import CONDITIONS, FILTERS, VALUES
from tests.properties.reference import OPERATORS, Answer, by_group
from tests.properties.tables import CLOCKS, COLUMNS, DAYS, WORDS
from tests.support import forms

ANY = list(COLUMNS)
TEXTS = [name for name in ANY if COLUMNS[name].kind == "text"]
FINITE = ["small", "big", "price", "wide", "ratio", "single", "numeral"]
NUMBERS = [*FINITE, "wild", "jumble"]
TIMES = ["day", "clock", "moment"]
_BOUNDS = [0, 1, -1, 7, 100, 1000, 2**31 - 1, 2**31, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 0.1, 0.3, 1.5, -0.01]
_SECONDS = [text for text in CLOCKS if "." not in text]
_PATTERNS = [
    "^a",
    "a$",
    "^.$",
    "^..$",
    r"^\s*$",
    r"\d",
    r"^\w+$",
    "(?i)^a",
    "[A-Z]",
    "^[^a]",
    "😀",
    "ä|上",
    r"\\",
    "^$",
]
# A form needs a job to itself.
_SHARE_OF_FORMS = 0.05
_SHARE_OF_GROUPED = 0.25
_SHARE_OF_COMPARED = 0.15
# In a database's own GROUP BY, its collation would decide which texts are equal.
_KEYS_FOR_OWN_SQL = ["small", "big", "price", "day", "clock"]


@dataclass(frozen=True)
class Case:
    rule: str
    keys: dict
    filter: str = ""
    group_by: tuple = ()
    is_compared: bool = False
    """With the same measure of the target, by the rule `compare`."""

    @property
    def is_form(self):
        return self.rule.startswith("form_")

    def answer(self, reference):
        def of(rows):
            if self.rule == "sql" and self.group_by and not rows:  # the query has no row for such a group
                return Answer()
            return getattr(replace(reference, rows=rows), self.rule)(**self.keys)

        def measured(rows, target_rows):
            own = of(rows)
            if not self.is_compared:
                return own
            other = of(target_rows)
            return Answer(is_error=True) if own.is_error or other.is_error else replace(own, rows=None, expected=other)

        sides = list(filter(FILTERS[self.filter], reference.rows)), reference.target_rows if self.is_compared else []
        if not self.group_by:
            return measured(*sides)
        here, there = (by_group(rows, self.group_by) for rows in sides)
        groups = {key: measured(here.get(key, []), there.get(key, [])) for key in here | there}
        if any(group.is_error for group in groups.values()):
            return Answer(is_error=True)
        return Answer(len(groups), groups=groups)

    def as_check(self):
        """No value is 0.123, so every group fails, and the error rows show them all."""
        formula = "actual - expected" if self.is_compared else "actual"
        check = {"rule": self.rule, **self.keys, "filter": self.filter, "fail_when": f"{formula} != 0.123"}
        if self.rule == "sql":
            keys = ", ".join(self.group_by)
            query = f"SELECT {', '.join([*self.group_by, check.pop('value')])} FROM ${{src_table}}"
            check["query"] = f"{query} GROUP BY {keys}" if keys else query
        if self.group_by:
            check["group_by"] = self.group_by
        if self.is_compared or self.rule in ("exists_in", "diff"):
            check["target"] = {"table": "u"}
        return check | {"rule": "compare", "of": self.rule} if self.is_compared else check

    def as_form(self):
        keys = self.keys
        columns = keys.get("columns") or [keys["column"]]
        common = {"src_filter": self.filter, "src_field": ",".join(columns)}
        match self.rule.removeprefix("form_"):
            case "null":
                return forms.form(forms.NULL, **common)
            case "length":
                return forms.form(
                    forms.LENGTH, logic_operator=keys["comparison"], field_length=keys["length"], **common
                )
            case "uniqueness":
                return forms.form(forms.UNIQUENESS, **common)
            case "regex":
                return forms.form(forms.REGEX, regexp_pattern=keys["pattern"], **common)
            case "enum":
                listed = (repr(v) if isinstance(v, str) else f"{Decimal(str(v)):f}" for v in keys["values"])
                return forms.form(forms.ENUM, enum_list=",".join(listed), **common)
            case "timeliness":
                return forms.timeliness(keys["column"], keys["begin"], keys["deadline"], src_filter=self.filter)
        return forms.accuracy("t", "u", columns, src_filter=self.filter, target_datasource_id=1)


def random_case(random):
    pick = random.choice

    def some(choices, most=2):
        return random.sample(choices, random.randint(1, most))

    def bounds(choices):
        both = zip(("min", "max"), sorted(random.sample(choices, 2)), strict=True)
        return dict(some(list(both)))

    def listing():
        if random.random() < 0.5:
            return {"column": pick(TEXTS), "values": some(WORDS, 5)}
        return {"column": pick(NUMBERS), "values": some(_BOUNDS, 4)}

    def diff():
        first, *others = random.sample(ANY, 4)
        return {"key": [pick(["id", first])], "columns": others}

    def window():
        begin, deadline = sorted(random.sample(_SECONDS, 2))
        return {"column": pick(TIMES), "begin": begin, "deadline": deadline}

    keys_by_rules = [
        ("not_null always_null distinct_count histogram form_null", lambda: {"column": pick(ANY)}),
        ("not_empty", lambda: {"column": pick(ANY), "trim": pick([True, False])}),
        ("row_count", dict),
        ("length", lambda: {"column": pick(TEXTS), **bounds([0, 1, 2, 3, 254, 255, 1100])}),
        ("matches not_matches form_regex", lambda: {"column": pick(TEXTS), "pattern": pick(_PATTERNS)}),
        ("one_of none_of one_of none_of form_enum", listing),
        ("between between between", lambda: {"column": pick(NUMBERS), **bounds(_BOUNDS)}),
        ("between between", lambda: {"column": pick([*TIMES, "stamp"]), **bounds(pick([DAYS, _SECONDS]))}),
        (
            "fits_type fits_type",
            lambda: {"column": pick(NUMBERS), "type": pick(["integer", "number", "boolean", "decimal(10,2)"])},
        ),
        ("fits_type", lambda: {"column": pick([*TIMES, "stamp"]), "type": pick(["date", "timestamp"])}),
        ("fits_format", lambda: {"column": "stamp", "format": pick(["yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss"])}),
        ("late_rows", lambda: {"column": pick([*TIMES, "stamp"]), "deadline": pick(_SECONDS)}),
        ("freshness", lambda: {"column": pick([*TIMES, "stamp"])}),
        ("unique unique unique_count exists_in form_uniqueness form_accuracy", lambda: {"columns": some(ANY)}),
        ("diff", diff),
        ("condition condition", lambda: {"sql": pick([*CONDITIONS])}),
        ("sql sql", lambda: {"value": pick([*VALUES])}),
        ("min_length max_length avg_length", lambda: {"column": pick(TEXTS), "skip_empty": pick([True, False])}),
        ("min max sum avg median", lambda: {"column": pick(FINITE)}),
        ("percentile", lambda: {"column": pick(FINITE), "percent": pick([0, 25, 95, 99.9, 100])}),
        ("variance stddev", lambda: {"column": pick(FINITE), "population": pick([True, False])}),
        ("form_length", lambda: {"column": pick(TEXTS), "comparison": pick([*OPERATORS]), "length": pick([0, 1, 255])}),
        ("form_timeliness", window),
    ]
    wants_form = random.random() < _SHARE_OF_FORMS
    choices = [(rule, keys) for rules, keys in keys_by_rules for rule in rules.split()]
    rule, keys = pick([(rule, keys) for rule, keys in choices if rule.startswith("form_") == wants_form])
    case = Case(rule, keys(), pick(["", "", "", *FILTERS]))
    if not wants_form and rule != "diff" and random.random() < _SHARE_OF_GROUPED:
        case = replace(case, group_by=tuple(some(_KEYS_FOR_OWN_SQL if rule == "sql" else ANY)))
    if not wants_form and rule not in ("diff", "exists_in", "histogram") and random.random() < _SHARE_OF_COMPARED:
        case = replace(case, is_compared=True)
    return case
