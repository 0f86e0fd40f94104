"""What a MySQL URL asks of TLS, in any of its drivers' spellings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dq_application.errors import InvalidJobError, nearest

if TYPE_CHECKING:
    from dq_application.job.database import Database

_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_MARIADBS_NAMES = {"DISABLE": "DISABLED", "TRUST": "REQUIRED", "VERIFY_FULL": "VERIFY_IDENTITY"}


def tls_mode(database: Database) -> str:
    """One of Connector/J's modes. A misspelt one raises InvalidJobError, since it would leave the link in the clear."""
    if written := database.setting("sslMode", "ssl-mode", "ssl_mode"):
        mode = written.upper().replace("-", "_")
        if mode not in (*_MODES, *_MARIADBS_NAMES):
            raise InvalidJobError(f"the URL's sslMode is not known.{nearest(mode, _MODES)}")
        return _MARIADBS_NAMES.get(mode, mode)
    if database.setting("useSSL").lower() == "false" or database.is_on("ssl_disabled"):
        return "DISABLED"
    if database.is_on("ssl_verify_identity", "ssl_check_hostname"):
        return "VERIFY_IDENTITY"
    if database.is_on("verifyServerCertificate", "ssl_verify_cert"):
        return "VERIFY_CA"
    return "REQUIRED" if database.is_on("requireSSL", "ssl") else "PREFERRED"
