"""How a result is to be shown, and on what."""

from typing import NamedTuple


class View(NamedTuple):
    form: str = "text"
    rows: int = 0
    """How many bad rows of each failed check."""
    width: int = 80
    is_terminal: bool = False
    outputs: str | None = None
    """The prefix of the outputs for a scheduler's later nodes."""


class Printout(NamedTuple):
    """With colours, which whoever prints it leaves out where they do not belong."""

    output: str
    aside: str = ""
    """For standard error."""
