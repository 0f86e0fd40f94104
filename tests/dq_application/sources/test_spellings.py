"""Dates and numbers in a CSV file mean the same however they are spelled, or the message names the option."""

from datetime import date, datetime

import pytest

from dq_application.job.model import FileReader
from tests.support.jobs import answer


@pytest.fixture
def ask(tmp_path, engine):
    def ask(values, sql, **options):
        (tmp_path / "t.csv").write_text("n;v\n" + "".join(f"{n:02};{v}\n" for n, v in enumerate(values)), "utf-8")
        rows = answer(FileReader("t", str(tmp_path / "t.csv"), "csv", tuple(options.items())), sql, engine)
        return rows if isinstance(rows, str) else [row[0] if len(row) == 1 else row for row in rows]

    return ask


DAYS = "SELECT to_date(v) FROM t ORDER BY n"
NUMBERS = "SELECT v + 0 FROM t ORDER BY n"
MARCH_14 = [
    *("2024-03-14", "2024/3/14", "2024.03.14", "2024年3月14日", "20240314", " 2024-3-14 "),
    *("14/03/2024", "14.3.2024", "14-03-2024", "3/14/2024", "14 Mar 2024", "14-MAR-2024", "March 14, 2024"),
]


def test_each_spelling_of_a_day_is_that_day_and_keeps_its_text(ask):
    sql = "SELECT v, to_date(v) FROM t WHERE v = '2024-03-14' AND v IN ('2024-03-14', '2024-03-15') ORDER BY n"

    assert ask([*MARCH_14, "15/03/2024", "soon", ""], sql) == [(text, date(2024, 3, 14)) for text in MARCH_14]


def test_times_of_day(ask):
    times = {
        "2024-03-14T09:30:00": datetime(2024, 3, 14, 9, 30),
        "2024/3/14 9:30": datetime(2024, 3, 14, 9, 30),
        "14.03.2024 23:59:59.25": datetime(2024, 3, 14, 23, 59, 59, 250000),
        "3/14/2024 1:05:10 PM": datetime(2024, 3, 14, 13, 5, 10),
        "Mar 14 2024 12:05am": datetime(2024, 3, 14, 0, 5),
        "4 Sept. 2024 12:00 PM": datetime(2024, 9, 4, 12),
        "2024/03/14 09:30:00+08:00": datetime(2024, 3, 14, 1, 30),
        "31/02/2024": None,
        "3/14/2024 13:05 PM": None,
    }

    assert ask(times, "SELECT to_timestamp(v) FROM t ORDER BY n") == list(times.values())


def test_filters_and_extremes_follow_the_calendar(ask):
    values = ["31.12.2023 23:00", "01.02.2024 8:00", "2024-02-01T07:00:00", "15.02.2024 09:00", "02.03.2024 0:00"]
    sql = "SELECT count(*), min(v), max(v) FROM t WHERE v BETWEEN '2024-02-01 08:00' AND '2024-03-01'"

    assert ask(values, sql) == [(2, "2024-02-01 08:00:00", "2024-02-15 09:00:00")]


def test_two_columns_of_dates_compare_as_dates(ask):
    sql = "SELECT a.n, b.n FROM t a JOIN t b ON a.v < b.v"

    assert ask(["31 Dec 2023", "01 Jan 2024"], sql) == [("00", "01")]


def test_text_functions_see_the_text_of_the_file(ask):
    sql = "SELECT to_date(v, 'dd/MM/yyyy') FROM t WHERE v = '01/02/2024' AND v LIKE '01/%'"

    assert ask(["01/02/2024"], sql) == [date(2024, 2, 1)]


@pytest.mark.parametrize(
    ("values", "options", "day"),
    [
        (["01/02/2024"], {"date_order": "dmy"}, date(2024, 2, 1)),
        (["01/02/2024"], {"date_order": "MDY"}, date(2024, 1, 2)),
        (["01/02/2024"], {"date_order": "ymd"}, None),
        (["01/02/2024", "13/02/2024"], {}, date(2024, 2, 1)),
        (["01/02/2024", "02/13/2024"], {}, date(2024, 1, 2)),
        (["05/5/2024"], {}, date(2024, 5, 5)),
        (["02/13/2024"], {"date_order": "dmy"}, None),
        (["01/02/2024", "call back", "no answer"], {}, None),
    ],
)
def test_the_option_or_the_column_settles_the_order(ask, values, options, day):
    assert ask(values, DAYS, **options)[0] == day


