"""PyMySQL loads the system's certificates for each login, even where it will check none."""

from __future__ import annotations

import ssl
from functools import cache
from typing import Any

from pymysql.connections import Connection


class QuickLogin(Connection):
    def _create_ssl_ctx(self, settings: Any) -> Any:
        """With no settings, it encrypts if the server can, and trusts any certificate."""
        return super()._create_ssl_ctx(settings) if settings else _trusting_context()  # type: ignore[misc]


@cache
def _trusting_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
