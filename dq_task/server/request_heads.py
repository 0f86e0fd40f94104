"""Mends a request's line and headers before uvicorn's fast parser reads them."""

import re
from string import punctuation
from urllib.parse import quote

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_BYTES_IN_A_HEAD = 100_000
"""The parser has no limit of its own."""

_END = b"\r\n\r\n"
# Java's HttpClient offers HTTP/2 in this header by default, and the parser then drops the request's body.
_UPGRADE = re.compile(rb"\r\nupgrade:[^\r\n]*", re.IGNORECASE)


class MendingProtocol(HttpToolsProtocol):
    _held: bytes | None = b""
    """The start of a head. None while the parser is within a request."""
    _bytes_outside_a_body = 0
    """The parser keeps all of a head that came close behind another request, and of the trailers after a body."""

    def data_received(self, data: bytes | memoryview) -> None:
        if self._held is None:
            self._bytes_outside_a_body += len(data)
            super().data_received(data)
            return self._refuse() if self._bytes_outside_a_body > MOST_BYTES_IN_A_HEAD else None
        head, end, rest = (self._held + data).lstrip(b"\r\n").partition(_END)  # some clients end a body with a line
        self._held = b""
        if len(head) > MOST_BYTES_IN_A_HEAD:
            return self._refuse()
        if end:
            return super().data_received(_mended(head) + end + rest)
        if not head[:1].isalpha() or b"\n\n" in head:  # no end will come, as when a client speaks TLS
            return super().data_received(head)
        self._held = head
        return None

    def on_message_begin(self) -> None:
        self._held = None
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_a_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._held, self._bytes_outside_a_body = b"", 0
        super().on_message_complete()

    def _refuse(self) -> None:
        if not self.transport.is_closing():
            self.send_400_response(f"A URL and its headers may have {MOST_BYTES_IN_A_HEAD:,} bytes.")


def _mended(head: bytes) -> bytes:
    """curl sends a query as it was typed, and the parser takes only ASCII."""
    line, end, headers = _UPGRADE.sub(b"", head).partition(b"\r\n")
    return quote(line, safe=f" {punctuation}").encode() + end + headers
