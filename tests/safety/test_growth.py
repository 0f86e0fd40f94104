"""Ten times the job takes about ten times the work at most. Calls are counted, since times vary with the load."""

import cProfile

import pytest

from tests.support.long_history import write_long_history
from tests.support.project import suite

MOST_GROWTH = 12


def calls_of(desk, *command):
    with cProfile.Profile() as profile:
        status = desk.run(*command)
    assert status in (0, 1), desk.out + desk.err
    return sum(entry.callcount for entry in profile.getstats())


def checks(size):
    return ["k"], [
        {"rule": "one_of", "name": f"n{number}", "column": "k", "values": [number]} for number in range(size)
    ]


def columns(size):
    return ["k"] * size * 30, [{"rule": "not_null", "column": "k"}]


def values(size):
    return ["k"], [{"rule": "one_of", "column": "k", "values": [f"v{number}" for number in range(size * 30)]}]


@pytest.mark.parametrize("shape", [checks, columns, values])
def test_a_run(desk, shape):
    def work(size):
        header, listed = shape(size)
        (desk.folder / "t.csv").write_text(f"{','.join(header)}\n{','.join('1' * len(header))}\n")
        desk.write("suite.json", suite(*listed, table="t.csv"))
        return calls_of(desk, "run", "suite.json")

    desk.write("dq.yaml", {"datasources": {"shop": {"path": "."}}})
    work(2)  # imports, and makes the store
    small, large = work(8), work(80)

    assert large < MOST_GROWTH * small


@pytest.mark.services
def test_history_and_its_report(desk):
    def work(size):
        (folder := desk.folder / str(size)).mkdir()
        write_long_history(folder, size)
        options = ("--config", str(folder / "dq.yaml"), "--days", "99")
        desk.run("report", *options, "-o", "report.html")
        return calls_of(desk, "history", *options), calls_of(desk, "report", *options, "-o", "report.html")

    small, large = work(500), work(5000)

    assert all(more < MOST_GROWTH * fewer for fewer, more in zip(small, large, strict=True))
