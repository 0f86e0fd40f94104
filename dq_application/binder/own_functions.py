"""Binds a call of one of the job's own Python functions."""

from __future__ import annotations

from collections.abc import Sequence

from dq_application.algebra.expressions import Call, Expression, Literal
from dq_application.algebra.types import TEXT
from dq_application.binder.coercion import Context
from dq_application.errors import QueryError
from dq_application.functions.signatures import SQL_TYPES, Signature
from dq_application.job.model import Function


def own_call(context: Context, function: Function, args: Sequence[Expression]) -> Expression:
    signature = Signature.of(function)
    if not signature.fewest_arguments <= len(args) <= len(signature.parameters):
        raise QueryError(f"the function {function.name} cannot take {len(args)} arguments")
    values = (context.cast(arg, SQL_TYPES[parameter.kind]) for arg, parameter in zip(args, signature.parameters))
    return Call("own_function", (Literal(function.name, TEXT), *values), SQL_TYPES[signature.result])
