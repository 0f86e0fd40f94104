"""What a group is told of a backfill: one message, however many days went wrong."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from dq_task.alerts.message import NAME_LENGTH, Message, line, worst_first
from dq_task.alerts.run_messages import run_message
from dq_task.batch_results import BackfillResult
from dq_task.days import as_ranges
from dq_task.text import Phrase, shorten

if TYPE_CHECKING:
    from dq_task.alerts.channel import Channel

_RUNS_DESCRIBED = 50


def backfill_message(backfill: BackfillResult, channel: Channel) -> Message | None:
    language = channel.entry.language
    news = [(run.time.date(), message) for run in backfill.runs if (message := run_message(run, channel))]
    if channel.group == channel.config.entries.alert_routes.error:
        headline = Phrase("the day was not run", "当天未运行").say(language)
        for day, reason in backfill.not_run.items():
            news.append((day, Message("error", headline, [str(day), line(reason)], language, facts={"day": str(day)})))
    if not news:
        return None
    troubled = {day for day, message in news if message.status != "recovered"}
    messages = worst_first(list(_each_once(news)))
    every_run = worst_first([message for _, message in news])
    first, last, days = backfill.times[0].date(), backfill.times[-1].date(), len(backfill.times)
    name = shorten(backfill.name, NAME_LENGTH)
    headline = Phrase(
        f"{name}: backfill, with trouble on {len(troubled):,} of {days:,} days",
        f"{name}：补数 {days:,} 天，{len(troubled):,} 天有问题",
    ).say(language)
    opening = Phrase(f"Business days {first} to {last}", f"业务日期 {first} 至 {last}").say(language)
    facts = {"group": channel.group, "name": backfill.name, "from": str(first), "to": str(last)}
    return Message(
        messages[0].status,
        headline,
        [opening, *(message.gist for message in messages)],
        language,
        list(dict.fromkeys(owner for message in every_run for owner in message.owners)),
        facts | {"exit_status": backfill.exit_status, "runs": [each.facts for each in every_run[:_RUNS_DESCRIBED]]},
        Phrase("the output of the backfill", "补数的输出").say(language),
    )


def _each_once(news: Sequence[tuple[date, Message]]) -> Iterator[Message]:
    """Of those whose gists differ only in the day, the first, with a note of the other days."""
    alike: dict[tuple[str, ...], list[tuple[date, Message]]] = {}
    for day, message in news:
        alike.setdefault((message.title, *message.worst_check), []).append((day, message))
    for (_, first), *later in alike.values():
        days = line(as_ranges(day for day, _ in later))
        yield first.noting(Phrase(f"Likewise on {days}", f"{days} 情况相同")) if later else first
