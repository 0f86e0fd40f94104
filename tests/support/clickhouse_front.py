"""As a script, serves ClickHouse's HTTP interface from chDB: its makers' build of the engine, which has no listener."""

import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_SETTINGS = ("readonly", "max_result_rows", "result_overflow_mode", "max_execution_time")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        import chdb

        parameters = dict(parse_qsl(urlsplit(self.path).query))
        sql = parameters.get("query", "") + self._body().decode()
        named = re.search(r"\sFORMAT\s+(\w+)\s*$", sql)
        form = named[1] if named else self.headers.get("X-ClickHouse-Format", "TabSeparated")
        session = chdb.connect(sys.argv[2])
        try:
            database = parameters.get("database") or self.headers.get("X-ClickHouse-Database", "default")
            session.query(f"USE `{database}`")
            for name in parameters.keys() & _SETTINGS:
                session.query(f"SET {name} = '{parameters[name]}'")
            status, body = 200, session.query(sql[: named.start()] if named else sql, form).bytes()
        except RuntimeError as error:
            status, body = 500, str(error).encode()
        finally:
            session.close()
        self.send_response(status)
        if code := status != 200 and re.match(rb"Code: ([0-9]+)", body):
            self.send_header("X-ClickHouse-Exception-Code", code[1].decode())
        self.send_header("X-ClickHouse-Format", form)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def _body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body


if __name__ == "__main__":
    import chdb

    keeps_the_engine_up = chdb.connect(sys.argv[2])
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
