"""The connection parameters that a datasource may have when it is added through the server.

Drivers keep gaining parameters that load files or code, so those that do not are listed. dq.yaml may have any.
"""

import re

from dq_application.job.database import Database
from dq_application.job.kinds import KINDS
from dq_task.errors import InputError

_WORD = r"[\w.+:/ ,@$-]*"
_SECRET = r"[^\x00-\x1f]*"
_HOST = re.compile(r"\w[\w.-]*|[0-9a-f:.]+", re.ASCII)
_NAME = re.compile(r"(\w[\w$#@./ -]*)?")
_USE_THE_FILE = "a datasource that needs it belongs in dq.yaml"


def _plain(names: str) -> dict[str, str]:
    return dict.fromkeys(names.lower().split(), _WORD)


_OVER_MYSQL = _plain(
    "sslMode useSSL requireSSL verifyServerCertificate enabledTLSProtocols tlsVersions allowPublicKeyRetrieval "
    "useUnicode characterEncoding charset serverTimezone connectionTimeZone zeroDateTimeBehavior tinyInt1isBit "
    "connectTimeout socketTimeout autoReconnect tcpKeepAlive rewriteBatchedStatements useCompression"
) | {  # DolphinScheduler adds these to every URL
    name.lower(): "false"
    for name in ("allowLoadLocalInfile", "allowLocalInfile", "allowUrlInLocalInfile", "autoDeserialize")
}
_OVER_HTTPS = _plain("ssl SSLVerification sslmode verify")
_TRINO = _OVER_HTTPS | dict.fromkeys(("accesstoken", "access_token"), _SECRET)
# By kind: each parameter, in lower case, and the values that it may have.
_ALLOWED = {
    **dict.fromkeys(("mysql", "starrocks", "doris"), _OVER_MYSQL),
    "postgresql": _plain(
        "ssl sslmode currentSchema target_session_attrs targetServerType ApplicationName application_name "
        "connectTimeout connect_timeout loginTimeout socketTimeout tcpKeepAlive stringtype"
    ),
    "sqlite": {},
    "hive": _plain(
        "auth principal kerberos_service_name queue require_partition_filter ssl transportMode saslQop sasl.qop "
        "fetchSize retries socketTimeout mapreduce.job.queuename tez.queue.name hive.execution.engine"
    ),
    "clickhouse": _OVER_HTTPS | _plain("secure compress connect_timeout socket_timeout"),
    "trino": _TRINO,
    "presto": _TRINO,
    "oracle": _plain("oracle.net.encryption_client") | {"sid": r"[\w$#.]+", "protocol": "tcps?"},
    "sqlserver": _plain("encrypt encryption trustServerCertificate applicationIntent applicationName loginTimeout")
    | {"instancename": r"[\w$#]+"},
    "kylin": _plain("ssl"),
}


def vet_connection(database: Database) -> None:
    """Raises InputError, which repeats no value."""
    if database.other_url or database.kind not in KINDS:
        raise InputError(f"url: {database.kind} would load a driver or a plugin by its name; {_USE_THE_FILE}")
    if database.driver:
        raise InputError(f"url: the parameter driver loads code; {_USE_THE_FILE}")
    if database.kind == "sqlite":
        # Its JDBC driver takes parameters from the path, and fetches a :resource: from anywhere.
        if re.search(r"[?\x00]|(^|/)(:|file:)", database.name):
            raise InputError("url: for SQLite it must be a file's path, with no parameters")
        return
    # Connector/J takes parameters in a host too, and libpq a socket's folder.
    if not _HOST.fullmatch(database.host):
        raise InputError("url: it must have one host's name or address")
    if not is_plain_database_name(database.name):
        raise InputError("url: the database's name may have only letters, digits, spaces and any of _ $ # @ . / -")
    for key, value in database.parameters:
        name = key if re.fullmatch(r"[\w.-]{1,64}", key) else "with an odd name"
        allowed = _ALLOWED.get(database.kind, {}).get(key.lower())
        if allowed is None:
            raise InputError(f"url: the parameter {name} is not among those that load no file or code; {_USE_THE_FILE}")
        if not re.fullmatch(allowed, value, re.IGNORECASE):
            raise InputError(f"url: the parameter {name} may not have this value; {_USE_THE_FILE}")


def is_plain_database_name(name: str) -> bool:
    """No driver can take it for more than a name."""
    return bool(_NAME.fullmatch(name))
