import pytest

from tests.support.dq_server import PASSWORD, start_server
from tests.support.page_visitor import MARKUP, Visitor


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("server"), {}, workers=1) as dq:
        yield dq


def test_a_stranger_signs_in_and_comes_back_to_the_page(dq):
    visitor, user = Visitor(dq.stranger), dq.user()
    login = visitor.get("/?a=%E8%A5%BF").url.removeprefix(dq.url)
    assert login.startswith("/login?next=")

    assert visitor.submit(login, name=user.name, password=PASSWORD).url == f"{dq.url}/?a=%E8%A5%BF"

    session = visitor.cookies["dq_session"]
    assert "You are signed out" in visitor.submit("/logout").words
    assert "You are signed out" not in visitor.read("/login")
    assert visitor.get("/", cookies={"dq_session": session}).url == f"{dq.url}/login"


@pytest.mark.parametrize("next", ["//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid", "a", "/\n"])
def test_login_leads_to_no_other_host(dq, next):
    visitor = Visitor(dq.stranger)
    form = {"csrf": visitor.csrf, "token": dq.admin.token}
    assert visitor.post("/login", params={"next": next}, data=form, allow_redirects=False).headers["location"] == "/"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_hidden_from_scripts_and_other_sites(dq, scheme):
    visitor = Visitor(dq.stranger)
    form, headers = {"csrf": visitor.csrf, "token": dq.admin.token}, {"x-forwarded-proto": scheme}
    flags = visitor.post("/login", data=form, headers=headers, allow_redirects=False).headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(flags)
    assert ("Secure" in flags) == (scheme == "https")


def test_a_wrong_login_keeps_the_name_and_not_the_password(dq):
    answer = Visitor(dq.stranger, "zh").submit("/login", name=MARKUP, password="not the password")
    assert (answer.status_code, "用户名或密码错误" in answer.words) == (401, True)
    assert "&lt;i id=planted&gt;" in answer.text
    assert "not the password" not in answer.text


def test_a_post_needs_the_token_of_its_own_session(dq):
    visitor, other, stranger = Visitor(dq.admin), Visitor(dq.admin), Visitor(dq.stranger)
    answers = [
        visitor.post("/logout"),
        visitor.submit("/logout", csrf=other.csrf),
        visitor.submit("/logout", csrf="西"),
        visitor.post("/logout", data={"csrf": visitor.csrf}, headers={"sec-fetch-site": "same-site"}),
        visitor.delete("/a-route-of-the-future"),
        stranger.post("/login", data={"token": dq.admin.token}),
        stranger.submit("/login", token=dq.admin.token, csrf=Visitor(dq.stranger).csrf),
    ]
    assert [answer.status_code for answer in answers] == [403] * 7
    assert "Overview" in visitor.read("/")


def test_a_session_opens_no_api_and_a_token_no_page(dq):
    assert Visitor(dq.admin).get("/api/me").status_code == 401
    assert dq.admin.get("/").url == f"{dq.url}/login"


@pytest.mark.parametrize(
    "wish, title",
    [("zh-CN,zh;q=0.9,en;q=0.8", "登录"), ("fr,en;q=0.5,zh;q=0.7", "登录"), ("en-US,zh", "Sign"), ("zh;q=0", "Sign")],
)
def test_the_browser_chooses_the_language(dq, wish, title):
    assert Visitor(dq.stranger, wish).read("/login").startswith(title)


def test_an_error_is_a_page_that_loads_nothing_from_elsewhere(dq):
    answer = Visitor(dq.admin, "zh").get("/nowhere")
    assert (answer.status_code, "找不到页面" in answer.words) == (404, True)
    policy = answer.headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_the_language_switch_lasts_beyond_login(dq, browser):
    page, user = browser(dq.stranger), dq.user()
    page.goto("/")
    page.get_by_role("link", name="中文").click()
    page.get_by_label("用户名").fill(user.name)
    page.get_by_label("密码").fill("wrong")
    page.get_by_role("button", name="登录", exact=True).click()
    assert page.get_by_role("alert").inner_text() == "用户名或密码错误"

    page.get_by_label("密码").fill(PASSWORD)
    page.get_by_role("button", name="登录", exact=True).click()
    page.get_by_role("heading", name="概览").wait_for()
