"""Several runs for a person, with one summary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

from click import style

from dq_task.batch_results import BackfillResult, BatchResult
from dq_task.days import as_ranges
from dq_task.printing.run_text import COLOURS, as_paragraphs, closing, heading, notes, sections, tally_of, verdict_of
from dq_task.printing.view import View
from dq_task.results import ExitStatus, RunResult
from dq_task.text import counted, one_line, shorten

_VERDICT_WIDTH = len("NOT BLOCKED")
_NAMES_LENGTH = 200


def batch_text(batch: BatchResult, view: View) -> str:
    """The files that need attention come last."""
    runs = sorted(batch.runs, key=lambda run: max(check.severity for check in run.checks))
    paragraphs: list[Iterable[str]] = []
    for run in runs:
        paragraphs += [[heading(run, run.file)], *sections(run, view), *filter(None, [list(notes(run))])]
    overview = [f"{verdict_of(run, _VERDICT_WIDTH)}  {one_line(run.file or run.name)}: {tally_of(run)}" for run in runs]
    tally = f"{tally_of(batch)}, in {counted(len(runs), 'file')}"
    return as_paragraphs([*paragraphs, overview, closing(batch, counted(len(runs), "run"), tally)])


def backfill_text(backfill: BackfillResult) -> str:
    first, last = backfill.times[0], backfill.times[-1]
    title = style(one_line(backfill.name), bold=True)
    title += f", business times {first:%Y-%m-%d} to {last:%Y-%m-%d} at {last:%H:%M:%S} {last.tzinfo}"
    lines, statuses, troubles = [], Counter[int](), _troubles_by_first_day(backfill)
    for day, runs in backfill.days.items():
        if runs:
            together = BatchResult.of("", runs[0].time, runs, kind=backfill.kind)
            lines += [f"{day}  {verdict_of(together, _VERDICT_WIDTH)}  {tally_of(together)}"]
        else:
            lines += [f"{day}  {style('NOT RUN', fg='magenta', bold=True)}"]
        lines += troubles.get(day, ())
        statuses[together.exit_status if runs else ExitStatus.COULD_NOT_RUN] += 1
    kinds = {ExitStatus.COULD_NOT_RUN: "with an error", ExitStatus.BLOCKED: "blocked"}
    bad_days = ", ".join(f"{statuses[status]:,} {words}" for status, words in kinds.items() if statuses[status])
    tally = f"{counted(len(backfill.times), 'day')}{bad_days and f' ({bad_days})'}; {tally_of(backfill)}"
    ending = closing(backfill, counted(len(backfill.runs), "run"), tally)
    return as_paragraphs([[title], lines, [*notes(backfill), *_undated(backfill), *ending]])


def _troubles_by_first_day(backfill: BackfillResult) -> dict[date, list[str]]:
    """What goes wrong in the same words on several days is told once."""
    days_of: dict[str, list[date]] = {}
    for day, runs in backfill.days.items():
        lines = [line for run in runs for line in _troubles(run, is_named=len(runs) > 1)]
        for line in dict.fromkeys(lines) if runs else [f"  {one_line(backfill.not_run[day])}"]:
            days_of.setdefault(line, []).append(day)
    told: dict[date, list[str]] = {}
    for line, (first, *later) in days_of.items():
        told.setdefault(first, []).append(line + f" (likewise on {as_ranges(later)})" * bool(later))
    return told


def _troubles(run: RunResult, is_named: bool) -> Iterator[str]:
    """Checks that could not run for one reason share a line."""
    alike: dict[tuple[str, str, str], list[str]] = {}
    for check in sorted(run.checks, key=lambda check: check.severity):
        if check.needs_attention:
            alike.setdefault((check.label, check.message, check.error_rows_in_words), []).append(check.name)
    for (label, message, error_rows), names in alike.items():
        subject = f"{run.name}: " * is_named + shorten(", ".join(names), _NAMES_LENGTH)
        words = one_line(f"{subject}: {message}{error_rows and f'; {error_rows}'}")
        yield f"  {style(label.ljust(5), fg=COLOURS[label], bold=True)}  {words}"


def _undated(backfill: BackfillResult) -> Iterator[str]:
    if backfill.undated:
        fate = "Run on the same rows for every day" if backfill.runs_undated else "Left out, as the same on every day"
        yield one_line(f"{fate}: {shorten(', '.join(backfill.undated), _NAMES_LENGTH)}")
