"""Addresses within this server."""

import re
from urllib.parse import quote, urlencode

from fastapi import Request

_LOCAL = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")
"""Browsers read a backslash as a slash, and skip tabs and line ends."""


def local(address: str) -> str:
    """The overview stands in for an address that might lead to another host."""
    return address if _LOCAL.fullmatch(address) else "/"


def link(path: str, /, **parameters: object) -> str:
    """Without the parameters that are None or empty."""
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")}, doseq=True)
    return quote(path) + (query and f"?{query}")


def here(request: Request, /, **changes: object) -> str:
    """This page with other parameters. After a POST, it is the page that held the form."""
    if request.method != "GET":
        came_from = local(re.sub(r"^https?://[^/]*", "", request.headers.get("referer", "")))
        return came_from + ("&" if "?" in came_from else "?") * bool(changes) + urlencode(changes)
    given = {name: request.query_params.getlist(name) for name in request.query_params}
    return local(link(request.scope["path"], **given | changes))
