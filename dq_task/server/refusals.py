"""Why a request is refused. Wrong input is an InputError, as it is everywhere."""

from dq_task.text import Phrase


class RefusalError(Exception):
    status: int

    def __init__(self, english: str, chinese: str = "") -> None:
        super().__init__(english, chinese)
        self.words = Phrase(english, chinese or english)

    def __str__(self) -> str:
        return self.words.english


class NotSignedInError(RefusalError):
    status = 401


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    """Also for what exists and is not the caller's to know of."""

    status = 404


class ConflictError(RefusalError):
    status = 409


class TooManyError(RefusalError):
    status = 429


class OutOfReachError(RefusalError):
    """A datasource, or something else that the server depends on, did not give what was asked for."""

    status = 424
