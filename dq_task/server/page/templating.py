"""What every template may use, beside `visit`, `who` and `t`."""

from datetime import datetime
from decimal import Decimal

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from dq_task.server.page.assets import STYLESHEET, static
from dq_task.server.page.drafts.terms import DIMENSIONS
from dq_task.server.page.links import link
from dq_task.text import Phrase, counted, printable, shorten
from dq_task.verdict.numbers import spell

NOTHING = "–"


@pass_context
def _said(context: Context, value: object) -> object:
    """A Phrase is shown in the reader's language."""
    return value.say(context["visit"].language) if isinstance(value, Phrase) else value


@pass_context
def _when(context: Context, time: datetime | None, form: str = "%Y-%m-%d %H:%M") -> str:
    """In the configured zone. A business time has none, and is shown as it is."""
    if time is None:
        return NOTHING
    return f"{time.astimezone(context['visit'].zone) if time.tzinfo else time:{form}}"


def _number(value: Decimal | float | None) -> str:
    return NOTHING if value is None else spell(Decimal(str(value)))


def _sentence(words: str) -> str:
    """Refusals begin in lower case, and may begin with a name, which must keep its own."""
    common = ("a", "another", "only", "the", "there", "this", "too", "waived")
    return words[0].upper() + words[1:] if words.partition(" ")[0] in common else words


templates = Environment(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("dq_task.reporting")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_said,
)
templates.globals |= {"link": link, "static": static, "stylesheet": STYLESHEET, "dimensions": DIMENSIONS}
templates.filters |= {
    "when": _when,
    "number": _number,
    "sentence": _sentence,
    "counted": counted,
    "printable": printable,
    "shorten": shorten,
}
