"""What the browser keeps."""

from fastapi import Request, Response

SESSION = "dq_session"
VISITOR = "dq_visitor"
"""Stands in for a session on the login page, whose form can be forged too."""
LANGUAGE = "dq_language"
NOTICE = "dq_notice"


def keep(request: Request, response: Response, name: str, value: str, seconds: int | None = None) -> None:
    """Any proxy is believed about HTTPS, since a lie could only make the cookie stricter."""
    is_https = request.scope["scheme"] == "https" or request.headers.get("x-forwarded-proto", "").startswith("https")
    response.set_cookie(name, value, max_age=seconds, secure=is_https, httponly=True, samesite="lax")
