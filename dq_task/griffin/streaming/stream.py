"""A stream's two steps: take a micro-batch, and measure a window. Each is committed whole, or leaves no trace."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from dq_application.errors import ApplicationError
from dq_application.job.locations import Location
from dq_application.job.model import Transformer
from dq_application.sources.files.stores import store_for
from dq_task.griffin.batch import measure
from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import LOST_STATE, Findings, RunError
from dq_task.griffin.rules import add_rules
from dq_task.griffin.sinks import Delivery, open_sinks
from dq_task.griffin.streaming.absent_fields import AbsentFields
from dq_task.griffin.streaming.backlog import next_ends, note_cluster, note_partitions, plan_backlog, skip_empty_steps
from dq_task.griffin.streaming.bad_messages import sweep_bad
from dq_task.griffin.streaming.cache import Cache
from dq_task.griffin.streaming.field_reads import fields_read
from dq_task.griffin.streaming.intake import check_pre_proc, take_in
from dq_task.griffin.streaming.kafka import Kafka
from dq_task.griffin.streaming.layout import layout_of
from dq_task.griffin.streaming.state import State, StateFolder
from dq_task.griffin.streaming.window import StreamWindow, oldest_needed
from dq_task.griffin.streaming.window_sources import attach_window, batch_sources, open_sources
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts import Ledger
from dq_task.store.errors import StoreError
from dq_task.text import printable

logger = logging.getLogger("dq_task")


class Stream:
    def __init__(
        self,
        definition: Definition,
        venue: Venue,
        say: Callable[[str], None],
        show: Callable[[Document], None],
        accepts_lost_state: bool = False,
    ) -> None:
        """Raises InputError for a wrong file, and RunError if the stream is running already or has lost its state."""
        self._definition, self._venue, self._show = definition, venue, show
        self.layout, self._sinks = layout_of(definition, venue.env), open_sinks(definition, venue, say)
        self.folder, self._absent = StateFolder(venue.config, definition.name), AbsentFields(self.layout)
        with ExitStack() as stack:
            self._kafkas = {feed.key: stack.enter_context(closing(Kafka(feed.settings))) for feed in self.layout.feeds}
            self._ledger = stack.enter_context(Ledger(definition, venue))
            stack.enter_context(self.folder.locked())
            self.state = self.folder.load()
            with self._step():
                self._check_state(accepts_lost_state)
                self._start()
            self.close = stack.pop_all().close

    def take(self, now: int) -> None:
        """One micro-batch: all that Kafka holds, or the next share of a backlog, whose window is then due at once."""
        with self._step():
            state, feeds = self.state, self.layout.feeds
            extents = {feed.key: self._kafkas[feed.key].extents() for feed in feeds}
            for feed in feeds:
                note_cluster(state, feed, self._kafkas[feed.key].cluster)
                note_partitions(state, feed, extents[feed.key])
            backlog = state.backlog or plan_backlog(state, extents)
            is_large = backlog.steps > 1
            if is_large and state.due is not None:
                return
            state.latest = tmst = max(now, state.latest + 1)
            state.measured = state.measured or tmst - 1
            skip_empty_steps(backlog, state, feeds)
            new_draft = partial(Draft, self._definition.name, self._venue, tmst)
            for feed in feeds:
                ends = next_ends(backlog, feed, extents[feed.key])
                with closing(self._kafkas[feed.key].read(state.offsets[feed.key], ends, is_large)) as pieces:
                    take_in(feed, pieces, new_draft, self.folder, state, self._absent)
            backlog.done += 1
            state.backlog = backlog if backlog.done < backlog.steps else None
            state.ready = min(feed.source.checkpoint.ready_at(tmst) for feed in feeds)
            state.due = tmst if is_large else state.due

    def process(self, until: int | None = None) -> None:
        """The window that is due, or else the one up to `until`, by default the lowest ready time."""
        end = self.state.due or until or self.state.ready
        if end <= self.state.measured:
            return
        if self.state.due is None:
            with self._step():
                self.state.due, self.state.latest = end, max(end, self.state.latest)
        window, documents = StreamWindow(self.layout, self.state, end), []
        with self._step(), self._ledger.noting_failure(end):
            if self._has_news(window):
                documents = self._measure(window)
            for document in documents:
                self._show(document)
            self._move_past(window)

    def _check_state(self, accepts_loss: bool) -> None:
        """A time is committed before it has a document, so a later document shows a state that is missing or old."""
        if (last := self._ledger.last_streamed()) <= self.state.latest:
            return
        time = datetime.fromtimestamp(last // 1000, self._venue.config.timezone)
        fault = f"{LOST_STATE}: it has measured up to {time:%Y-%m-%d %H:%M:%S}, and {self.folder.path} does not say so"
        if not accepts_loss:
            raise RunError(
                f"{fault}. Bring that folder back. To start afresh, which may skip messages or count them twice, "
                "add --accept-lost-state; on the server, stop the job and start it"
            )
        logger.warning(f"{fault}. It starts afresh, so messages may be skipped or counted twice")
        self.state = State(latest=last)

    def _start(self) -> None:
        state, venue = self.state, self._venue
        if not state.offsets:
            logger.info(f"{self.folder.path} has no offsets yet, so the stream starts where auto.offset.reset says")
        if state.scratch:
            with suppress(OSError, ApplicationError):
                store_for(state.scratch, venue.storage).remove(Location.of(state.scratch).url)
        state.scratch = venue.scratch
        sweep_bad(self.folder, state.latest)
        if venue.env.spark.init_clear:
            state.message_schemas = {}
            state.row_schemas = {name: each for name, each in state.row_schemas.items() if state.chunks.get(name)}
        state.chunks = {name: cache.chunks for name, cache in self._caches.items()}
        self._find_mistakes()

    def _find_mistakes(self) -> None:
        """Now, and not at the first message. What fails for want of a column must wait until then."""
        for feed in self.layout.feeds:
            check_pre_proc(feed, Draft(self._definition.name, self._venue, 0), self.folder)
        blank = State()
        draft = self._draft(window := StreamWindow(self.layout, blank, 0))
        caches = {name: Cache(self.folder, blank, name) for name in self._caches}
        with suppress(RunError):
            attach_window(draft, self._definition, self.layout, window, caches, self.folder, self._absent)
            add_rules(draft, self._definition)

    @property
    def _caches(self) -> dict[str, Cache]:
        return {source.cache: Cache(self.folder, self.state, source.cache) for source in self.layout.sources}

    def _draft(self, window: StreamWindow) -> Draft:
        wants_records = self._sinks.want_records or self._ledger.wants_records
        return Draft(self._definition.name, self._venue, window.end, wants_records, window)

    def _has_news(self, window: StreamWindow) -> bool:
        """Rows that no window has read, or missed ones that a batch connector may match by now."""
        has_batch = bool(batch_sources(self._definition, self.layout))
        for source in self.layout.sources:
            after, until = window.span(source)
            if not (has_batch and source.is_updatable):
                after = window.start + source.checkpoint.shifts[1]
            if self._caches[source.cache].within(after, until):
                return True
        return False

    def _measure(self, window: StreamWindow) -> list[Document]:
        findings = self._findings(window)
        if doubt := self._absent.doubt(self.state):
            logger.warning(printable(f"{doubt}; until one has, it is NULL. Is it misspelt?"))
        documents = window.documents(findings.metrics, self._definition, self._venue)
        self._sinks.deliver(
            Delivery(window.end, documents, findings.records, is_streaming=True, settled=window.settled)
        )
        self._ledger.record(documents, replace(findings, metrics=tuple(window.accepted), doubt=doubt))
        self._update_sources(window, findings)
        return documents

    def _findings(self, window: StreamWindow) -> Findings:
        """A job that fails for want of a field is run again, with that field as NULL."""
        while True:
            draft, caches = self._draft(window), self._caches
            finish = attach_window(draft, self._definition, self.layout, window, caches, self.folder, self._absent)
            first_rule = len(draft.transformers)
            try:
                findings = measure(draft, self._definition)
            except RunError:
                if self._note_absent(draft.transformers[first_rule:], has_failed=True):
                    continue
                raise
            self._note_absent(draft.transformers[first_rule:], has_failed=False)
            self._after_commit.append(finish)
            return findings

    def _note_absent(self, rules: list[Transformer], has_failed: bool) -> bool:
        sources, has_news = open_sources(self._definition, self.layout), False
        read = fields_read(rules, sources)
        for name, cache in sources.items():
            paths = (path for table, path in read if table == name)
            has_news |= self._absent.note(cache, self._caches[cache].row_type, paths, has_failed)
        return has_news

    def _update_sources(self, window: StreamWindow, findings: Findings) -> None:
        """Not one with a batch connector too, whose rows would be cached and also read again."""
        mixed = {part.name for part in batch_sources(self._definition, self.layout)}
        for source in self.layout.sources:
            updates = [each for each in findings.updates if each.name.lower() == source.name.lower()]
            if source.is_updatable and updates and source.name not in mixed:
                self._caches[source.cache].replace(window.span(source)[1], updates[0].batches())

    def _move_past(self, window: StreamWindow) -> None:
        state, sources = self.state, self.layout.sources
        state.measured, state.due = window.end, None
        state.references_from = window.start if state.backlog else None
        for name, cache in self._caches.items():
            readers = [source for source in sources if source.cache == name]
            cache.purge(min(oldest_needed(source, state) for source in readers))
            cache.compact(min(window.span(source)[1] for source in readers))
        oldest = min(oldest_needed(source, state) for source in sources)
        state.counts = {tmst: counts for tmst, counts in state.counts.items() if tmst > oldest}
        state.values = {tmst: values for tmst, values in state.values.items() if tmst > oldest}

    @contextmanager
    def _step(self) -> Iterator[None]:
        self._after_commit: list[Callable[[], None]] = []
        bad_before = self.state.bad_messages
        try:
            yield
            self.folder.commit(self.state)
            for action in self._after_commit:
                action()
        except (RunError, ApplicationError, StoreError, OSError) as error:
            self.state = self.folder.load()
            sweep_bad(self.folder, self.state.latest)
            self.folder.sweep(self.state)
            raise RunError(str(error)) from None
        finally:
            self._venue.clear_scratch()
        self.folder.sweep(self.state)
        if self.state.bad_messages != bad_before:
            sweep_bad(self.folder, self.state.latest)
