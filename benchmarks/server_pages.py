"""The server's pages over a store of a given size. Each timed process is one curl, which fetches them all."""

import re
import sys
import time

from benchmarks.timing import Answer
from tests.support.dq_server import PASSWORD, Client, start_server
from tests.support.long_history import SMALL_GRANT, write_long_history
from tests.support.programs import find_program

FILTERS = ("", "?outcome=failed", f"?datasource={SMALL_GRANT}&table=orders", "?name=items", "?outcome=error")
ROUNDS = 10
"""So that the pages, and not the start of curl, make the time."""


class ServerPages:
    def __init__(self, workbench, results, is_admin):
        self.name = f"our pages with {results:,} results"
        self.folder, self.environment = workbench.new_folder(), {}
        server, result = _server(workbench, results)
        self._cookies = _log_in(server, server.user(SMALL_GRANT, is_admin=is_admin))
        paths = ["/", *(f"/results{query}" for query in FILTERS), f"/results/{result}"]
        self._urls = [server.url + path for path in paths] * ROUNDS

    def command(self):
        options = ["--silent", "--show-error", "--fail-early", "--fail", "--noproxy", "*", "--cookie", self._cookies]
        return [find_program("curl", "curl"), *options, *self._urls]

    def answer(self, done):
        """How many pages came, and how many links to results they hold."""
        pages = done.stdout.count("</html>")
        if done.returncode or pages != len(self._urls):
            raise RuntimeError(f"{pages} of {len(self._urls)} pages came:\n{done.stderr}")
        return Answer([pages, len(re.findall(r'href="/results/\w+/\d+', done.stdout))])


_servers = {}


def _server(workbench, results):
    """Once it has summed them all."""
    if (workbench, results) not in _servers:
        folder, size = workbench.new_folder(), round(results * workbench.scale)
        print(f"  storing {size:,} results", file=sys.stderr)
        result = write_long_history(folder, size)
        server, start = workbench.stack.enter_context(start_server(folder, workers=1)), time.monotonic()
        while not server.admin.ask("GET", "/api/scores", days=1)["is_complete"]:
            time.sleep(1)
        print(f"  summed in {time.monotonic() - start:.0f} s", file=sys.stderr)
        _servers[workbench, results] = server, result
    return _servers[workbench, results]


def _log_in(server, user):
    browser = Client(server.url)
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/login").text)[1]
    browser.post("/login", data={"csrf": csrf, "name": user.name, "password": PASSWORD}).raise_for_status()
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in browser.cookies)
