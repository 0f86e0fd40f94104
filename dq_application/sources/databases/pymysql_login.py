"""PyMySQL loads the system's certificates for each login, even where it will check none."""

from __future__ import annotations

import ssl
from typing import Any

from pymysql.connections import Connection


class QuickLogin(Connection):
    def _create_ssl_ctx(self, settings: Any) -> Any:
        """With no settings, it encrypts if the server can, and trusts any certificate."""
        if settings:
            return super()._create_ssl_ctx(settings)  # type: ignore[misc]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
