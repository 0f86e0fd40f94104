"""A connector's `properties`. A JDBC driver will load files and classes if told to, so only known ones reach it."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_PASSED_ON = {
    *("user", "password", "accesstoken", "currentschema", "instancename", "applicationintent"),
    *("ssl", "secure", "usessl", "requiressl", "sslmode", "sslverification", "verifyservercertificate"),
    *("encrypt", "trustservercertificate", "hostnameincertificate", "oracle.net.encryption_client"),
    *("allowpublickeyretrieval", "auth", "principal", "transportmode", "httppath", "mapreduce.job.queuename"),
}
_LOADS = re.compile(
    "factory|interceptor|deserialize|infile|plugin|provider|transform|callback|class|driver|logger|socket$|pipe"
    "|file|path|store|keytab|wallet|cert$|key$|^ssl_ca$|^options$|^init|sessionvariables"
)


class Properties(NamedTuple):
    passed_on: dict[str, str]
    unused: list[str]


def read_properties(text: str) -> Properties:
    """Raises ValueError, which repeats no value."""
    found = Properties({}, [])
    for setting in filter(str.strip, re.split("[&;?]", text)):
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals or not re.fullmatch(r"[\w.-]+", key):
            raise ValueError("must look like useSSL=false&characterEncoding=UTF-8")
        if key.lower() in _PASSED_ON:
            found.passed_on[key] = unquote(value)
        elif _LOADS.search(key.lower()) and value.lower() != "false":
            raise ValueError(
                f"{key} is refused, since it has the driver load a file or code. "
                "Give it to a datasource in dq.yaml, and leave the connector's user and properties out"
            )
        else:
            found.unused.append(key)
    return found
