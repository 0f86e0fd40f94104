"""The user's own functions, which dq.yaml maps to Python."""

import re
from collections.abc import Iterable

from sqlglot import exp

from dq_application.application import check_function
from dq_application.errors import ApplicationError
from dq_application.functions.signatures import Signature
from dq_application.job.model import Function
from dq_application.sql.parsing import parse_query
from dq_task.configuration.config import Config

_LACKING = re.compile(
    r"cannot run the function (\w+)|(?:Cannot resolve|Undefined) (?:function|routine):? [`'](\w+)", re.IGNORECASE
)


def functions_named(queries: Iterable[str], config: Config) -> tuple[Function, ...]:
    """Those that the queries call. No other is imported."""
    if not (mapped := config.entries.griffin.functions):
        return ()
    calls = (call for sql in queries for call in parse_query(sql).find_all(exp.Anonymous))
    called = {call.name.lower() for call in calls}
    functions = tuple(
        Function(name, reference, str(config.file.parent))
        for name, reference in mapped.items()
        if name.lower() in called
    )
    for function in functions:
        try:
            check_function(function)
            Signature.of(function)
        except ApplicationError as error:
            raise config.wrong(f"griffin.functions.{function.name}", str(error)) from None
    return functions


def with_advice(complaint: str) -> str:
    """Only an engine knows all of its functions, so advice on one that it lacks follows its complaint."""
    if not (found := _LACKING.search(complaint)):
        return complaint
    return (
        f"{complaint.rstrip('.')}. If it is your own function, write it in Python, as docs/griffin-plugins.md shows, "
        f"and map it in dq.yaml: griffin: {{functions: {{{(found[1] or found[2]).lower()}: my_module:my_function}}}}"
    )
