"""Gets alerts through: to all channels at once, or else by a later run. Whatever happens here, verdicts stand."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from dq_application.job.database import Database
from dq_task.alerts.channel import Channel, channels_of
from dq_task.alerts.message import Message, summary_of
from dq_task.alerts.refusals import PAUSE_SECONDS, UndeliveredError, no_answer
from dq_task.background import in_background
from dq_task.configuration.config import Config
from dq_task.results import Delivery
from dq_task.store.timed_store import TimedStore
from dq_task.text import Phrase, digest

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from dq_task.store.outbox import Kept, Parcel

DEADLINE_SECONDS = 12
STORE_SECONDS = 5
SPARE_STORE = "alerts.db"
"""In `.dq/`, for when the dead database is the store itself."""

_RATE_REACHED = Phrase(
    "This robot takes no more for now; any further alerts wait for a later run, or for `dq alerts`",
    "本机器人已达发送频率上限；其余告警将由之后的运行或 `dq alerts` 补发",
)

News = Mapping[Channel, Message | None]

logger = logging.getLogger("dq_task")


@dataclass(eq=False)
class _Request:
    channel: Channel
    message: Message
    store: TimedStore | None = None
    parcel: Parcel | None = None
    failure: UndeliveredError | None = field(default_factory=lambda: no_answer(DEADLINE_SECONDS))


@dataclass
class _Mailbag:
    requests: list[_Request] = field(default_factory=list)
    folded: int = 0


def deliver(
    compose: Callable[[Channel], Message | None], config: Config, store: TimedStore, only_due: bool = True
) -> Delivery:
    """Send each channel what `compose` has for it, and what earlier runs could not."""
    news = {channel: compose(channel) for channel in channels_of(config)}
    if not news:
        return Delivery()
    with ExitStack() as stack:
        bags = _collect(news, config, store, only_due, stack)
        requests = [request for bag in bags for request in bag.requests]
        _send_all(requests)
        for keeper in {request.store for request in requests if request.store}:
            keeper.transact(partial(_settle, [each for each in requests if each.store is keeper]), STORE_SECONDS)
    failed = [request for request in requests if request.failure]
    for request in failed:
        fate = "it is kept for a later run" if request.store else "it is not kept"
        logger.warning("an alert was not delivered to %s: %s; %s", request.channel, request.failure, fate)
    reasons = tuple(f"{request.channel}: {request.failure}" for request in failed)
    return Delivery(len(requests) - len(failed), sum(bag.folded for bag in bags), reasons)


def count_unsent(config: Config, store: TimedStore) -> tuple[int, int]:
    """The alerts in the store for this file's channels, and those for any other."""
    from dq_task.store import outbox

    counts = store.transact(outbox.unsent) or {}
    own = sum(counts.get(channel.key, 0) for channel in channels_of(config))
    return own, sum(counts.values()) - own


def _collect(news: News, config: Config, store: TimedStore, only_due: bool, stack: ExitStack) -> list[_Mailbag]:
    """News goes through the first of the store and the spare that will keep it, and otherwise goes unkept."""
    spare_file, bags = config.home / SPARE_STORE, []
    was_working = not store.error
    if bag := _taken(store, news, only_due):
        bags, news = [bag], dict.fromkeys(news)
    if was_working and store.error and any(news.values()):
        logger.warning("the store cannot keep alerts, so %s stands in for it: %s", spare_file, store.error)
    if any(news.values()) or os.path.exists(spare_file):  # noqa: PTH110 (Path.exists may raise)
        config.make_home(str(spare_file))
        spare = stack.enter_context(TimedStore(Database("sqlite", str(spare_file))))
        if bag := _taken(spare, news, only_due):
            bags, news = [bag, *bags], {}
    return [*bags, _Mailbag([_Request(channel, message) for channel, message in news.items() if message])]


def _taken(store: TimedStore, news: News, only_due: bool) -> _Mailbag | None:
    """None if the store could not take the news."""

    def take(connection: Connection) -> _Mailbag:
        from dq_task.store import outbox

        bag = _Mailbag()
        outbox.lock(connection)
        for channel in wanted:
            own = None
            if message := news[channel]:
                own = outbox.add(connection, channel.key, message.title, message.to_json(), message.outage)
                bag.folded += own is None
            parcels = outbox.take(connection, channel.key, *limits[channel], own, only_due and own is None)
            bag.requests += [_Request(channel, _unpacked(parcel, own, channel), store, parcel) for parcel in parcels]
        return bag

    def find_waiting(connection: Connection) -> set[str]:
        from dq_task.store import outbox

        return outbox.waiting(connection, only_due)

    waiting = store.transact(find_waiting, STORE_SECONDS) or set()
    wanted = [channel for channel, message in news.items() if message or channel.key in waiting]
    limits = {channel: _limit(channel) for channel in wanted}  # it imports, which is too slow for under the lock
    return store.transact(take, STORE_SECONDS) if wanted else _Mailbag()


def _limit(channel: Channel) -> tuple[str | None, Mapping[int, int]]:
    """Its rates, which hold for its URL in whichever groups and files that stands."""
    with suppress(Exception):  # sending will report it
        if channel.rates:
            return digest(channel.filled.url), channel.rates
    return None, {}


def _unpacked(parcel: Parcel, own: int | None, channel: Channel) -> Message:
    def restored(kept: Kept) -> Message:
        message, runs = Message.from_json(kept.message), kept.streak or 1
        if kept.id != own:
            since = f"{datetime.fromtimestamp(kept.created_at / 1e6, channel.config.timezone):%Y-%m-%d %H:%M:%S}"
            return message.noting(Phrase(f"Delayed since {since}", f"延迟送达，产生于 {since}"))
        if runs > 1:
            english = f"{runs:,} runs have met this within an hour; those not yet reported will follow in a summary"
            chinese = f"一小时内已有 {runs:,} 次运行出现同样的情况，未单独通知的将稍后汇总发送"
            return message.noting(Phrase(english, chinese))
        return message

    messages = list(map(restored, parcel.contents))
    message = messages[0] if len(messages) == 1 else summary_of(messages)
    return message.noting(_RATE_REACHED) if parcel.is_last else message


def _send_all(requests: Sequence[_Request]) -> None:
    """A request that is still on its way at the deadline counts as failed, and so may arrive twice."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    outcomes: dict[_Request, UndeliveredError | None] = {}

    def serve(channel: Channel) -> None:
        for request in requests:
            if request.channel is channel and time.monotonic() < deadline:
                outcomes[request] = _failure_of(request)

    channels = {request.channel for request in requests}
    wait([in_background(partial(serve, channel)) for channel in channels], timeout=DEADLINE_SECONDS)
    for request, failure in dict(outcomes).items():
        request.failure = failure


def _failure_of(request: _Request) -> UndeliveredError | None:
    if request.parcel:
        if request.parcel.send_at is None:
            return UndeliveredError("the robot has had all the messages that it takes in a minute", PAUSE_SECONDS // 6)
        time.sleep(max(request.parcel.send_at / 1e6 - time.time(), 0))
    try:
        request.channel.send(request.message)
    except UndeliveredError as error:
        return error
    return None


def _settle(requests: Sequence[_Request], connection: Connection) -> None:
    from dq_task.store import outbox

    for request in requests:
        assert request.parcel
        reason, pause = (str(request.failure), request.failure.pause) if request.failure else (None, 0)
        outbox.settle(connection, request.parcel, reason, pause)
