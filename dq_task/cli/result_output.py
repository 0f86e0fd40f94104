"""Prints a result on this process's own screen or log."""

import shutil

from dq_task.cli.streams import on_terminal, show_verbatim
from dq_task.printing.view import Printout, View


def own_view(form: str = "text", rows: int = 0, outputs: str | None = None) -> View:
    return View(form, rows, shutil.get_terminal_size().columns, on_terminal(), outputs)


def show_printout(printout: Printout, view: View) -> None:
    """JSON and XML are in UTF-8, whatever the locale."""
    show_verbatim(printout.output if view.form == "text" else printout.output.encode())
    if printout.aside:
        show_verbatim(printout.aside, on_stderr=True)
