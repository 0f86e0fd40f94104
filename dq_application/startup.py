"""Settings for a process that is all ours. A program that calls dq from Python keeps its own."""

from __future__ import annotations

import gc
import os

_ONE_THREAD = ("OPENBLAS_DEFAULT_NUM_THREADS", "1")


def tune_process() -> None:
    # Start-up makes many objects and frees few: looking for garbage among them is time lost.
    gc.set_threshold(500_000)
    # NumPy's threads for linear algebra would spin on every core as it loads.
    os.environ.setdefault(*_ONE_THREAD)


def untuned_environment() -> dict[str, str]:
    """For a program that must find the environment as we found it."""
    return {name: value for name, value in os.environ.items() if (name, value) != _ONE_THREAD}
