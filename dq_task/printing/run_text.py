"""A run's result for a person. What needs attention comes last, where the tail of a log shows it."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from click import style

from dq_task.printing.scheduler_log import without_orders
from dq_task.printing.view import View
from dq_task.results import CheckResult, Delivery, ExitStatus, Outcome, RunKind, RunResult
from dq_task.text import counted, one_line, shorten
from dq_task.text_tables import padded, width_of

COLOURS = {
    "PASS": "green",
    "SEEDED": "cyan",
    "NO BASELINE": "cyan",
    "ALERT": "yellow",
    "WAIVED": "yellow",
    "BLOCK": "red",
    "ERROR": "magenta",
}
_TALLIES = {
    "ERROR": "could not run",
    "BLOCK": "failed (block)",
    "WAIVED": "failed (waived)",
    "ALERT": "failed (alert)",
    "NO BASELINE": "without a baseline",
    "PASS": "passed",
}
_SEEDED, _EMPTY = "seeded", "without a value"
_INDENT = " " * len("  BLOCK  ")
_NAME_COLUMN = 32


def run_text(run: RunResult, view: View) -> str:
    return as_paragraphs([[heading(run)], *sections(run, view), [*notes(run), *closing(run)]])


def as_paragraphs(paragraphs: Iterable[Iterable[str]]) -> str:
    return without_orders("\n\n".join("\n".join(lines) for lines in paragraphs))


def heading(run: RunResult, aside: str = "") -> str:
    name = style(one_line(run.name), bold=True) + (aside and f" ({one_line(aside)})")
    return f"{name}, business time {run.time:%Y-%m-%d %H:%M:%S} {run.time.tzinfo}"


def sections(run: RunResult, view: View) -> Iterator[Iterator[str]]:
    scopes: dict[str, list[CheckResult]] = {}
    for check in run.checks:
        scopes.setdefault(check.scope, []).append(check)
    for checks in sorted(scopes.values(), key=lambda checks: max(check.severity for check in checks)):
        yield _section(checks, view, run.storage)


def _section(checks: list[CheckResult], view: View, storage: Mapping[str, str]) -> Iterator[str]:
    """Checks of one table and filter."""
    counts = {check.rows_checked for check in checks if check.rows_checked is not None}
    yield one_line(checks[0].scope) + (f": {counted(min(counts), 'row')} checked" if len(counts) == 1 else "")
    width = max((size for check in checks if (size := width_of(check.name)) <= _NAME_COLUMN), default=0)
    room = view.width - len(_INDENT) if view.is_terminal else sys.maxsize
    for check in sorted(checks, key=lambda check: check.severity):
        label, name = style(f"{check.label:<5}", fg=COLOURS[check.label], bold=True), one_line(check.name)
        message, passed = one_line(check.message), check.outcome is Outcome.PASSED
        if passed and width_of(f"{padded(name, width)}  {message}") <= room:
            yield f"  {label}  {padded(name, width)}  {style(message, dim=True)}"
        else:
            yield f"  {label}  {style(name, bold=not passed)}"
            yield from (_INDENT + style(line, dim=passed) for line in _wrapped(message, room))
        if len(counts) > 1 and check.rows_checked is not None:
            yield f"{_INDENT}{counted(check.rows_checked, 'row')} checked"
        if check.check.target and check.check.target.filter:
            yield _INDENT + one_line(f"against {check.check.target.described().english}")
        if check.waiver:
            yield _INDENT + one_line(check.waiver.described().english)
        if check.error_rows:
            yield _INDENT + one_line(check.error_rows_in_words)
            if view.rows and check.needs_attention:
                from dq_task.printing.row_sample import row_sample

                yield from row_sample(check, view, _INDENT + "  ", storage)


def _wrapped(message: str, room: int) -> list[str]:
    """Broken only between clauses."""
    first, *clauses = message.split("; ")
    lines = [first]
    for clause in clauses:
        if width_of(f"{lines[-1]}; {clause};") <= room:
            lines[-1] += f"; {clause}"
        else:
            lines[-1:] = [f"{lines[-1]};", clause]
    return lines


def notes(run: RunResult) -> Iterator[str]:
    subjects: dict[str, list[str]] = {}
    for check in run.checks:
        for note in check.check.notes:
            subjects.setdefault(note, []).append(check.name)
    for note, names in subjects.items():
        about = "" if len(names) == len(run.checks) else f" on {shorten(', '.join(dict.fromkeys(names)), 80)}"
        yield one_line(f"Note{about}: {note}")


def closing(run: RunResult, recorded_as: str = "", tally: str = "") -> Iterator[str]:
    if run.unselected:
        yield f"Not selected: {counted(run.unselected, 'check')}"
    yield style(one_line(f"Engine: {run.engine} ({run.engine_reason})"), dim=True)
    if run.store_error:
        yield style(one_line(f"Not recorded in {run.store}: {run.store_error}"), fg="magenta", bold=True)
    else:
        yield style(one_line(f"Recorded in {run.store} as {recorded_as or f'run {run.id}'}"), dim=True)
    if run.kind is not RunKind.SEED and (run.alerts != Delivery() or any(each.needs_attention for each in run.checks)):
        yield style(alerts_text(run.alerts), dim=not run.alerts.undelivered)
    tally = "the results were not recorded" if run.store_error and run.id else tally or tally_of(run)
    yield f"{verdict_of(run)}: {tally}. Exit status {run.exit_status}."


def alerts_text(delivery: Delivery) -> str:
    counts = {
        "sent": delivery.sent,
        "held for a summary, since the same was just reported": delivery.folded,
        "NOT delivered": len(delivery.undelivered),
    }
    tally = ", ".join(f"{number} {words}" for words, number in counts.items() if number)
    return f"Alerts: {tally or 'none sent, since no channel is configured'}"


def tally_of(run: RunResult) -> str:
    tallies = Counter(_seeding_of(each) if run.kind is RunKind.SEED else _TALLIES[each.label] for each in run.checks)
    return ", ".join(f"{tallies[words]:,} {words}" for words in (*_TALLIES.values(), _EMPTY, _SEEDED) if tallies[words])


def verdict_of(run: RunResult, width: int = 0) -> str:
    if run.exit_status == ExitStatus.COULD_NOT_RUN:
        word, colour = "ERROR", "magenta"
    elif run.exit_status == ExitStatus.BLOCKED:
        word, colour = "BLOCKED", "red"
    elif run.kind is RunKind.SEED:
        word, colour = ("SEEDED", "green") if _SEEDED in map(_seeding_of, run.checks) else ("NOT SEEDED", "yellow")
    else:
        word, colour = ("OK", "green") if {each.label for each in run.checks} == {"PASS"} else ("NOT BLOCKED", "yellow")
    return style(word.ljust(width), fg=colour, bold=True)


def _seeding_of(check: CheckResult) -> str:
    if check.outcome is Outcome.ERROR:
        return _TALLIES[check.label]
    return _EMPTY if check.actual is None and check.memory is None else _SEEDED
