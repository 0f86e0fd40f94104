"""The task form, saved checks, tables and schedules, as a user who is no admin meets them."""

import re
from datetime import date

import pytest

from dq_task.demo import shop
from tests.support.dq_server import PASSWORD, start_server
from tests.support.page_visitor import MARKUP, Visitor

expect = pytest.importorskip("playwright.sync_api").expect

FORM = {"datasource": "shop", "table": "orders", "key.column": "channel_id"}
SUITE = "datasource: shop\ntable: orders\nchecks:\n  - {rule: unique, column: id}\n  - {rule: not_null, column: dt}\n"
OWN_RULE = {
    "title": "Below a cap",
    "parameters": {"column": "column", "cap": "number"},
    "bad_rows": "${column} > ${cap}",
}


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checks")
    shop.write_orders(folder / "shop.db", date(2024, 3, 14))
    sources = {name: {"url": "sqlite:///shop.db"} for name in ("shop", "copy", "finance")}
    with start_server(folder, {"datasources": sources, "rules": {"capped": OWN_RULE}}) as server:
        yield server


@pytest.fixture
def user(dq):
    return dq.user("shop", "copy")


def saved_id(answer):
    assert answer.ok, answer.words
    return int(re.search(r"/checks/(\d+)", answer.url)[1])


@pytest.mark.parametrize(
    "locale, words",
    [
        (
            "en-GB",
            "Sign in|New check|Try it now|Save|Run now|Blocked|Blocks the workflow when more than 5|12 rows have",
        ),
        ("zh-CN", "登录|新建检查|试运行|保存|立即运行|阻断|当多于 5 行的 channel_id 为空时|12 行的 channel_id 为空"),
    ],
)
def test_from_login_to_an_inspected_result(dq, user, browser, locale, words):
    sign_in, new, try_it, save, run_now, blocked, read_back, finding = words.split("|")
    page = browser(dq.stranger, locale=locale)

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto("/checks")
    page.fill("[name=name]", user.name)
    page.fill("[name=password]", PASSWORD)
    press(sign_in)
    page.get_by_role("link", name=new).click()
    assert page.locator("#field-datasource option").all_inner_texts()[1:] == ["copy", "shop"]
    page.select_option("#field-datasource", "shop")
    page.select_option("#field-table", "orders")
    page.select_option("[name='key.column']", "channel_id")
    page.fill("[name=filter]", "dt = '$[yyyy-MM-dd-1]'")
    page.fill("[name=threshold]", "five")
    press(try_it)
    expect(page.locator(".field:has([name=threshold]) .complaint")).to_contain_text("five")

    page.fill("[name=threshold]", "5")
    expect(page.locator(".read-back")).to_contain_text(read_back)
    expect(page.locator("#preview pre")).to_contain_text("fail_when: actual > 5")
    page.fill("[name=group_by]", "dt")
    page.fill("[name=alert_threshold]", "1")
    expect(page.locator("#preview pre")).to_contain_text(re.compile(r"group_by: \[dt].*alert_when: actual > 1", re.S))
    page.fill("[name=group_by]", "")
    page.locator("summary").click()
    page.fill("[name=time]", "2024-03-14T02:00")
    recorded = dq.admin.ask("GET", "/api/results")["items"]
    press(try_it)
    expect(page.locator("#trial")).to_contain_text(finding)
    expect(page.locator("#trial tbody tr")).to_have_count(12)
    assert dq.admin.ask("GET", "/api/results")["items"] == recorded

    press(save)
    expect(page.locator("h1")).to_have_text("orders: not_empty(channel_id)")
    address = page.url
    press(run_now)
    page.locator("main a[href^='/results/']").first.click()
    expect(page.locator("main")).to_contain_text(finding)
    expect(page.locator("main")).to_contain_text("2024-03-13")
    page.goto(address)
    expect(page.locator("tbody .badge")).to_have_text(blocked)
    page.goto("/checks")
    expect(page.locator("tbody tr", has_text=user.name).locator(".badge")).to_have_text(blocked)


def test_the_form_offers_only_the_granted_database(dq, browser, mariadb, new_database):
    """The one in the datasource's URL is not granted."""
    granted = new_database(mariadb.server)
    mariadb.create("wages", "id INT, salary INT", [(1, None)])
    granted.create("visits", "id INT, city VARCHAR(20)", [(1, "杭州"), (2, None), (3, "")])
    dq.admin.ask("POST", "/api/datasources", {"name": "maria", "url": mariadb.url})
    page = browser(dq.user("shop", ("maria", granted.name)))

    page.goto("/checks/new")
    page.select_option("#field-datasource", "maria")
    expect(page.locator("#field-database option")).to_have_text([granted.name])
    expect(page.locator("#field-table option")).to_have_text(["Choose…", "visits"])
    page.select_option("#field-table", label="visits")
    page.select_option("[name='key.column']", "city")
    expect(page.locator("#preview pre")).to_contain_text(f"{granted.name}.visits")
    page.get_by_role("button", name="Try it now").click()
    expect(page.locator("#trial")).to_contain_text("2 rows have")
    assert "wages" not in page.content()

    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Edit").click()
    expect(page.locator("#field-database")).to_have_value(granted.name)
    expect(page.locator("[name='key.column']")).to_have_value("city")
    page.go_back()
    page.get_by_role("button", name="Run now").click()
    page.locator("main a[href^='/results/']").first.click()
    expect(page.locator("main")).to_contain_text("2 rows have")


