"""Reads queries and forms as UTF-8. Starlette would garble other text in silence, and a filter would match nothing."""

from urllib.parse import parse_qsl

from fastapi import Request
from starlette.datastructures import FormData

from dq_task.errors import InputError
from dq_task.inputs.documents import MAX_BYTES

_MOST_FIELDS = 5000
_NOT_UTF_8 = "a query or a form must be in UTF-8, with %25 for each % of its text"


def fields_in(encoded: bytes) -> list[tuple[str, str]]:
    """Also those that `curl -d` sends with no escapes."""
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise InputError(_NOT_UTF_8) from None
    except ValueError:
        raise InputError(f"a query or a form may have {_MOST_FIELDS:,} fields") from None


async def form_of(request: Request) -> FormData:
    """Empty if the body is no form."""
    body, kind = await request.body(), request.headers.get("content-type", "").lower()
    if kind.startswith("application/x-www-form-urlencoded"):
        return FormData([*fields_in(body)])
    if kind.startswith("multipart/") and body.decode(errors="ignore").encode() != body:
        raise InputError(_NOT_UTF_8)
    return await request.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=MAX_BYTES)
