"""What a group is told of a backfill: one message, however many days went wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dq_task.alerts.message import NAME_LENGTH, Message, line, worst_first
from dq_task.alerts.run_messages import run_message
from dq_task.batch_results import BackfillResult
from dq_task.text import Phrase, shorten

if TYPE_CHECKING:
    from dq_task.alerts.channel import Channel

_RUNS_DESCRIBED = 50


def backfill_message(backfill: BackfillResult, channel: Channel) -> Message | None:
    language = channel.entry.language
    news = [(run, message) for run in backfill.runs if (message := run_message(run, channel))]
    messages = [message for _, message in news]
    troubled = {run.time.date() for run, message in news if message.status != "recovered"}
    if channel.group == channel.config.entries.alert_routes.error:
        troubled.update(backfill.not_run)
        for day, reason in backfill.not_run.items():
            headline = Phrase(f"{day} was not run", f"{day} 未运行").say(language)
            messages.append(Message("error", headline, [line(reason)], language, facts={"day": str(day)}))
    if not messages:
        return None
    messages = worst_first(messages)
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
        list(dict.fromkeys(owner for message in messages for owner in message.owners)),
        facts | {"exit_status": backfill.exit_status, "runs": [each.facts for each in messages[:_RUNS_DESCRIBED]]},
        Phrase("the output of the backfill", "补数的输出").say(language),
    )
