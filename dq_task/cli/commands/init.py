"""`dq init`."""

import shlex
import sys
from typing import TYPE_CHECKING

import click

from dq_task.cli.options import config_option
from dq_task.cli.streams import show
from dq_task.text import counted, one_line

if TYPE_CHECKING:
    from dq_task.profiling.connecting import Connected
    from dq_task.profiling.drafts import Draft

_TABLES_TO_SHOW = 8
_EXAMPLES = "such as mysql://reader@db:3306/shop, or the path of a folder or a file"


@click.command("init")
@click.argument("place", metavar="[URL|PATH]", required=False)
@click.option("--name", metavar="NAME", help="What suites will call it. Default: the database's or the folder's name.")
@click.option("--user", metavar="USER", default="", help="Unless the URL names one.")
@click.option("--password-env", metavar="VARIABLE", help="The variable that has the password. Default: NAME_PASSWORD.")
@click.option("--no-test", is_flag=True, help="Add it without connecting.")
@config_option
def command(
    place: str | None, name: str | None, user: str, password_env: str | None, no_test: bool, config: str | None
) -> int:
    """Test a connection, and add it to dq.yaml.

    On a terminal it asks for what is missing. A password is never written: dq.yaml names a variable instead.

    \b
      dq init mysql://reader@db:3306/shop
      dq init data/ --name lake
    """
    from dq_task.profiling.connecting import config_to_edit, set_up
    from dq_task.profiling.drafts import draft_of

    current, can_ask = config_to_edit(config), sys.stdin is not None and sys.stdin.isatty()
    if not place and not can_ask:
        raise click.UsageError(f"give a database's URL, {_EXAMPLES}")
    if not place:
        show(f"Give a database's URL without its password, {_EXAMPLES}.")
        place = str(click.prompt("URL or path"))
        name = name or click.prompt("Name for it", draft_of(place, current.file.parent).name)
    draft = draft_of(place, current.file.parent, name, user, password_env)
    if can_ask and not no_test:
        draft = _with_typed_password(draft, password_env)
    connected = set_up(current, draft, tries=not no_test)
    show(_outcome(draft, connected, str(current.file)))
    show(_next_steps(draft, connected, config))
    return 0


def _with_typed_password(draft: Draft, variable: str | None) -> Draft:
    import os

    if draft.may_need_password or (variable and variable not in os.environ and not draft.secrets):
        password = click.prompt(
            "Password, for this test only (Enter for none)", "", hide_input=True, show_default=False
        )
        return draft.with_secret("password", password, variable) if password or variable else draft
    return draft


def _outcome(draft: Draft, connected: Connected, file: str) -> str:
    lines, tables = (
        [f"Tested: {connected.finding.words}." if connected.finding else "It was not tested."],
        connected.tables,
    )
    if tables:
        more = ", …" * (len(tables) > _TABLES_TO_SHOW)
        lines.append(f"It has {counted(len(tables), 'table')}: {', '.join(tables[:_TABLES_TO_SHOW])}{more}")
    lines.append(f"Added {draft.name} to {file}." if connected.is_new else f"{file} already has {draft.name}.")
    return "\n".join(map(one_line, lines))


def _next_steps(draft: Draft, connected: Connected, config: str | None) -> str:
    lines = ["", "No secret was written. Wherever dq runs, set:"] if draft.variables else []
    lines += [f"  export {one_line(variable)}='…'" for variable in draft.variables]
    table = connected.tables[0] if connected.tables else "TABLE"
    words = shlex.join(["dq", "profile", draft.name, table, *(["--config", config] if config else [])])
    return "\n".join([*lines, "", "Next:", f"  {one_line(words)}"])
