"""A table that changes between one of a run's queries and the next."""

import re
from itertools import count
from threading import Lock

import pytest

from tests.support.project import parts, read_csv
from tests.support.relay import relay_to

READS_THE_TABLE = re.compile(rb'FROM (\S+\.)?[`"]?moving\b')


@pytest.fixture
def changing(pipeline, server):
    """`changing(check, sql)` has the table changed just before each query that reads it."""
    server.create("moving", "id INT, v INT", [(1, None), (2, 5), (2, 6)])
    with relay_to(server) as relay:

        def changing(checks, sql):
            numbers, lock = count(10), Lock()

            def change(request):
                if READS_THE_TABLE.search(request):
                    with lock:
                        server.execute(sql.format(next(numbers)))

            relay.before_request = change
            pipeline.define(*checks, on={"url": relay.url}, table="moving")
            return pipeline.start()

        yield changing


def test_the_count_is_that_of_the_error_rows_while_bad_rows_arrive(changing):
    checks = {"rule": "not_null", "column": "v"}, {"rule": "unique", "column": "id"}
    run = changing(checks, "INSERT INTO moving VALUES ({0}, NULL), ({0}, NULL)")
    assert run.status == 1, run.output
    for check in run.checks:
        assert 1 < check["actual"] == sum(len(read_csv(part)) - 1 for part in parts(check["error_rows"]))


def test_a_column_that_goes_is_an_error_for_its_checks_alone(changing):
    checks = {"rule": "max", "column": "v", "fail_when": "actual > 9"}, {"rule": "row_count", "fail_when": "actual < 3"}
    run = changing(checks, "ALTER TABLE moving DROP COLUMN IF EXISTS v")
    assert (run.status, [check["outcome"] for check in run.checks]) == (3, ["error", "passed"]), run.output
