"""`dq demo`: a pass, an alert and a block, each under the command that repeats it."""

import shlex
import sys
from datetime import date
from pathlib import Path
from shutil import which

from click import style

from dq_task.cli.progress import spinner
from dq_task.cli.result_output import own_view
from dq_task.cli.streams import complain, show
from dq_task.configuration.config import FILE_NAME
from dq_task.demo.folder import CUSTOMERS_SUITE, ORDERS_SUITE, VOLUME_FORM, Demo, set_up
from dq_task.errors import InputError
from dq_task.printing.run_text import run_text
from dq_task.results import ExitStatus

_SCENES = {
    CUSTOMERS_SUITE: "A pass: a suite of checks on a CSV file",
    VOLUME_FORM: "An alert: a DolphinScheduler task form compares yesterday's orders with their history",
    ORDERS_SUITE: "A block: bad rows stop the pipeline",
}
_ROWS_TO_SHOW = 5


def tour(folder: Path) -> int:
    """A block is what the demo came to show, so only a fault in dq itself gives a status other than 0."""
    with spinner() as progress:
        demo = set_up(folder, date.today(), progress)
    show(f"A small shop, with three weeks of orders and of past checks, is in {folder}.")
    broken = [file for number, file in enumerate(_SCENES, 1) if not _play(demo, number, file)]
    show(style("\nYour turn", bold=True, underline=True))
    show(f"Edit {folder / ORDERS_SUITE}, then run it again, or see its SQL:")
    show(f"$ {_command(demo, 'run', ORDERS_SUITE)}\n$ {_command(demo, 'explain', ORDERS_SUITE)}")
    serving = shlex.join([*_program(), "demo", str(folder), "--serve"])
    show(f"Or see it in a browser, with more tables and history: {serving}")
    is_our_fault = any(not demo.is_edited(file) for file in broken) and not demo.is_edited(FILE_NAME)
    return ExitStatus.COULD_NOT_RUN if is_our_fault else ExitStatus.OK


def _play(demo: Demo, number: int, file: str) -> bool:
    """Whether the checks could run."""
    edited = " (with your edits)" if demo.is_edited(file) else ""
    show(style(f"\n{number}. {_SCENES[file]}{edited}", bold=True, underline=True))
    show(f"$ {_command(demo, 'run', file)}\n")
    try:
        result = demo.run(file)
    except InputError as error:
        complain(str(error))
        return False
    show(run_text(result, own_view(rows=_ROWS_TO_SHOW)))
    return result.exit_status != ExitStatus.COULD_NOT_RUN


def _command(demo: Demo, verb: str, file: str) -> str:
    """It names the time, so that it still finds the shop's last day on any later one."""
    arguments = [verb, str(demo.folder / file), "--config", str(demo.folder / FILE_NAME)]
    return shlex.join([*_program(), *arguments, "--time", f"{demo.time:%Y-%m-%d %H:%M}"])


def _program() -> list[str]:
    """`dq`, unless that would not work in the user's shell, as after `make demo`."""
    if which("dq"):
        return ["dq"]
    started_as = Path(sys.argv[0])
    return [sys.argv[0]] if started_as.stem == "dq" else [sys.executable, "-m", "dq_task"]
