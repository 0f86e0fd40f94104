"""What Python's drivers need to log in. Most parameters of a JDBC URL mean nothing to them, but TLS must hold."""

from __future__ import annotations

from typing import Any

from dq_application.job.database import Database
from dq_application.sources.databases.dead_links import IDLE_SECONDS, PROBES, SECONDS_BETWEEN_PROBES

_LIBPQ_PARAMETERS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "options", "target_session_attrs")
_PYMYSQL_PARAMETERS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")


def pymysql_arguments(database: Database) -> dict[str, Any]:
    parameters = dict(database.parameters)
    arguments: dict[str, Any] = {key: parameters[key] for key in _PYMYSQL_PARAMETERS if key in parameters}
    mode = parameters.get("sslMode", "").upper().replace("-", "_")
    verifies_host = mode in ("VERIFY_IDENTITY", "VERIFY_FULL")
    if verifies_host or mode == "VERIFY_CA" or parameters.get("verifyServerCertificate") == "true":
        arguments.update(ssl_verify_cert=True, ssl_verify_identity=verifies_host)
    elif mode == "REQUIRED" or parameters.get("requireSSL") == "true":
        arguments.update(ssl={"check_hostname": False})
    elif mode == "DISABLED" or parameters.get("useSSL") == "false":
        arguments.update(ssl_disabled=True)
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
    parameters = dict(database.parameters)
    arguments: dict[str, Any] = {key: parameters[key] for key in _LIBPQ_PARAMETERS if key in parameters}
    if parameters.get("ssl") == "true":
        arguments.setdefault("sslmode", "require")
    if "currentSchema" in parameters:
        arguments["options"] = "-c search_path=" + parameters["currentSchema"].replace(" ", r"\ ")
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
