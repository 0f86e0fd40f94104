"""What a stream's baselines need of its many results. Each day is read from the store once, and then kept up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Context, Decimal
from functools import reduce

from dq_task.check import Check, PastValue
from dq_task.fail_when import Comparison
from dq_task.store.timed_store import TimedStore
from dq_task.verdict.baselines import window
from dq_task.verdict.omissions import Omissions

_EXACT = Context(prec=1000)
_DAY = timedelta(days=1)
_SAMPLED_MINUTES = 10


@dataclass
class _Day:
    values: dict[datetime, Decimal]
    """The last revision of each time. Of a day that is over, only what `usual` needs."""
    total: Decimal
    runs: int

    def put(self, time: datetime, value: Decimal) -> None:
        self.total = _EXACT.add(_EXACT.subtract(self.total, self.values.get(time, 0)), value)
        self.runs += time not in self.values
        self.values[time] = value


class StreamHistory:
    """Of one check's series."""

    def __init__(self, check: Check, omissions: Omissions) -> None:
        self._check, self._omissions = check, omissions
        self._days: dict[datetime, _Day] = {}

    def is_for(self, check: Check, omissions: Omissions) -> bool:
        return (check.series, omissions) == (self._check.series, self._omissions)

    def before(self, time: datetime, store: TimedStore) -> Sequence[PastValue] | None:
        """Without that time's own earlier revisions. None if the store cannot be read."""
        start, end = window(self._check.comparison, time)
        self._days = {midnight: day for midnight, day in self._days.items() if midnight >= start - _DAY}
        history = []
        for midnight in (start + _DAY * number for number in range((end - start).days)):
            if (day := self._days.get(midnight) or self._read(midnight, store)) is None:
                return None
            self._days[midnight] = day
            if self._check.comparison is Comparison.USUAL:
                history += [PastValue(*pair) for pair in day.values.items()]
            elif runs := day.runs - ((own := day.values.get(time.replace(tzinfo=None))) is not None):
                history.append(PastValue(midnight, _EXACT.subtract(day.total, own or 0), runs=runs))
        return history

    def add(self, time: datetime, value: Decimal) -> None:
        midnight, _ = window(Comparison.DAILY_AVG, time)
        if self._check.comparison is not Comparison.DAILY_AVG:
            self._days.pop(midnight, None)
        elif midnight in self._days:
            self._days[midnight].put(time.replace(tzinfo=None), value)

    def _read(self, midnight: datetime, store: TimedStore) -> _Day | None:
        comparison = self._check.comparison
        (history,) = store.history([replace(self._check, comparison=Comparison.DAILY_AVG)], midnight, self._omissions)
        if history is None:
            return None
        values = {past.time: past.value for past in history}
        total, runs = reduce(_EXACT.add, values.values(), Decimal(0)), len(values)
        if comparison is Comparison.USUAL:
            sampled = {(time.hour, time.minute // _SAMPLED_MINUTES): time for time in sorted(values, reverse=True)}
            return _Day({time: values[time] for time in sampled.values()}, total, runs)
        return _Day(values if comparison is Comparison.DAILY_AVG else {}, total, runs)
