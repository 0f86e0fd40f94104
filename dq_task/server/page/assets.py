"""The stylesheet and the scripts."""

import base64
import hashlib
from pathlib import Path

from fastapi import APIRouter, Response

from dq_task.server.refusals import NotFoundError

_TYPES = {".css": "text/css", ".js": "text/javascript"}
_FILES = {
    file.name: file.read_text(encoding="utf-8")
    for file in Path(__file__).with_name("static").iterdir()
    if file.suffix in _TYPES
}
_DIGESTS = {name: hashlib.sha256(text.encode()).digest() for name, text in _FILES.items()}

STYLESHEET = _FILES["page.css"]
"""A stranger can fetch no file, so the login page holds it inline."""
POLICY = (
    f"default-src 'none'; style-src 'self' 'sha256-{base64.b64encode(_DIGESTS['page.css']).decode()}'; "
    "script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

router = APIRouter()


def static(name: str) -> str:
    """The address changes with the file, so a browser may keep it for good."""
    return f"/static/{name}?v={_DIGESTS[name].hex()[:12]}"


@router.get("/static/{name}")
async def read_asset(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError("there is no such file", "文件不存在")
    headers = {"cache-control": "private, max-age=31536000, immutable"}
    return Response(_FILES[name], headers=headers, media_type=_TYPES[Path(name).suffix])
