"""The options that several commands share."""

from collections.abc import Callable
from datetime import timedelta
from functools import reduce
from typing import Any

import click

Command = Callable[..., int]

config_option = click.option("--config", metavar="PATH", help="The configuration. Default: $DQ_CONFIG, else ./dq.yaml.")
biz_date_option = click.option("--biz-date", metavar="DAY", help="The day before the business time, as in DataWorks.")


def _read_parameters(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from dq_task.inputs.parameters import split_parameters

    return split_parameters(pairs)


def _read_files(_context: click.Context, _option: click.Parameter, files: tuple[str, ...]) -> str | tuple[str, ...]:
    return files[0] if len(files) == 1 else files


def read_duration(_context: click.Context, _option: click.Parameter, text: str | None) -> timedelta | None:
    """As in a suite, except that a bare number is seconds."""
    from dq_task.durations import read_seconds

    if text is None:
        return None
    is_bare = text.strip().replace(".", "", 1).isdigit()
    try:
        return timedelta(seconds=float(read_seconds(f"{text.strip()}s" if is_bare else text)))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def parameters_option(meaning: str) -> Callable[[Command], Command]:
    settings: dict[str, Any] = {"metavar": "NAME=VALUE", "multiple": True, "callback": _read_parameters}
    return click.option("-p", "--parameter", "parameters", help=f"{meaning} May be repeated.", **settings)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for all, in the order of the help."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def _pattern_option(flag: str, name: str, meaning: str) -> Callable[[Command], Command]:
    return click.option(flag, name, metavar="PATTERN", multiple=True, help=meaning)


file_argument = click.argument("source", metavar="FILE")
files_argument = click.argument("source", metavar="FILE...", nargs=-1, required=True, callback=_read_files)
time_options = together(
    click.option("--time", metavar="TIME", help="The business time, such as '2024-03-14 09:30:00'. Default: now."),
    biz_date_option,
)
reading_options = together(config_option, parameters_option("The value of ${NAME}."))
input_options = together(
    reading_options,
    _pattern_option("--check", "checks", "Only checks of this name; * and ? are wildcards. May be repeated."),
    _pattern_option("--tag", "tags", "Only checks with this tag. Likewise."),
    _pattern_option("--skip-check", "skip_checks", "Not checks of this name. Likewise."),
    _pattern_option("--skip-tag", "skip_tags", "Not checks with this tag. Likewise."),
    click.option(
        "--error-rows",
        metavar="N",
        type=click.IntRange(min=0),
        help="Write at most N bad rows for each check; 0 writes none. Default: all.",
    ),
)
token_file_option = click.option(
    "--token-file", metavar="PATH", envvar="DQ_TOKEN_FILE", help="Holds the token for --server. Default: use $DQ_TOKEN."
)
observe_option = click.option("--observe", is_flag=True, help="Record and alert, but let no failed check block.")


def format_option(*others: str) -> Callable[[Command], Command]:
    return click.option("--format", "form", type=click.Choice(["text", *others]), default="text", help="Default: text.")


engine_option = click.option(
    "--engine",
    type=click.Choice(["auto", "embedded", "spark"]),
    default="auto",
    help="Default: auto, which is embedded unless the checks need Spark.",
)
