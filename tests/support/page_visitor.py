"""A caller of the pages that keeps cookies and fills in forms, and runs no script."""

import html
import re

from tests.support.dq_server import Client

MARKUP = "<i id=planted>\"'&"


class Visitor(Client):
    """Signed in if the client has a token."""

    def __init__(self, client, language="en"):
        super().__init__(client.url)
        self.headers["accept-language"] = language
        self.csrf = ""
        self.get("/login")
        if client.token:
            assert self.submit("/login", token=client.token).ok

    def request(self, method, path, **options):
        answer = super().request(method, path, **options)
        assert "<i id=planted" not in answer.text or "html" not in answer.headers["content-type"]
        if token := re.search(r'name="csrf" content="(\w+)"', answer.text):
            self.csrf = token[1]
        answer.words = words_of(answer.text)
        return answer

    def read(self, path, /, **parameters):
        """The words of a page that must be a success."""
        answer = self.get(path, params=parameters)
        assert answer.status_code == 200, answer.words
        return answer.words

    def submit(self, path, /, **fields):
        return self.post(path, data={"csrf": self.csrf} | fields)


def words_of(page):
    main = page.partition("<main")[2].partition(">")[2] or page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())
