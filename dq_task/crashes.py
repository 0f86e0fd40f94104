"""Words for a fault that nobody foresaw."""

import os
import traceback
from pathlib import Path


def describe_crash(error: BaseException) -> str:
    """Its kind and place. Its own text could hold a password or a row, so that is shown only on request."""
    if os.environ.get("DQ_DEBUG"):
        traceback.print_exception(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    reason = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and error.errno else ""
    return f"unexpected {type(error).__name__}{reason}{place}; set DQ_DEBUG=1 to see the traceback"