@pytest.mark.parametrize(
    ("values", "sql", "complaint"),
    [
        (["07/08/2031"], DAYS, "`date_order`"),
        (["07/08/2031", "13/02/2024", "02/13/2024"], DAYS, "`date_order`"),
        (["2024-03-14"] * 300 + ["07/08/2031"], "SELECT count(*) FROM t WHERE v > '2024-01-01'", "`date_order`"),
        (["14/03/31"], DAYS, "year has two digits"),
        (["42031"], "SELECT n FROM t WHERE v > '2024-01-01'", "a spreadsheet's days"),
        (["31", "n/a"], "SELECT sum(v) FROM t", "text that is no number"),
        (["31", "n/a"], "SELECT sum(v * n) FROM t", "text that is no number"),
        (["31", "n/a"], "SELECT max(round((1 + v) / 2)) FROM t", "text that is no number"),
        (["$31"], "SELECT avg(v) FROM t", "text that is no number"),
        (["2.031,56"], NUMBERS, "`decimal_mark`"),
        (["7"] * 300 + ["2,031"], "SELECT sum(v) FROM t", "`decimal_mark`"),
    ],
)
def test_a_doubt_names_the_column_and_not_its_value(ask, values, sql, complaint):
    message = ask(values, sql)

    assert message.startswith("the column v holds")
    assert complaint in message
    assert "31" not in message


@pytest.mark.parametrize(
    ("values", "options", "numbers"),
    [
        (["1.234,56", "-12,5", "1.234", "1\u00a0234,5", "7"], {"decimal_mark": ","}, [1234.56, -12.5, 1234, 1234.5, 7]),
        (["1,234", "1.234", "12,5", "1'234.5"], {"decimal_mark": "."}, [1234, 1.234, None, 1234.5]),
        (["12.50", "0.123", "1234.567", "(1.5)", "+1.250"], {"decimal_mark": ","}, [None, None, None, None, 1250]),
        (["1,234.5", "12,000"], {}, [1234.5, 12000]),
        (["(5.5)", "5.5-", "−5.5", "(5", "-5-"], {}, [-5.5, -5.5, -5.5, None, None]),
        (["(1.234,5)", "−0,5"], {"decimal_mark": ","}, [-1234.5, -0.5]),
        (["1,2", "red", "green"], {}, [None, None, None]),
    ],
)
def test_numbers(ask, values, options, numbers):
    assert ask(values, NUMBERS, **options) == numbers


def test_a_number_is_read_alike_in_filters_and_casts(ask):
    sql = "SELECT v, CAST(CAST(trim(v) AS DECIMAL(8, 2)) AS STRING) FROM t WHERE v > 1000"

    assert ask(["1.234,5", "999,99"], sql, decimal_mark=",") == [("1.234,5", "1234.50")]


def test_text_that_is_no_number_may_be_skipped_on_purpose(ask):
    values = ["1.5", "n/a", "", "2"]

    assert ask(values, "SELECT sum(CAST(v AS DOUBLE)), sum(v) FILTER (WHERE v <> 'n/a') FROM t") == [(3.5, 3.5)]
    assert ask(values, "SELECT sum(v) FROM t WHERE v <> 'n/a'") == [3.5]
    assert ask(values, "SELECT sum(CAST(v AS DOUBLE) * 2), sum(v + 0), count(v * 2) FROM t") == [(7, 3.5, 2)]
    assert ask(values, "SELECT sum(v * 2), sum(CASE WHEN v * 2 > 3 THEN 1 END) FROM t WHERE v <> 'n/a'") == [(7, 1)]


def test_two_columns_of_numbers_are_ordered_as_numbers(ask):
    sql = "SELECT a.n, b.n FROM t a JOIN t b ON a.v < b.v"

    assert ask(["9.5", "10"], sql) == ask(["9007199254740992", "9007199254740993"], sql) == [("00", "01")]


def test_an_order_does_not_let_short_years_be_compared_as_text(ask):
    assert "two digits" in ask(["28/02/24"], "SELECT n FROM t WHERE v > '2024-03-01'", date_order="dmy")


def test_an_unknown_choice_is_refused(ask):
    assert ask(["1"], NUMBERS, date_order="ydm") == "`date_order` should be dmy or mdy or ymd"
