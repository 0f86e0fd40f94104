"""Where a database is, and how to log in to it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlencode, urlsplit

from dq_application.entry_points import SOURCES, installed
from dq_application.errors import InvalidJobError, nearest
from dq_application.job.kinds import ANY_OTHER, KIND_OF_SCHEME, KINDS, DatabaseKind
from dq_application.job.mysql_tls import tls_mode
from dq_application.job.vendor_urls import in_usual_shape, oracle_address, sqlserver_url

_BAD_ADDRESS = (
    "the URL needs one host and a numeric port; "
    "if its password holds any of # / ? @, give it as `password` or percent-encode it"
)
_SECRET = r"[\w.-]*(?:pass|pwd|secret|token|credential|private_?key|api_?key|odbc_connect)[\w.-]*"
_TAKEN = rf"(?:user|driver|{_SECRET})="
# How a setting starts tells where its value ends.
_TAKEN_SETTING = re.compile(rf"[?&]{_TAKEN}[^&]*|[;:]{_TAKEN}(?:\{{[^}}]*\}}|[^;]*)|[,/]{_TAKEN}[^,]*", re.IGNORECASE)
_TLS_PORTS = {"clickhouse": 8443, "trino": 443, "presto": 443}


@dataclass(frozen=True)
class Database:
    """`kind` is a key of KINDS, or any other database's URL scheme. For SQLite, `name` is the file's path."""

    kind: str
    name: str
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = field(default="", repr=False)
    parameters: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    driver: str = ""
    """The JDBC class, where the job names one."""
    password_variable: str = ""
    """The environment variable from which a printed job takes the password."""
    password_as_written: str = field(default="", repr=False)
    """Where decoding changed it. Up to 3.1.4, DolphinScheduler did not encode the passwords in its jobs."""
    other_url: str = ""
    """For a kind that has no dialect of its own: the URL as written, less its login and secrets."""

    def __post_init__(self) -> None:
        """A job may name another database than its URL does, which only some URLs can be told."""
        fixed = self.other_url or (self.setting("descriptor", "sid") if self.kind == "oracle" else "")
        if fixed and self.name.lower() not in fixed.lower():
            raise InvalidJobError(f"the URL cannot be turned to the database {self.name}; write {self.name}.table")

    @classmethod
    @lru_cache(maxsize=32)  # each check asks for its datasource
    def from_url(cls, url: str, user: str | None = None, password: str | None = None) -> Database:
        """Read a SQLAlchemy or JDBC URL. A `user` or `password` that is given wins over the URL's."""
        url = url.strip()
        is_jdbc = url.lower().startswith("jdbc:")
        scheme, colon, rest = (url[5:] if is_jdbc else url).partition(":")
        scheme, _, variant = scheme.lower().partition("+")
        if not colon or not re.fullmatch(r"[a-z][a-z0-9_-]*", scheme):
            raise InvalidJobError("the URL should look like mysql://user@host:3306/database")
        if scheme not in KIND_OF_SCHEME:
            _refuse_typo(scheme, url)
            return cls._of_other_kind(scheme, url, user, password)
        kind = KIND_OF_SCHEME[scheme]
        if kind == "sqlite":
            return cls(kind, rest if is_jdbc else rest.removeprefix("///"))
        rest = in_usual_shape(kind, rest)
        try:
            parts = urlsplit(rest)
            port = parts.port
        except ValueError:
            parts = None
        # Text after an unescaped # / or ? in a password would be taken for the address, and then be printed.
        if parts is None or not parts.hostname or "#" in rest or "@" in parts.path + ("" if is_jdbc else parts.query):
            raise InvalidJobError(_BAD_ADDRESS)
        if re.search(f"{_SECRET}=", parts.path, re.IGNORECASE):
            raise InvalidJobError("the URL's settings should follow a ?, with & between them")
        if re.search(rf"{_SECRET}=[^&]*&[^&=]+(&|$)", parts.query, re.IGNORECASE):
            raise InvalidJobError("an & in the URL's password should be written as %26")
        parameters = dict(parse_qsl(parts.query, keep_blank_values=True))
        url_user = parameters.pop("user", unquote(parts.username or ""))
        url_password = parameters.pop("password", unquote(parts.password or ""))
        if kind in _TLS_PORTS and "https" in (variant, parameters.get("protocol"), parameters.get("http_scheme")):
            parameters = {key: value for key, value in parameters.items() if key not in ("protocol", "http_scheme")}
            parameters["ssl" if kind == "clickhouse" else "SSL"] = "true"
        database = cls(
            kind,
            name=parameters.pop("service_name", unquote(parts.path.lstrip("/"))),
            host=parts.hostname,
            user=user or url_user,
            password=password or url_password,
            parameters=tuple(sorted(parameters.items()) if kind == "oracle" else parameters.items()),
        )
        if kind in ("mysql", "starrocks", "doris"):
            tls_mode(database)  # refuses one that is misspelt
        return replace(database, port=port or database._usual_port)

    @classmethod
    def _of_other_kind(cls, scheme: str, url: str, user: str | None, password: str | None) -> Database:
        """Its syntax is not known, so only what is surely a login or a secret is taken out of it."""
        taken: dict[str, str] = {}

        def take(setting: re.Match[str]) -> str:
            mark, (key, _, value) = setting[0][0], setting[0][1:].partition("=")
            if key == "driver" and not url.lower().startswith("jdbc:"):  # ODBC's
                return setting[0]
            own_key = key.lower() if key.lower() in ("user", "password", "driver") else key
            taken[own_key] = unquote(value) if mark in "?&" else value.removeprefix("{").removesuffix("}")
            return mark if mark in "?:/" else ""

        safe = _TAKEN_SETTING.sub(take, url).replace("?&", "?").replace(":;", ":").replace("/,", "/").rstrip("?")
        if login := re.search(r"//([^:/?#@]*)(?::([^/?#]*))?@", safe):
            taken = {"user": unquote(login[1]), "password": unquote(login[2] or ""), **taken}
            safe = safe.replace(login[0], "//", 1)
        if "@" in safe:
            raise InvalidJobError(_BAD_ADDRESS)
        url_user, url_password, driver = (taken.pop(key, "") for key in ("user", "password", "driver"))
        user, password = user or url_user, password or url_password
        return cls(scheme, "", "", 0, user, password, tuple(taken.items()), driver, other_url=safe)

    @property
    def traits(self) -> DatabaseKind:
        return KINDS.get(self.kind, ANY_OTHER)

    def setting(self, *names: str) -> str:
        """The value of the first of these parameters that the URL has, in any letter case."""
        values = {key.lower(): value for key, value in self.parameters}
        return next((values[name.lower()] for name in names if name.lower() in values), "")

    def is_on(self, *names: str) -> bool:
        return self.setting(*names).lower() in ("true", "yes", "1")

    @property
    def _usual_port(self) -> int:
        if self.setting("instanceName"):  # SQL Server's browser service knows it
            return 0
        return _TLS_PORTS[self.kind] if self.kind in _TLS_PORTS and self.is_on("ssl", "secure") else self.traits.port

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    @property
    def jdbc_url(self) -> str:
        """Safe to print: it has no login, and no parameter that holds a password. `from_url` reads it back."""
        if self.other_url:
            return self.other_url + (f"{'&' if '?' in self.other_url else '?'}driver={self.driver}" * bool(self.driver))
        if self.kind == "sqlite":
            return f"jdbc:sqlite:{self.name}"
        parameters = {key: value for key, value in self.parameters if not _is_secret(key)}
        if self.kind == "sqlserver":
            return sqlserver_url(self.address, self.name, parameters)
        if self.kind == "oracle":
            place = f"thin:@{oracle_address(self.address, self.name, parameters)}"
        else:
            place = f"//{self.address}/{quote(self.name)}"
        return f"jdbc:{self.kind}:{place}" + (f"?{urlencode(parameters)}" if parameters else "")

    def redact(self, text: str) -> str:
        """`text` without this database's passwords, plain or encoded."""
        for secret in filter(
            None,
            [self.password, self.password_as_written, *(value for key, value in self.parameters if _is_secret(key))],
        ):
            for spelling in (quote(secret, safe=""), quote_plus(secret), repr(secret)[1:-1], secret):
                text = text.replace(spelling, "***")
        return text

    def __str__(self) -> str:
        if self.other_url:
            return re.split("[?;]", self.other_url)[0]
        return f"sqlite:///{self.name}" if self.kind == "sqlite" else f"{self.kind}://{self.address}/{self.name}"


def _is_secret(parameter: str) -> bool:
    return bool(re.search(_SECRET, parameter, re.IGNORECASE))


def refused_sources() -> list[str]:
    return [
        plugin.refusal("a built-in source") for name, plugin in installed(SOURCES).items() if name in KIND_OF_SCHEME
    ]


def _refuse_typo(scheme: str, url: str) -> None:
    """A scheme that is nearly a known one is a slip, unless there is a driver for it."""
    from difflib import get_close_matches

    if not get_close_matches(scheme, KIND_OF_SCHEME, cutoff=0.8) or re.search(r"[?&;]driver=\w+\.", url):
        return
    if not any(name.partition(".")[0] == scheme for name in (*installed("sqlalchemy.dialects"), *installed(SOURCES))):
        raise InvalidJobError(f"{scheme} is not a supported database.{nearest(scheme, KIND_OF_SCHEME)}")
