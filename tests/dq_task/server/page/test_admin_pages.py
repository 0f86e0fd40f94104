import re

import pytest

from tests.support.dq_server import PASSWORD, Client, start_server
from tests.support.page_visitor import MARKUP, Visitor


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    config = {"datasources": {"lake": {"id": 1, "path": ".", "note": MARKUP}, "vault": {"path": "."}}}
    with start_server(tmp_path_factory.mktemp("server"), config, workers=1) as dq:
        yield dq


@pytest.fixture
def admin(dq):
    return Visitor(dq.admin)


def datasource_named(dq, name):
    (found,) = [each for each in dq.admin.ask("GET", "/api/datasources")["items"] if each["name"] == name]
    return found


@pytest.mark.parametrize(
    "path, english, chinese",
    [
        ("/", "No results yet", "还没有检查结果"),
        ("/results", "No results yet", "还没有检查结果"),
        ("/failing", "Nothing is failing", "当前没有未通过的检查"),
        ("/waivers", "No check is waived", "没有豁免中的检查"),
        ("/runs", "No runs yet", "还没有运行记录"),
        ("/checks", "No check is saved yet", "还没有保存的检查"),
        ("/tables", "Ask an admin", "请联系管理员"),
        ("/datasources", "Ask an admin", "请联系管理员"),
    ],
)
def test_an_empty_page_says_so(dq, path, english, chinese):
    user = dq.user()
    assert english in Visitor(user).read(path)
    assert chinese in Visitor(user, "zh").read(path)


def test_a_user_is_shown_no_link_that_is_closed_to_them(dq):
    user = Visitor(dq.user("lake"))
    pages = "".join(user.get(path).text for path in ("/", "/datasources", "/results", "/runs", "/account"))
    links = set(re.findall(r'<a [^>]*href="(/[^"?]*)', pages))
    assert {"/account", "/datasources"} <= links
    assert [link for link in links if user.get(link).status_code == 403] == []
    assert "vault" not in pages
    assert "/test" not in pages


def test_an_admins_pages_are_closed_to_a_user(dq):
    client = dq.user("lake")
    user = Visitor(client)
    forms = [
        "/users/new",
        f"/users/{client.id}",
        "/users/1/tokens",
        "/alerts/new",
        "/datasources/new",
        "/datasources/1",
    ]
    assert {user.get(path).status_code for path in [*forms, "/users", "/audit", "/alerts"]} == {403}
    posts = [*forms, "/datasources/1/test", "/datasources/1/delete", "/alerts/groups/a/test"]
    assert {user.submit(path, name="a", is_admin="true", url="sqlite:///a").status_code for path in posts} == {403}
    assert not client.ask("GET", "/api/me")["is_admin"]


def test_a_user_is_added_with_grants_and_then_disabled(dq, admin):
    form = {"name": MARKUP, "access:lake": "all", "access:vault": "some", "databases:vault": "a,b\r\n销售\r\n"}
    refused = admin.submit("/users/new", **form, password="short")
    assert (refused.status_code, "Password Use at least 10 characters" in refused.words) == (422, True)
    assert '<option value="some" selected>' in refused.text
    assert "Name the databases of vault" in admin.submit("/users/new", **form | {"databases:vault": ""}).words

    assert f"Added {MARKUP}." in admin.submit("/users/new", **form, password=PASSWORD).words
    (user,) = [each for each in dq.admin.ask("GET", "/api/users")["items"] if each["name"] == MARKUP]
    assert [tuple(each.values()) for each in user["grants"]] == [("lake", "*"), ("vault", "a,b"), ("vault", "销售")]
    assert MARKUP in admin.read(f"/users/{user['id']}")
    assert f"user.create {MARKUP}" in admin.read("/audit", user="admin")

    assert "Disabled" in admin.submit(f"/users/{user['id']}", **{"access:lake": ""}).words
    assert dq.admin.ask("GET", f"/api/users/{user['id']}")["grants"] == []


def test_a_token_is_shown_once_and_can_be_revoked(dq):
    user = Visitor(dq.user())
    secret = re.search(r'name="secret"[^>]* value="(\w+)"', user.submit("/account/tokens", name=MARKUP, days="7").text)[
        1
    ]
    assert Client(dq.url, secret).get("/api/me").ok
    page = user.get("/account").text
    assert secret not in page

    user.submit(re.findall(r'action="([^"]*/revoke)"', page)[-1])
    assert Client(dq.url, secret).get("/api/me").status_code == 401


