"""Settings for a process that is all ours. A program that calls dq from Python keeps its own."""

from __future__ import annotations

import gc
import os

_ENVIRONMENT = {
    "OPENBLAS_DEFAULT_NUM_THREADS": "1",  # NumPy's threads for linear algebra would spin on every core as it loads
    "PYDANTIC_DISABLE_PLUGINS": "__all__",  # it would look through every installed package for them
}


def tune_process() -> None:
    # Start-up makes many objects and frees few: looking for garbage among them is time lost.
    gc.set_threshold(500_000)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def untuned_environment() -> dict[str, str]:
    """For a program that must find the environment as we found it."""
    return {name: value for name, value in os.environ.items() if _ENVIRONMENT.get(name) != value}
