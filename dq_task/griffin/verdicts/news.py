"""A stream is judged every few seconds, and revises what it said. People hear only of what changes."""

from dataclasses import replace

from sqlalchemy import Connection, func, select

from dq_task.results import CheckResult, Outcome, PastResult, RunResult
from dq_task.store.past_results import last_results
from dq_task.store.rows import naive
from dq_task.store.tables import results


def sifted(run: RunResult, connection: Connection) -> tuple[RunResult, tuple[CheckResult, ...]]:
    """The run less the results that are on record already, and those of the rest that are news."""
    keys = [result.check.key(run.name) for result in run.checks]
    until_then = last_results(connection, keys, run.time, list(Outcome))
    newest = connection.scalar(select(func.max(results.c.business_time)).where(results.c.check_key.in_(keys)))
    until_now = last_results(connection, keys, newest, list(Outcome)) if newest else {}
    changed, news = [], []
    for key, result in zip(keys, run.checks, strict=True):
        before, latest = until_then.get(key, [])[:1], until_now.get(key, [])[:1]
        if any((past.time, past.message) == (naive(run.time), result.message) for past in before):
            continue
        if any(past.time > naive(run.time) for past in latest):  # the past cannot end today's trouble
            result = replace(result, recovers=())
        changed.append(result)
        if result.recovers or not any(_is_alike(past, result) for past in (*before, *latest)):
            news.append(result)
    return replace(run, checks=tuple(changed)), tuple(news)


def _is_alike(past: PastResult, result: CheckResult) -> bool:
    return (past.outcome, past.blocking) == (result.outcome, result.check.blocks)