def test_a_password_is_changed_only_with_the_old_one_and_twice_the_new(dq):
    client, new = dq.user(), "another password"
    user, form = Visitor(client), {"old_password": PASSWORD, "password": new, "again": new}
    assert "again The two passwords differ" in user.submit("/account", **form | {"again": "x"}).words
    assert "Current password The old password is wrong" in user.submit("/account", **form | {"old_password": "x"}).words

    assert "Your password is changed" in user.submit("/account", **form).words
    assert "Overview" in user.submit("/login", name=client.name, password=new).words


def test_a_datasource_is_added_tested_changed_and_deleted(dq, admin):
    form = {"name": "drop box", "place": "path", "path": ".", "url": "left over", "note": MARKUP, "sensitive": "a\nb"}
    assert "The connection works" in admin.submit("/datasources/new", **form, test="true").words
    assert "The connection failed" in admin.submit("/datasources/new", **form | {"path": "typo"}, test="true").words
    assert admin.submit("/datasources/new", **form | {"name": "lake"}).status_code == 409
    assert MARKUP in admin.submit("/datasources/new", **form).words
    path = f"/datasources/{datasource_named(dq, 'drop box')['id']}"
    assert "The connection works" in admin.submit(f"{path}/test").words

    dq.admin.ask("PATCH", f"/api{path}", {"date_order": "dmy"})
    admin.submit(path, **form | {"note": "", "separator": ";"})
    settings = {"path": ".", "sensitive": ["a", "b"], "separator": ";", "date_order": "dmy"}
    assert datasource_named(dq, "drop box")["settings"] == settings
    assert "drop box" not in admin.submit(f"{path}/delete").words


def test_a_failed_test_is_told_above_the_list(dq, admin):
    id = dq.admin.ask("POST", "/api/datasources", {"name": "gone", "path": "no such folder"})["id"]
    words = admin.submit(f"/datasources/{id}/test").words
    assert words.startswith("Datasources") and "The connection failed" in words and "vault" in words


def test_a_datasources_password_is_kept_and_never_shown(dq, admin):
    form = {"name": "shop", "place": "url", "url": "mysql://db.invalid/shop", "user": "reader", "password": ""}
    assert admin.submit("/datasources/new", **form | {"password": "hunter2"}).ok
    path = f"/datasources/{datasource_named(dq, 'shop')['id']}"
    assert "hunter2" not in admin.get(path).text + admin.get("/datasources").text

    assert "Password give it again" in admin.submit(path, **form | {"url": "mysql://other.invalid/shop"}).words
    assert admin.submit(path, **form, note="new").ok
    assert datasource_named(dq, "shop")["has_password"]
    admin.submit(path, **form, forget_password="true")
    assert not datasource_named(dq, "shop")["has_password"]


def test_an_alert_group_is_added_tried_changed_and_deleted(dq, admin, webhook):
    path, form = "/alerts/groups/on call", {"name": "on call", "type": "webhook", "url": f"{webhook.url}/hunter2"}
    assert "needs `sender` and `to`" in admin.submit("/alerts/new", **form | {"type": "email"}).words
    assert "hunter2" not in admin.submit("/alerts/new", **form).text + admin.get(path).text
    assert "A test message went to on call" in admin.submit(f"{path}/test").words

    assert "Feishu" in admin.submit(path, type="feishu", url=webhook.url, secret="s", language="zh").words
    remove_first = re.search(r'action="([^"]*/channels/0/[^"]*)"', admin.get(path).text)[1]
    assert "The channel is removed" in admin.submit(remove_first).words
    late = Visitor(dq.admin).submit(remove_first)
    assert (late.status_code, "nothing was removed" in late.words, "Feishu" in late.words) == (409, True, True)
    (channel,) = dq.admin.ask("GET", "/api/alert-groups/on call")["channels"]
    assert (channel["type"], channel["language"]) == ("feishu", "zh")
    assert "Nobody is told" in admin.submit(f"{path}/delete").words


def test_the_form_of_a_datasource_keeps_a_password_through_a_test(dq, browser, postgres):
    page = browser(dq.admin)
    page.goto("/datasources/new")
    assert not page.get_by_label("Folder").is_visible()
    page.get_by_label("Name").fill("warehouse")
    page.get_by_label("URL").fill(postgres.database.jdbc_url)
    page.get_by_label("User").fill(postgres.database.user)
    page.get_by_label("Password").fill(postgres.database.password)
    page.get_by_role("button", name="Test the connection").click()
    assert page.locator("#tested").locator(".notice").inner_text().startswith("The connection works")

    page.get_by_role("button", name="Save").click()
    page.get_by_role("row", name="warehouse").get_by_role("link", name="Edit").click()
    assert datasource_named(dq, "warehouse")["has_password"]
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    assert page.get_by_role("status").inner_text() == "The datasource is deleted."