def test_a_rule_brings_its_own_fields_and_target(user, browser):
    page = browser(user)
    page.goto("/checks/new?datasource=shop&table=orders")
    page.select_option("#field-rule", "capped")
    page.get_by_label("Cap", exact=True).fill("500")
    page.select_option("[name='key.column']", "amount")
    expect(page.locator("#preview pre")).to_contain_text("cap: 500")
    page.select_option("#field-rule", "exists_in")
    page.select_option("#field-target_datasource", "copy")
    expect(page.locator("[name=was_target_datasource]")).to_have_value("copy")
    page.select_option("#field-target_table", "orders")
    page.fill("[name='key.columns']", "id, dt")
    expect(page.locator(".read-back")).to_contain_text("no match on id, dt")
    page.select_option("#field-datasource", "copy")
    expect(page.locator("#field-table")).to_have_value("")
    expect(page.locator("[name='key.columns']")).to_have_value("id, dt")


def test_every_rule_has_a_form(user):
    visitor = Visitor(user, "zh")
    for rule in user.ask("GET", "/api/rules", size=200)["items"]:
        answer = visitor.submit("/checks/draft?lists=true", rule=rule["name"])
        names = [f"key.{each['name']}" if each["kind"] != "target" else "target_table" for each in rule["fields"]]
        assert [name for name in names if f'name="{name}"' not in answer.text] == [], rule["name"]


def test_a_check_is_edited_in_the_form_and_a_suite_as_yaml(user):
    visitor = Visitor(user)
    one = saved_id(visitor.submit("/checks/new", intent="save", name=MARKUP, **FORM))
    assert 'value="channel_id" selected' in visitor.get(f"/checks/{one}/edit").text
    edit = {"intent": "save", "name": "renamed", "revision": "1", "threshold": "7", **FORM}
    assert "more than 7 rows" in visitor.submit(f"/checks/{one}/edit", **edit).words
    assert visitor.submit(f"/checks/{one}/edit", **edit).status_code == 409

    wrong = visitor.submit("/checks/new", intent="save", name="two", document=SUITE.replace("unique", "uniq"))
    assert wrong.status_code == 422 and "uniq is not a rule" in wrong.words and "column: dt" in wrong.words
    two = saved_id(visitor.submit("/checks/new", intent="save", name="two", document=SUITE))
    assert 'name="document"' in visitor.get(f"/checks/{two}/edit").text
    assert "deleted" in visitor.submit(f"/checks/{two}/delete").words
    assert visitor.get(f"/checks/{two}").status_code == 404


def test_nothing_is_shown_or_saved_beyond_the_grants(dq, user):
    visitor, private = Visitor(user), FORM | {"datasource": "finance", "key.column": "x"}
    for intent in ("try", "save"):
        answer = visitor.submit("/checks/new", intent=intent, **private)
        assert not answer.ok and "no grant" in answer.words and "channel_id" not in answer.text
    id = saved_id(
        Visitor(dq.admin).submit("/checks/new", intent="save", name="wages", **FORM | {"datasource": "finance"})
    )
    paths = (f"/checks/{id}", f"/checks/{id}/edit", "/tables?datasource=finance")
    assert [visitor.get(path).status_code for path in paths] == [404] * 3
    assert "wages" not in visitor.read("/checks") + visitor.read("/schedules/new")


@pytest.mark.parametrize("text", [MARKUP, "\0", "[{", "${x}", "9" * 5000, "a\n- b: c"])
def test_odd_text_in_any_field_is_refused_and_stays_text(user, text):
    visitor = Visitor(user)
    names = "name database table filter method operator threshold expected alerts parameters time key.values"
    odd = dict.fromkeys(names.split(), text) | {"datasource": "shop", "rule": "one_of", "key.column": text}
    assert visitor.submit("/checks/new", intent="save", **odd).status_code == 422
    assert visitor.submit("/schedules/new", cron=text, time_zone=text, target_id=text).status_code == 422


def test_suggestions_are_ticked_into_a_suite(user, browser):
    page = browser(user)
    page.goto("/tables")
    page.get_by_role("link", name="shop").click()
    page.get_by_role("link", name="orders").click()
    expect(page.locator("tr", has_text="channel_id")).to_contain_text("missing")
    boxes = page.locator("[name=accepted]")
    count = boxes.count()
    boxes.first.uncheck()
    page.get_by_role("button", name="Save the ticked checks").click()
    expect(page.locator("tbody tr")).to_have_count(count - 1)
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("main")).to_contain_text("Finished")


@pytest.mark.parametrize("path, subject", [("/schedules", "target_id"), ("/schedules/deadlines", "saved_id")])
def test_a_timetable_is_added_changed_paused_and_deleted(user, browser, path, subject):
    id = saved_id(Visitor(user).submit("/checks/new", intent="save", name="nightly", document=SUITE))
    page = browser(user)
    page.goto(f"{path}/new?{subject}={id}")
    page.fill("[name=cron]", "61 2 * * *")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".field:has([name=cron]) .complaint")).to_be_visible()
    page.fill("[name=cron]", "0 30 4 1 1 ? 2090")
    expect(page.locator("#preview")).to_contain_text("2090-01-01 04:30")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("tbody")).to_contain_text("2090-01-01 04:30")

    page.get_by_role("button", name="Pause").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Every hour").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("tbody")).to_contain_text(re.compile(r"0 \* \* \* \*.*Paused", re.DOTALL))
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_have_text("Deleted.")
    expect(page.locator("tbody")).to_have_count(0)
