"""Words for a fault that nobody foresaw."""

import os
import sys
import traceback
from pathlib import Path

_ABOUT_CODE = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "UnboundLocalError")


def describe_crash(error: BaseException) -> str:
    """Its kind and place. Its own text could hold a password or a row, so that is never shown."""
    if os.environ.get("DQ_DEBUG"):
        sys.stderr.write(_traceback(traceback.TracebackException.from_exception(error)))
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    reason = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and error.errno else ""
    return f"unexpected {type(error).__name__}{reason}{place}; set DQ_DEBUG=1 to see the traceback"


def _traceback(error: traceback.TracebackException) -> str:
    """With its causes, and with only those texts that name nothing but code."""
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    earlier = f"{_traceback(cause)}\nThat led to:\n" if cause else ""
    text = f": {error}" if error.exc_type_str in _ABOUT_CODE else ""
    return f"{earlier}Traceback (most recent call last):\n{''.join(error.stack.format())}{error.exc_type_str}{text}\n"
