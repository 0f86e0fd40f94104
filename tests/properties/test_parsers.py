"""Whatever the text, each of our small parsers gives a value or its own kind of error, in words for the user."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from dq_application.errors import InvalidJobError
from dq_application.job.shards import MOST_SHARDS, shard_names, without_ranges
from dq_task.durations import read_seconds
from dq_task.errors import InputError
from dq_task.inputs.fail_when import parse_fail_when
from dq_task.placeholders import Placeholders
from dq_task.placeholders.date_parsing import parse_time
from dq_task.quartz import quartz_cron
from dq_task.server.schedules.cron import Cron
from tests.properties.seeds import case_count, seeded

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2024, 3, 10, 3, 30, tzinfo=ZONE)
NOISE = [*" \n\0'\"\\,.-+*/%$()[]{}#?0１²٣é😀", "..", "00", "9" * 30, "9" * 5000, "1e999999999", "NaN", "(" * 300]
PYTHONS_WORDS = re.compile(
    r"invalid literal|int\(\)|set_int_max|unpack|not in list|must be in (range )?\d|time data|<class"
)


def fill(text):
    placeholders = Placeholders(NOW, {"a": "${b}${b}", "b": "$[yyyy-1]", "loop": "x${loop}", "given": text})
    placeholders.shifted(lambda time: time).timeless("${given}")
    assert isinstance(placeholders.fill(text), str)


def read_time(text):
    pattern, _, time = text.partition("=")
    assert isinstance(parse_time(pattern, time), datetime)


def read_fail_when(text):
    assert parse_fail_when(text).threshold.is_finite()


def read_duration(text):
    assert read_seconds(text) >= 0


def fire(text):
    times = [NOW.astimezone(UTC), *islice(Cron(text).firings(NOW, ZONE), 2)]
    assert times == sorted(set(times))


def convert_cron(text):
    converted = quartz_cron(text)
    assert quartz_cron(converted) == converted


def name_shards(text):
    names = shard_names(text)
    assert 1 <= len(set(names)) == len(names) <= MOST_SHARDS
    assert isinstance(without_ranges(text), str)


# fmt: off
PLACEHOLDERS = [
    "$[yyyyMMdd-1]", "$[HHmmss+3/24/60]", "$[yyyy-MM-dd'T'HH:mm:ssXXX+7*2]", "$[add_months(yyyyMM,-12*2)]", "${a}",
    "$[month_end(yyyy-MM-dd,1)]", "$[year_week(yyyy-MM-dd,5)]", "$[timestamp(yyyyMMddHHmmss-1)]", "${loop}",
    "$[week_last_day(EEEE QQQ ww,2)]", "${system.biz.date}", "t_${0..3}", "2024-02-29", "20240331", "20240231",
]
TIMES = ["yyyy-MM-dd[ HH:mm]=2024-02-29 08:30", "dd MMM yy h a=01 Mar 24 8 PM", "yyyy DDD'T'kk XXX=2024 366T24 +08:00"]
CRONS = [
    "30 2 * * *", "*/5 1-3,7 1,15 JAN-MAR *", "0 0 * * FRI-MON", "0 0 L * 5L", "0 0 * * 1#2", "@daily", "0 0 31 2 *",
    "0 30 2 * * ?", "0 0/5 22-2 L-3 * ? 2024-2030/2", "0 0 0 15W 2 ?", "0 0 12 ? * 6#3", "0 0 0 ? NOV-FEB SATL",
]
PARSERS = {
    fill: (ValueError, PLACEHOLDERS),
    read_time: (ValueError, TIMES),
    read_fail_when: (ValueError, ["actual > 0", "deviation >= 20.5%", "actual - expected <> -1e3", "actual > 1d 6h"]),
    read_duration: (ValueError, ["90s", "1d 12h", "1.5 hours", "2 days 3 min"]),
    fire: (InputError, CRONS),
    convert_cron: (InputError, CRONS),
    name_shards: (InvalidJobError, ["shop_{0..3}.orders_{00..15}", "t_$->{['a', 'b']}", "a_{1,2}, b_${0..1023}"]),
}
# fmt: on


def mutated(random, examples):
    """An example in which a few pieces are dropped, or replaced by noise or by pieces of another."""
    pieces, others = (re.findall(r"[A-Za-z_]+|[0-9]+|.", random.choice(examples)) for _ in range(2))
    for _ in range(random.choice([1, 1, 2, 4])):
        start = random.randint(0, len(pieces))
        new = random.choice([random.choice(NOISE), random.choice(others), str(random.randint(0, 40)), ""])
        pieces[start : start + random.randint(0, 1)] = [new]
    return "".join(pieces)


@pytest.mark.parametrize("parse", PARSERS, ids=lambda parse: parse.__name__)
def test_any_text_gives_a_value_or_a_clear_error(parse):
    (expected_error, examples), random = PARSERS[parse], seeded(parse.__name__)
    faults, values = {}, 0
    for text in (mutated(random, examples) for _ in range(case_count(1000))):
        try:
            parse(text)
            values += 1
        except Exception as error:
            if type(error) is not expected_error or not str(error) or PYTHONS_WORDS.search(str(error)):
                faults[re.sub(r"\d+", "0", repr(error))[-60:]] = text[:100]
    assert not faults
    assert values


@pytest.mark.parametrize("text", ["actual < 0.5s", "actual > 1.5s"])
def test_a_threshold_is_never_rounded(text):
    with pytest.raises(ValueError, match="whole number of seconds"):
        parse_fail_when(text)


def test_digits_that_name_no_day_stay_as_they_are():
    earlier = Placeholders(NOW, {"id": "20240231", "day": "20240229"}).shifted(lambda time: time - timedelta(days=1))
    assert earlier.fill("${id} ${day}") == "20240231 20240228"
