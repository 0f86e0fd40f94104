"""`dq rules`."""

from dataclasses import asdict

import click

from dq_task.cli.options import config_option, format_option
from dq_task.cli.streams import complain, show, show_json
from dq_task.errors import InputError


@click.command("rules")
@click.argument("name", required=False)
@config_option
@format_option("json", "markdown")
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", help="Of titles and labels. Default: en.")
def command(name: str | None, config: str | None, form: str, language: str) -> int:
    """List the rules, your own too, or describe the one called NAME.

    An own rule that is broken is named on standard error, and the exit status is then 2.
    """
    from dq_task.configuration.config import load_config
    from dq_task.reference.entries import entry_of
    from dq_task.reference.pages import Pages
    from dq_task.results import ExitStatus
    from dq_task.rules.registry import all_rules, find_rule

    settings, pages = load_config(config), Pages(language)
    if name is not None:
        try:
            entry = entry_of(find_rule(name, settings))
        except ValueError as error:
            raise InputError(str(error)) from None
        if form == "json":
            show_json(asdict(entry))
        else:
            show(pages.text(entry) if form == "text" else pages.section(entry))
        return ExitStatus.OK

    rules, faults = all_rules(settings)
    entries = list(map(entry_of, rules.values()))
    if form == "json":
        show_json({"rules": list(map(asdict, entries)), "problems": faults})
    else:
        show(pages.listing(entries) if form == "text" else pages.markdown(entries))
    for fault in faults:
        complain(fault)
    return ExitStatus.WRONG_INPUT if faults else ExitStatus.OK
