"""A TCP relay on loopback to one of the tests' own databases, whose link can break."""

import socket
import struct
from contextlib import contextmanager, suppress
from dataclasses import replace
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread

from tests.support.databases import url_with_login
from tests.support.servers import HOST, answering


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, database):
        super().__init__((HOST, 0), _Link)
        self.target = database.host, database.port
        plain = "useSSL=false" if database.kind == "mysql" else "sslmode=disable"
        self.url = f"{url_with_login(replace(database, port=self.server_address[1]))}?{plain}"
        self.breaks_at = None
        """Bytes. A link breaks in place of passing them on, in either direction."""
        self.manner = "closed"
        """Or `reset`, or `silent`."""
        self.before_request = lambda request: None
        self.has_broken, self.is_over = Event(), Event()


class _Link(BaseRequestHandler):
    def handle(self):
        self.is_broken = False
        with socket.create_connection(self.server.target) as database:
            for end in (self.request, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            requests = Thread(target=self._pass_on, args=(self.request, database), daemon=True)
            requests.start()
            self._pass_on(database, self.request)
            requests.join()
        if self.is_broken and self.server.manner == "reset":
            self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.request.close()

    def _pass_on(self, source, target):
        relay, tail = self.server, b""
        with suppress(OSError):
            while (chunk := source.recv(1 << 16)) and not self.is_broken:
                if relay.breaks_at and relay.breaks_at in tail + chunk:
                    self.is_broken = True
                    relay.has_broken.set()
                    break
                if source is self.request:
                    relay.before_request(chunk)
                target.sendall(chunk)
                tail = chunk[-64:]
        if self.is_broken and relay.manner == "silent":
            relay.is_over.wait()
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RD)


@contextmanager
def relay_to(scratch_database):
    with Relay(scratch_database.database) as relay, answering(relay):
        try:
            yield relay
        finally:
            relay.is_over.set()
