"""Standard output and standard error, whatever the locale and whoever is reading."""

import io
import json
import os
import sys
from contextlib import suppress

import click

from dq_task.printing.scheduler_log import json_without_orders, without_orders
from dq_task.text import printable


def prepare_streams() -> None:
    """Schedulers often run tasks under LC_ALL=C, and their logs are read as UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if _holds_chinese(stream) else "utf-8", errors="backslashreplace"
            )


def on_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def show(output: str | bytes, on_stderr: bool = False) -> None:
    """Text is for a log, which a scheduler may obey. Bytes are a document, which must stay as it is."""
    show_verbatim(without_orders(output) if isinstance(output, str) else output, on_stderr)


def show_verbatim(output: str | bytes, on_stderr: bool = False) -> None:
    """Colours reach only a terminal. A reader that has left, such as `head`, does not change the exit status."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    with suppress(BrokenPipeError):
        click.echo(output, err=on_stderr, color=False if is_plain else None)


def show_json(value: object) -> None:
    show_json_text(json.dumps(value, indent=2, ensure_ascii=False))


def show_json_text(text: str) -> None:
    """In UTF-8, whatever the locale."""
    show(json_without_orders(text).encode(errors="backslashreplace"))


def for_log(message: str) -> str:
    return without_orders("\n".join(map(printable, message.split("\n"))))


def complain(message: str) -> None:
    with suppress(OSError):  # the exit status still tells
        click.echo(f"dq: {for_log(message)}", err=True)


def _holds_chinese(stream: io.TextIOWrapper) -> bool:
    return bool("中".encode(stream.encoding, errors="ignore"))
