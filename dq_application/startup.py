"""Settings for a process that is all ours. A program that calls dq from Python keeps its own."""

from __future__ import annotations

import gc
import os
import sys
from importlib import machinery

_ENVIRONMENT = {
    "OPENBLAS_DEFAULT_NUM_THREADS": "1",  # NumPy's threads for linear algebra would spin on every core as it loads
    "PYDANTIC_DISABLE_PLUGINS": "__all__",  # it would look through every installed package for them
}


def tune_process() -> None:
    # Start-up makes many objects and frees few: looking for garbage among them is time lost.
    gc.set_threshold(500_000)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    sys.path_hooks.insert(0, _sqlglot_from_source)


def untuned_environment() -> dict[str, str]:
    """For a program that must find the environment as we found it."""
    return {name: value for name, value in os.environ.items() if _ENVIRONMENT.get(name) != value}


def _sqlglot_from_source(folder: str) -> machinery.FileFinder:
    """`sqlglot[c]` puts compiled modules beside the sources, and their parser cannot be subclassed."""
    if "sqlglot" not in folder.split(os.sep)[-2:] or not os.path.isdir(folder):  # noqa: PTH112, PTH206
        raise ImportError
    return machinery.FileFinder(
        folder,
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
