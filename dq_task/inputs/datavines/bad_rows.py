"""Datavines saves whatever a metric counts. Here only rows that speak against the check are its error rows."""

from dataclasses import replace

from sqlglot import exp

from dq_task.check import Check, Wording
from dq_task.inputs.datavines.judgement import Wish
from dq_task.rules.datavines_rows import Counting, MatchNotRegex, NotInEnums
from dq_task.rules.measures import BrokenCondition, CountedRows, MatchingRows, Measure, RepeatedValues, counts_bad_rows
from dq_task.rules.rule import Rule, repeated_values_of
from dq_task.rules.trees import call, negate

_THE_OTHERS = Wording("{} row does not", "{} rows do not", "其余 {} 行则不然")
_BACKWARDS = (
    "It passes only when there ARE such rows, and fails on clean data, since in Datavines a true comparison passes "
    'and the default is percentage > 0. To forbid them, give it "resultFormula": "count", "operator": "eq", '
    '"threshold": 0.'
)


def with_bad_rows(check: Check, rule: Rule, wish: Wish, is_default: bool) -> Check:
    """`is_default` says that the job gives no operator."""
    if not isinstance(check.measure, CountedRows):
        return check
    are_flaws = rule.are_flaws if isinstance(rule, Counting) else counts_bad_rows(check.measure) or None
    wants_them = wish in (Wish.SOME, Wish.MOST)
    if wants_them and (are_flaws or (is_default and isinstance(rule, NotInEnums | MatchNotRegex))):
        return replace(check, error_rows_of="nothing", notes=(*check.notes, _BACKWARDS))
    if are_flaws:
        return check
    if wish is Wish.FEW and are_flaws is None and not isinstance(check.measure, RepeatedValues):
        return replace(check, measure=_as_bad(check.measure))
    if wish is Wish.MOST and (others := _others(check.measure)):
        wording = repeated_values_of(rule.subject()) if isinstance(others, RepeatedValues) else _THE_OTHERS
        return replace(check, aside=replace(check, measure=others, wording=wording), error_rows_of="aside")
    return replace(check, error_rows_of="nothing")


def _as_bad(measure: CountedRows) -> Measure:
    return replace(measure, are_bad=True) if isinstance(measure, MatchingRows) else measure


def _others(measure: CountedRows) -> Measure | None:
    """What is not counted, NULL too: it lowers the share like any other value."""
    match measure:
        case MatchingRows(predicate):
            return MatchingRows(negate(call("coalesce", predicate, exp.false())))
        case BrokenCondition(sql):
            return BrokenCondition(f"CASE WHEN NOT ({sql}) THEN 1 ELSE 0 END = 1")
        case RepeatedValues():
            return replace(measure, are_bad=True)
    return None
