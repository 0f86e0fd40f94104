"""Random checks on random tables give the reference's answer from every source, wherever the planner puts the work.

DQ_TEST_CASES sets how many cases each test runs, and DQ_TEST_SEED which.
"""

import os
from functools import partial
from random import Random
from zoneinfo import ZoneInfo

import pytest

from dq_application.dialects.database import DatabaseDialect
from dq_application.planner import repeats
from tests.properties.cases import random_case
from tests.properties.reference import Reference
from tests.properties.seeds import case_count
from tests.properties.sources import in_csv, in_database, in_parquet
from tests.properties.tables import ZONES, edited, random_rows
from tests.properties.trial import Trial

CASES = case_count(40)
SEED = int(os.environ.get("DQ_TEST_SEED", "5"))
CASES_PER_TABLE = 200


@pytest.fixture(params=["parquet", "csv", "mariadb", "postgres"])
def rounds(request, tmp_path):
    """`rounds()` yields a seed, a Trial and its cases for each table in turn. That seed alone repeats the round."""
    if request.param in ("parquet", "csv"):
        (folder := tmp_path / "data").mkdir()
        datasource, put = {"path": str(folder)}, partial(in_csv if request.param == "csv" else in_parquet, folder)
    else:
        database = request.getfixturevalue(request.param)
        datasource, put = database.datasource, partial(in_database, database)

    def each(engine="embedded"):
        for seed, done in enumerate(range(0, CASES, CASES_PER_TABLE), SEED):
            random = Random(seed)
            rows = random_rows(random)
            reference = Reference(put("t", rows), put("u", edited(rows, random)), ZoneInfo(random.choice(ZONES)))
            cases = [random_case(random) for _ in range(min(CASES_PER_TABLE, CASES - done))]
            yield seed, Trial(tmp_path, datasource, reference, engine), cases

    return each


def assert_agreement(rounds, **options):
    found = []
    for seed, trial, cases in rounds:
        lines = [f"seed {seed}: {line}" for line in trial.differences(cases, **options)]
        print(*lines, f"seed {seed}: ran {len(cases)} cases", sep="\n", flush=True)
        found += lines
    assert len(found) == 0, "see the output"


def test_with_error_rows(rounds):
    assert_agreement(rounds())


def test_counts_alone(rounds):
    assert_agreement(rounds(), writes_rows=False)


def test_in_the_engine_as_for_a_large_table(rounds, monkeypatch):
    monkeypatch.setattr(DatabaseDialect, "refusal", lambda *_, **__: "anything")
    monkeypatch.setattr(repeats, "FEWEST_BYTES", 0)
    monkeypatch.setattr(repeats, "FEWEST_ROWS", 0)
    assert_agreement(rounds())


@pytest.mark.services
def test_on_spark(rounds, spark):
    assert_agreement(rounds("spark"))
