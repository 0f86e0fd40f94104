"""A result as JUnit XML, which CI systems display. It has only what the schema of Jenkins' xUnit plugin allows."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dq_task.batch_results import BackfillResult, BatchResult
from dq_task.results import CheckResult, Outcome, RunResult
from dq_task.text import counted, one_line

_TAGS = {Outcome.FAILED: "failure", Outcome.ERROR: "error", Outcome.NO_BASELINE: "skipped"}


def junit_report(result: RunResult) -> bytes:
    runs = result.runs if isinstance(result, BatchResult) else (result,)
    suites = Element("testsuites", name=one_line(result.name))
    suites.extend([_test_suite(run, name) for run, name in zip(runs, _names(runs, result), strict=True)])
    for day, reason in result.not_run.items() if isinstance(result, BackfillResult) else ():
        name = one_line(f"{result.name} {day}")
        case = SubElement(SubElement(suites, "testsuite", name=name), "testcase", name="backfill", classname=name)
        SubElement(case, "error", type="error", message=one_line(reason)).text = one_line(reason)
    for suite in suites:
        _count(suite, tests="testcase", failures="failure", errors="error", skipped="skipped")
    _count(suites, tests="testcase", failures="failure", errors="error")
    suites.set("time", f"{result.seconds:.3f}")
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True))


def _names(runs: Sequence[RunResult], result: RunResult) -> list[str]:
    """They must differ, since CI systems keep only one of several cases with the same names."""
    names = [f"{run.name} {run.time:%Y-%m-%d}" if isinstance(result, BackfillResult) else run.name for run in runs]
    counts = Counter(names)
    return [
        one_line(name if counts[name] == 1 else f"{name} ({run.file or run.id})")
        for name, run in zip(names, runs, strict=True)
    ]


def _count(element: Element, **tags: str) -> None:
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _test_suite(run: RunResult, name: str) -> Element:
    suite = Element("testsuite", name=name, timestamp=f"{run.started_at:%Y-%m-%dT%H:%M:%S}", time=f"{run.seconds:.3f}")
    if run.file:
        suite.set("file", one_line(run.file))
    # Checks share their queries, so none has a time of its own.
    suite.extend([_test_case(check, name, run.seconds / len(run.checks)) for check in run.checks])
    if run.store_error:
        SubElement(suite, "system-err").text = one_line(f"Not recorded in {run.store}: {run.store_error}")
    return suite


def _test_case(check: CheckResult, suite: str, seconds: float) -> Element:
    # Jenkins shows what is before the last dot as a package.
    group = ".".join(part.replace(".", "_") for part in (suite, one_line(check.check.table.name)))
    case = Element("testcase", name=one_line(check.name), classname=group, time=f"{seconds:.3f}")
    rows = "" if check.rows_checked is None else f": {counted(check.rows_checked, 'row')} checked"
    waiver = check.waiver.described().english if check.waiver else ""
    lines = [check.message, waiver, check.scope + rows, check.error_rows_in_words, *check.check.notes]
    details = "\n".join(one_line(line) for line in lines if line)
    if check.outcome in _TAGS:
        verdict = SubElement(case, _TAGS[check.outcome], message=one_line(check.message))
        if check.needs_attention:
            verdict.set("type", check.label.lower())
        verdict.text = details  # GitLab shows this, and not system-out
    else:
        SubElement(case, "system-out").text = details
    return case
