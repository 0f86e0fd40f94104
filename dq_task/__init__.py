"""The data-quality gate. `dq_task.run("orders.yaml")` does what `dq run orders.yaml` does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dq_application import __version__
from dq_task.errors import InputError

if TYPE_CHECKING:
    from dq_task.batch_results import BackfillResult, BatchResult
    from dq_task.configuration.config import Config, load_config
    from dq_task.frames.checking import check_frame
    from dq_task.results import CheckResult, Outcome, RunResult
    from dq_task.runner.backfilling import backfill
    from dq_task.runner.execution import run

__all__ = [
    "BackfillResult",
    "BatchResult",
    "CheckResult",
    "Config",
    "InputError",
    "Outcome",
    "RunResult",
    "__version__",
    "backfill",
    "check_frame",
    "load_config",
    "run",
]

_MODULES = {
    "BackfillResult": "batch_results",
    "BatchResult": "batch_results",
    "CheckResult": "results",
    "Config": "configuration.config",
    "Outcome": "results",
    "RunResult": "results",
    "backfill": "runner.backfilling",
    "check_frame": "frames.checking",
    "load_config": "configuration.config",
    "run": "runner.execution",
}


def __getattr__(name: str) -> Any:
    """Import on first use: a scheduler reads its workflow files far more often than it runs them."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
