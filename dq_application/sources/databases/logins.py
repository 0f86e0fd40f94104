"""What Python's drivers need to log in. Most parameters of a JDBC URL mean nothing to them, but TLS must hold."""

from __future__ import annotations

from typing import Any

from dq_application.job.database import Database
from dq_application.job.mysql_tls import tls_mode
from dq_application.sources.databases.dead_links import IDLE_SECONDS, PROBES, SECONDS_BETWEEN_PROBES

_LIBPQ_PARAMETERS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "options", "target_session_attrs")
_PYMYSQL_PARAMETERS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")
_PYMYSQL_TLS: dict[str, dict[str, Any]] = {
    "DISABLED": {"ssl_disabled": True},
    "PREFERRED": {},
    "REQUIRED": {"ssl": {"check_hostname": False}},
    "VERIFY_CA": {"ssl_verify_cert": True, "ssl_verify_identity": False},
    "VERIFY_IDENTITY": {"ssl_verify_cert": True, "ssl_verify_identity": True},
}


def pymysql_arguments(database: Database) -> dict[str, Any]:
    parameters = dict(database.parameters)
    arguments: dict[str, Any] = {key: parameters[key] for key in _PYMYSQL_PARAMETERS if key in parameters}
    arguments |= _PYMYSQL_TLS[tls_mode(database)]
    return arguments | {
        "host": database.host,
        "port": database.port,
        "user": database.user,
        # Given text, PyMySQL would encode it as Latin-1.
        "password": database.password.encode(errors="surrogateescape"),
        "database": database.name or None,
        "charset": "utf8mb4",
    }


def libpq_arguments(database: Database) -> dict[str, Any]:
    arguments: dict[str, Any] = {key: value for key in _LIBPQ_PARAMETERS if (value := database.setting(key))}
    if database.is_on("ssl"):
        arguments.setdefault("sslmode", "require")
    if schemas := dict(database.parameters).get("currentSchema", "").replace(" ", r"\ "):
        arguments["options"] = f"{arguments.get('options', '')} -c search_path={schemas}".lstrip()
    login = {"host": database.host, "port": database.port, "user": database.user, "password": database.password}
    probing = {
        "keepalives_idle": IDLE_SECONDS,
        "keepalives_interval": SECONDS_BETWEEN_PROBES,
        "keepalives_count": PROBES,
    }
    return arguments | login | probing | {"dbname": database.name, "client_encoding": "utf8"}


def certificate_check(database: Database) -> bool | str:
    """For HTTPS: whether to check the server's certificate, or the PEM file to check it against."""
    if database.setting("SSLVerification", "sslmode", "verify").lower() in ("none", "false"):
        return False
    return database.setting("SSLTrustStorePath", "sslrootcert", "ca_cert") or True


def client_certificate(database: Database) -> tuple[str, str] | None:
    """For HTTPS: the PEM files of the certificate and of its key."""
    certificate = database.setting("SSLKeyStorePath", "sslcert", "client_cert")
    return (certificate, database.setting("sslkey", "client_cert_key") or certificate) if certificate else None
