"""Standard output and standard error, whatever the locale and whoever is reading."""

import io
import json
import os
import sys
from contextlib import suppress

import click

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
    """Colours reach only a terminal. A reader that has left, such as `head`, does not change the exit status."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    with suppress(BrokenPipeError):
        click.echo(output, err=on_stderr, color=False if is_plain else None)


def show_json(value: object) -> None:
    """In UTF-8, whatever the locale."""
    show(json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace"))


def complain(message: str) -> None:
    with suppress(OSError):  # the exit status still tells
        click.echo("dq: " + "\n".join(map(printable, message.split("\n"))), err=True)


def _holds_chinese(stream: io.TextIOWrapper) -> bool:
    return bool("中".encode(stream.encoding, errors="ignore"))
