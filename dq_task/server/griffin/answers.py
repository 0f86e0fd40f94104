"""JSON whose numbers keep all their digits."""

from fastapi import Response

from dq_task.results import exact_json


def answer(value: object, status: int = 200) -> Response:
    return Response(exact_json(value), status, media_type="application/json")
