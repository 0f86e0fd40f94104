import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.dq_server import start_server
from tests.support.page_visitor import MARKUP, Visitor

TODAY = datetime.now(UTC).date()
SUITE = {
    "name": f"suite {MARKUP}",
    "datasource": "lake",
    "table": "t.csv",
    "checks": [
        {"name": f"check {MARKUP}", "rule": "not_null", "column": "v"},
        {"name": "volume", "rule": "row_count", "expected": "last_7_days_avg", "fail_when": "deviation > 20%"},
    ],
}


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "t.csv").write_text("<i id=planted>,v\n<i id=planted>,\n=1+1,\nfine,1\n")
    with start_server(folder, {"datasources": {"lake": {"path": "."}, "vault": {"path": "."}}}, workers=1) as dq:
        for back in (2, 1, 0):
            assert run(dq, SUITE, time=f"{TODAY - timedelta(days=back)} 00:00:00").status_code == 409
        yield dq


@pytest.fixture(scope="module")
def failed(dq):
    """The path of the latest result with bad rows."""
    result = dq.admin.ask("GET", "/api/results", name="check <i")["items"][0]
    return f"/results/{result['run_id']}/{result['check_number']}"


@pytest.fixture
def user(dq):
    return Visitor(dq.user("lake"))


def run(dq, suite, **options):
    return dq.admin.post("/api/run", data=json.dumps(suite), params=options)


def test_the_overview_shows_what_fails_and_the_scores(dq, user, failed):
    page = user.get("/")
    assert f"Blocked check {MARKUP} 2 rows" in page.words
    assert f'href="{failed}"' in page.text
    assert "40% Passed 2 Failed 3 Could not run 0" in page.words
    assert f"{TODAY}: 50% (1 passed, 1 failed, 0 could not run)" in page.words
    assert "完整性" in Visitor(dq.user("lake"), "zh").read("/")


def test_results_are_filtered_and_paged(user):
    assert user.read("/results", outcome="failed", name="", first_day="").count("Blocked") == 3
    yesterday = TODAY - timedelta(days=1)
    assert user.read("/results", first_day=yesterday, last_day=yesterday).count("Blocked") == 1
    assert "No result matches" in user.read("/results", datasource=MARKUP, table=MARKUP, run_id=MARKUP)
    assert 'href="/results?name=volume&amp;size=2&amp;page=2"' in user.get("/results?name=volume&size=2").text


def test_a_result_has_its_trend_rows_definition_and_sql(dq, user, failed):
    page = user.get(failed)
    assert page.text.count("<circle") == 3
    assert "Bad rows 2 Download CSV <i id=planted> v <i id=planted> NULL =1+1 NULL" in page.words
    assert "rule: not_null" in page.words
    assert "SELECT" in page.words
    assert dq.audited()[0][1] == "error_rows.view"
    assert "'=1+1" in user.get(f"{failed}/rows.csv").text
    assert "2 行" in Visitor(dq.admin, "zh").read(failed)


def test_a_result_whose_rows_are_gone_is_still_shown(dq):
    (check,) = (answer := run(dq, SUITE | {"datasource": "vault", "checks": SUITE["checks"][:1]}).json())["checks"]
    for file in (dq.folder / check["error_rows"]).iterdir():
        file.unlink()
    (result,) = dq.admin.ask("GET", "/api/results", run_id=answer["id"])["items"]
    assert "finds no error rows" in Visitor(dq.admin).read(f"/results/{answer['id']}/{result['check_number']}")


def test_what_is_not_granted_is_not_there(dq, failed):
    other = Visitor(dq.user())
    answers = [other.get(failed), other.get(f"{failed}/rows.csv"), other.get("/runs/1"), other.submit("/runs/1/retry")]
    answers.append(other.submit(failed, reason="mine", until=f"{TODAY + timedelta(days=2)}T00:00"))
    assert [answer.status_code for answer in answers] == [404] * 5
    assert "planted" not in "".join(map(other.read, ["/", "/results", "/failing", "/runs"]))


def test_a_check_is_waived_for_a_while(user, failed):
    refused = user.submit(failed, reason="being repaired", until="soon")
    assert (refused.status_code, 'value="being repaired"' in refused.text) == (422, True)
    assert re.search(r"<details[^>]* open>", refused.text)

    assert f"UTC: {MARKUP}" in user.submit(failed, reason=MARKUP, until=f"{TODAY + timedelta(days=2)}T00:00").words
    assert f"lake {MARKUP}" in user.read("/waivers")
    assert "Waived check" in user.read("/")
    assert "The waiver has ended" in user.submit(failed, reason="repaired", end="true").words
    assert "No check is waived" in user.read("/waivers")


@pytest.mark.parametrize(
    "path",
    [
        "/?days=0",
        "/?days=1e9",
        "/results?last_day=9999-12-31",
        "/results?first_day=0001-01-01",
        "/results?outcome=%FF",
        "/results?page=0",
        "/results/a/99999999999999999999",
        "/runs?state=%3Ci%20id%3Dplanted%3E",
        "/runs/%00",
    ],
)
def test_a_wrong_address_is_refused(user, path):
    assert user.get(path).status_code == 422


def test_a_body_that_is_no_form_is_refused(user):
    assert (
        user.post("/logout", data="x", headers={"content-type": "multipart/form-data; boundary=a"}).status_code == 400
    )
    assert user.post("/logout", files={"csrf": b"x"}).status_code == 400


def test_a_run_is_cancelled_retried_and_followed_to_its_result(dq, browser, postgres):
    postgres.execute("CREATE TABLE held AS SELECT generate_series(1, 3) AS v")
    dq.admin.ask("POST", "/api/datasources", {"name": "slow"} | postgres.datasource)
    suite = {"datasource": "slow", "table": "held", "checks": [{"rule": "row_count", "fail_when": "actual < 1"}]}
    page = browser(dq.admin)
    with postgres.connection.transaction():
        postgres.execute("LOCK TABLE held")
        page.goto(f"/runs/{dq.admin.ask('POST', '/api/runs', suite)['id']}")
        page.get_by_role("button", name="Cancel the run").click()
        page.get_by_role("button", name="Retry").click()
        page.get_by_role("button", name="Cancel the run").wait_for()

    page.get_by_role("link", name="row_count").click()
    assert "there are 3 rows" in page.locator(".verdict").inner_text()


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_every_page_fits_a_phone(dq, browser, failed, locale):
    page = browser(dq.admin, locale=locale, viewport={"width": 360, "height": 700})
    for path in ["/", "/results", failed, "/runs", "/runs/1", "/datasources", "/users/1", "/alerts/new", "/audit"]:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
