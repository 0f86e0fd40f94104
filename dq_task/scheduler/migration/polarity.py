"""Settles which release saved the forms, as that decides what a true formula meant."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import isfinite

from dq_task.errors import InputError
from dq_task.fail_when import FailWhen, Formula, Operator
from dq_task.inputs.releases import had_data_quality, is_before_3_2, true_means_success
from dq_task.results import Outcome
from dq_task.scheduler.migration.conversion import Node
from dq_task.store.carried_rows import Row
from dq_task.store.upstream import STATES
from dq_task.verdict.formulas import evaluate, fails

VERDICTS = {STATES[outcome]: outcome for outcome in (Outcome.PASSED, Outcome.FAILED)}

_LATEST = 20
_WHY = "3.0.4 to 3.0.6 and 3.2 read a true formula as success, and the others as failure"


def source_release(given: str | None, recorded: str | None) -> str:
    if given is not None and not had_data_quality(given):
        raise InputError(f"--release: {given} is not one of 3.0.0 to 3.0.6, 3.1.x and 3.2.x. {_WHY}")
    if given is None and not had_data_quality(recorded or ""):
        raise InputError(f"say with --release which DolphinScheduler saved these checks, such as 3.1.9: {_WHY}")
    return given or recorded or ""


def refuse_turning_around(release: str, earlier: str, file: str) -> None:
    """`earlier` is the release of which `file` was made. A forgotten option must not negate its check."""
    if had_data_quality(earlier) and true_means_success(earlier) != true_means_success(release):
        raise InputError(f"{file} was migrated as of {earlier}, not {release}. Say which with --release: {_WHY}")


def doubt_from_keys(release: str, nodes: Sequence[Node]) -> str:
    """Only 3.2 saves a form's database. That settles nothing, as a form outlives an upgrade."""
    saved_by_3_2 = ["src_database" in node.inputs for node in nodes if node.inputs]
    if is_before_3_2(release) and any(saved_by_3_2):
        return f"some forms name their database, which only 3.2 saves. {_WHY}"
    if not is_before_3_2(release) and not all(saved_by_3_2):
        return f"some forms name no database, as if saved before 3.2. {_WHY}"
    return ""


def contradiction(release: str, results: Sequence[Row]) -> str:
    """The release on record is not always the one that runs, but the master's latest verdicts show how it reads."""
    latest = [row for row in results if _is_plain_verdict(row)][-_LATEST:]
    contrary = sum(_true_meant_success(row) != true_means_success(release) for row in latest)
    if contrary * 2 <= len(latest):
        return ""
    return f"{contrary} of the latest {len(latest)} stored verdicts are the opposite of what {release} gives. {_WHY}"


def _is_plain_verdict(row: Row) -> bool:
    """Only the master fills in a user."""
    numbers = [row[column] for column in ("statistics_value", "comparison_value", "threshold")]
    if row["state"] not in VERDICTS or row["user_id"] is None or None in numbers or not all(map(isfinite, numbers)):
        return False
    divides = row["check_type"] in (Formula.RATIO, Formula.DEVIATION)
    return row["check_type"] in range(4) and row["operator"] in list(Operator) and (numbers[1] > 0 or not divides)


def _true_meant_success(row: Row) -> bool:
    actual, expected = (Fraction(repr(row[column])) for column in ("statistics_value", "comparison_value"))
    condition = FailWhen(Formula(row["check_type"]), Operator(row["operator"]), Decimal(repr(row["threshold"])))
    is_true = fails(condition, evaluate(condition.formula, actual, expected))
    return is_true == (VERDICTS[row["state"]] is Outcome.PASSED)
