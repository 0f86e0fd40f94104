import json

import pytest

import dq_task
from tests.support.project import suite

RUN = ("run", "orders.yaml", "--time", "2024-03-14")
WAIT = ("wait", "orders", "--date", "2024-03-14", "--timeout", "0")
CHECKS = [
    {"rule": "not_null", "column": "id", "tags": "key"},
    {"rule": "unique", "column": "id", "tags": ["key", "慢"]},
    {"rule": "not_null", "column": "channel", "name": "渠道 [web]"},
]


@pytest.fixture(autouse=True)
def orders(folder, save):
    save("orders.yaml", suite(*CHECKS, table="orders"))


@pytest.mark.parametrize(
    "options, names",
    [
        (["--check", "*(ID)"], ["not_null(id)", "unique(id)"]),
        (["--check", "渠道 [web]", "--check", "uniqu?(id)"], ["unique(id)", "渠道 [web]"]),
        (["--tag", "key", "--skip-tag", "慢"], ["not_null(id)"]),
        (["--tag", "key", "--check", "u*"], ["unique(id)"]),
        (["--skip-check", "not_null*"], ["unique(id)", "渠道 [web]"]),
    ],
)
def test_run_compile_and_explain_select_alike(dq, options, names):
    dq(*RUN, *options, "--format", "json")
    result = json.loads(dq.out)
    assert ([check["name"] for check in result["checks"]], result["unselected"]) == (names, 3 - len(names))
    assert dq("compile", "orders.yaml", *options) == 0
    assert {writer["config"]["name"] for writer in json.loads(dq.out)["writers"]} == set(names)
    assert dq("explain", "orders.yaml", *options, "--format", "json") == 0
    assert {name for each in json.loads(dq.out)["statements"] for name in each["checks"]} == set(names)


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--tag", "key", "--tag", "kye"], "tag: no check has the tag 'kye'. Did you mean key?"),
        (["--skip-check", "unique"], "skip-check: no check has the name 'unique'. Did you mean unique(id)?"),
        (["--tag", "慢", "--skip-tag", "key"], "the selection leaves no check to run"),
    ],
)
def test_a_selection_that_matches_nothing_is_wrong(dq, options, complaint):
    assert (dq(*RUN, *options), dq.err) == (2, f"dq: {complaint}\n")


def test_a_pattern_need_match_in_only_one_file_of_a_folder(save):
    save("other.yaml", suite(CHECKS[2], table="orders"))
    result = dq_task.run(".", tags="慢")
    assert ([run.name for run in result.runs], result.unselected) == (["orders"], 3)


def test_a_part_does_not_stand_for_the_whole(dq, webhook):
    assert dq(*RUN, "--tag", "key") == 0
    assert "Not selected: 1 check\n" in dq.out
    assert [dq(*WAIT), dq(*WAIT, "--check", "unique(id)"), dq(*WAIT, "--check", "渠道 [web]")] == [3, 0, 3]
    assert [dq(*RUN), dq(*RUN, "--tag", "key"), dq(*WAIT)] == [1, 0, 1]
    assert [message["status"] for message in webhook.messages] == ["blocked"]


def test_a_rerun_of_one_check_ends_its_block(dq, shop, webhook):
    assert dq(*RUN) == 1
    shop.execute("UPDATE orders SET channel = 'web'")
    assert [dq(*RUN, "--check", "渠道*"), dq(*WAIT)] == [0, 0]
    assert len(dq.out.splitlines()) == 3
    assert [message["status"] for message in webhook.messages] == ["blocked", "recovered"]
