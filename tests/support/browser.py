"""The system's Chromium. A conftest.py imports the `chromium` and `browser` fixtures."""

import re
from contextlib import ExitStack

import pytest

from tests.support.dq_server import PATIENCE_SECONDS
from tests.support.programs import find_program, skip_if_missing

# Chromium logs this of a page that comes with a refusal's status, as a form with a complaint does.
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")


@pytest.fixture(scope="module")
def chromium():
    """Playwright keeps an event loop running in this thread, so it must not outlast the module."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed: pip install '.[dev]'")
    with skip_if_missing():
        program = find_program("chromium", "chromium")
    playwright.expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=program) as launched:
        yield launched


@pytest.fixture
def browser(chromium):
    """`browser(dq.admin, locale="zh-CN")` is a page, signed in if the client has a token. It takes paths.

    The test fails on a script's error, a complaint in the console, or a request to another host.
    """
    faults = []

    def open_page(client, **options):
        context = stack.enter_context(chromium.new_context(base_url=client.url, **{"locale": "en-GB"} | options))
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        page = watched(context.new_page(), client.url, faults)
        if client.token:
            page.goto("/login")
            page.locator("summary").click()
            page.locator("[name=token]").fill(client.token)
            page.locator("[name=token]").press("Enter")
            page.wait_for_url("/")
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


def watched(page, url, faults):
    refused = set()

    def note_answer(answer):
        if answer.request.resource_type in ("document", "fetch") and 400 <= answer.status < 500:
            refused.add(answer.url)

    def note_message(message):
        if message.type == "error" and not (_REFUSAL.match(message.text) and message.location["url"] in refused):
            faults.append(f"{message.text} at {message.location['url']}")

    def stop(route):
        faults.append(f"a request for {route.request.url}")
        route.abort()

    page.route(lambda address: not address.startswith(f"{url}/"), stop)
    page.on("response", note_answer)
    page.on("console", note_message)
    page.on("pageerror", lambda error: faults.append(str(error)))
    return page
