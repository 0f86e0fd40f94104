"""What a group is told of a run. It has numbers and paths, and values from rows only where a channel asks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dq_task.alerts.message import NAME_LENGTH, Message, Outage, line
from dq_task.configuration.alerts import DEFAULT_GROUP
from dq_task.configuration.config import Config
from dq_task.results import CheckResult, Outcome, RunResult
from dq_task.text import Phrase, counted, digest, shorten

if TYPE_CHECKING:
    from dq_task.alerts.channel import Channel

_KINDS = {
    "BLOCK": ("blocked", "阻断", Phrase("failed", "失败")),
    "ERROR": ("error", "出错", Phrase("could not run", "未能运行")),
    "ALERT": ("alert", "告警", Phrase("failed", "失败")),
    "WAIVED": ("waived", "已豁免", Phrase("failed", "失败")),
    "RECOVERED": ("recovered", "已恢复", Phrase("recovered", "已恢复")),
}
"""The worst first: a message's status, the label in Chinese, and what a headline says of such checks."""
_NAMES_SHOWN = 5


def run_message(run: RunResult, channel: Channel) -> Message | None:
    checks = [result for result in run.checks if channel.group in _groups(result)]
    if not checks:
        return None
    language, ordered = channel.entry.language, sorted(checks, key=lambda result: list(_KINDS).index(_label(result)))
    owners = list(dict.fromkeys(result.check.audience.owner for result in ordered if result.check.audience.owner))
    paragraphs = [_opening(run, owners), *(_lines(run, alike, channel.entry.rows) for alike in _by_cause(ordered))]
    facts = {key: value for key, value in run.to_dict().items() if not key.startswith("alerts_")}
    described = [{**result.to_dict(), "recovered": bool(result.recovers)} for result in checks]
    return Message(
        status=_KINDS[_label(ordered[0])][0],
        headline=_headline(run, ordered).say(language),
        paragraphs=["\n".join(line(phrase.say(language)) for phrase in phrases) for phrases in paragraphs],
        language=language,
        owners=owners,
        facts={"group": channel.group, **facts, "checks": described},
        elsewhere=Phrase(f"the output of run {run.id}", f"运行 {run.id} 的输出").say(language),
        outage=_outage(run, checks),
    )


def unheard(run: RunResult, config: Config) -> bool:
    """Any other group is known to exist, and one that is empty is meant to be silent."""
    groups = config.entries.alerts
    return bool(groups) and DEFAULT_GROUP not in groups and any(DEFAULT_GROUP in _groups(each) for each in run.checks)


def _groups(result: CheckResult) -> set[str]:
    """A recovery goes to those who heard of the trouble."""
    audience = result.check.audience
    troubles = [(past.outcome, past.blocking) for past in result.recovers]
    troubles += [(outcome, result.check.blocks) for outcome in (result.outcome, result.unrecorded) if outcome]
    return {
        audience.error if outcome is Outcome.ERROR else audience.block if blocking else audience.alert
        for outcome, blocking in troubles
        if outcome in (Outcome.ERROR, Outcome.FAILED)
    }


def _label(result: CheckResult) -> str:
    return "RECOVERED" if result.recovers else result.label


def _headline(run: RunResult, checks: Sequence[CheckResult]) -> Phrase:
    name, counts = shorten(run.name, NAME_LENGTH), Counter(_KINDS[_label(result)][2] for result in checks)
    return Phrase(
        f"{name}: " + ", ".join(f"{counted(count, 'check')} {verb.english}" for verb, count in counts.items()),
        f"{name}：" + "，".join(f"{count:,} 项检查{verb.chinese}" for verb, count in counts.items()),
    )


def _opening(run: RunResult, owners: Sequence[str]) -> Iterator[Phrase]:
    time = f"{run.time:%Y-%m-%d %H:%M:%S} {run.time.tzinfo}"
    yield Phrase(f"Business time {time}", f"业务时间 {time}")
    if owners:
        yield Phrase(f"Owner: {', '.join(owners)}", f"负责人：{'、'.join(owners)}")
    if run.store_error:
        yield Phrase(f"Not recorded in {run.store}: {run.store_error}", f"未能保存到 {run.store}：{run.store_error}")


def _by_cause(checks: Sequence[CheckResult]) -> list[list[CheckResult]]:
    """Checks that could not run for one reason share a paragraph."""
    alike: dict[object, list[CheckResult]] = {}
    for position, result in enumerate(checks):
        is_unmeasured = result.outcome is Outcome.ERROR and result.actual is None
        alike.setdefault(result.message if is_unmeasured else position, []).append(result)
    return list(alike.values())


def _lines(run: RunResult, alike: Sequence[CheckResult], rows: int) -> Iterator[Phrase]:
    result, label = alike[0], _label(alike[0])
    names = ", ".join(shorten(each.name, NAME_LENGTH) for each in alike[:_NAMES_SHOWN])
    names += f", … ({len(alike):,})" if len(alike) > _NAMES_SHOWN else ""
    yield Phrase(f"{label} {names}", f"【{_KINDS[label][1]}】{names}")
    yield Phrase(result.message, result.chinese or result.message)
    if result.waiver:
        yield result.waiver.described()
    table, count = result.check.table.described(), result.rows_checked
    if count is not None:
        yield Phrase(f"Checked: {counted(count, 'row')} of {table.english}", f"范围：{table.chinese}，共 {count:,} 行")
    elif all(each.check.table == result.check.table for each in alike):
        yield Phrase(f"Checked: {table.english}", f"范围：{table.chinese}")
    if result.error_rows and not result.recovers:
        written = result.error_rows_described()
        yield Phrase(f"See {written.english}", written.chinese)
        if rows:
            from dq_task.error_rows import first_rows

            yield from (Phrase(*[" | ".join(row)] * 2) for row in first_rows(result.error_rows, rows, run.storage))


def _outage(run: RunResult, checks: Sequence[CheckResult]) -> Outage | None:
    errors = [
        run.store_error or result.message
        for result in checks
        if result.outcome is Outcome.ERROR and result.unrecorded is not Outcome.FAILED
    ]
    ended = [
        result.recovers[0].message for result in checks if [past.outcome for past in result.recovers] == [Outcome.ERROR]
    ]
    causes = errors or ended
    return Outage(digest(sorted(set(causes))), not errors, len(causes) == len(checks)) if causes else None
