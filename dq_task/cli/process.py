"""How the process starts and ends. A scheduler acts on the exit status, so 0 and 1 come only from verdicts."""

import atexit
import logging
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from dq_application.signals import interrupt_on_signals
from dq_application.startup import tune_process
from dq_task.cli.commands import dq
from dq_task.cli.streams import complain, for_log, prepare_streams
from dq_task.crashes import describe_crash
from dq_task.errors import InputError, UnreadableError
from dq_task.store.errors import StoreError
from dq_task.text import printable

_WRONG_INPUT, _COULD_NOT_RUN = 2, 3


class _LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """A scheduler must find our own Spark application's id, to end it along with the task."""
        line = super().format(record)
        return printable(line) if getattr(record, "is_for_scheduler", False) else for_log(line)


def main() -> NoReturn:
    tune_process()
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # the first to be registered is the last to run
    prepare_streams()
    signals = interrupt_on_signals()
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter("dq: %(message)s"))
    logging.getLogger("dq_task").addHandler(handler)
    logging.getLogger("dq_task").setLevel(logging.INFO)

    status = invoke(sys.argv[1:])
    statuses.append(signals[0] if signals else status)
    sys.exit(statuses[0])


def _leave_at_once(statuses: list[int]) -> None:
    """Taking the modules apart would add a twentieth to a small run."""
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):  # or Python would exit with a status of its own
                stream.flush()
        os._exit(statuses[0])


def invoke(arguments: list[str]) -> int:
    try:
        return int(dq.main(arguments, prog_name="dq", standalone_mode=False))
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return _WRONG_INPUT
    except InputError as error:
        complain(str(error))
        return _WRONG_INPUT
    except UnreadableError as error:
        complain(str(error))
    except StoreError as error:
        complain(f"the store failed: {error}")
    except click.Abort, KeyboardInterrupt:
        complain("interrupted")
    except BaseException as error:  # a panic in a Rust extension is no Exception
        complain(describe_crash(error))
    return _COULD_NOT_RUN
