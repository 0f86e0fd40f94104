"""Each input format is a thin translation into checks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dq_task.check import CheckFile
    from dq_task.inputs.reading import read_checks

__all__ = ["CheckFile", "read_checks"]


def __getattr__(name: str) -> Any:
    """Import on first use: `dq run --server` reads parameters, and needs none of the rules."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.reading"), name)
