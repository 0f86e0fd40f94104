"""The function through which DuckDB's SQL has Python compute what it cannot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import tzinfo
from decimal import Decimal
from functools import cache
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from dq_application.algebra.evaluation import evaluator
from dq_application.algebra.types import Type
from dq_application.algebra.wire import decoder
from dq_application.dialects.duckdb import OWN_FUNCTION, PYTHON_FUNCTION
from dq_application.errors import ApplicationError, QueryError
from dq_application.functions.calling import FunctionError
from dq_application.functions.signatures import SQL_TYPES, Signature
from dq_application.job.model import Function


class Callback:
    def __init__(self, connection: DuckDBPyConnection, zone: tzinfo, functions: Sequence[Function]) -> None:
        self._zone, self._functions = zone, {function.name: function for function in functions}
        self._fault: ApplicationError | None = None
        register: Any = connection.create_function
        register(PYTHON_FUNCTION, self._call, ["VARCHAR"] * 4, "VARCHAR", type="arrow", null_handling="special")
        if functions:
            register(
                OWN_FUNCTION, self._call_own, ["VARCHAR", "VARCHAR[]"], "VARCHAR", type="arrow", null_handling="special"
            )

    def take_fault(self) -> ApplicationError | None:
        """What made the last call fail. DuckDB passes on only a traceback."""
        fault, self._fault = self._fault, None
        return fault

    def _call(self, signatures: Any, first: Any, second: Any, third: Any) -> Any:
        function = cache(_on_texts(signatures[0].as_py(), self._zone))
        try:
            return pa.array(
                map(function, first.to_pylist(), second.to_pylist(), third.to_pylist()), pa.string(), size=len(first)
            )
        except ApplicationError as error:
            self._fault = error
            raise

    def _call_own(self, names: Any, rows: Any) -> Any:
        signature = Signature.of(self._functions[names[0].as_py()])
        function = signature.caller(self._zone)
        decoders = [decoder(SQL_TYPES[parameter.kind]) for parameter in signature.parameters]
        try:
            answers = [
                function(*(None if text is None else decode(text) for decode, text in zip(decoders, texts)))
                for texts in rows.to_pylist()
            ]
        except FunctionError as error:
            self._fault = QueryError(str(error))
            raise
        return pa.array(list(map(_text, answers)), pa.string())


def _text(value: object) -> str | None:
    return None if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)


@cache
def _on_texts(signature: str, zone: tzinfo) -> Callable[..., str | None]:
    op, *names = signature.split()
    result, *types = map(Type.named, names)
    function, decoders = evaluator(op, types, result, zone), list(map(decoder, types))
    assert function

    def call(*texts: str | None) -> str | None:
        return None if None in texts else _text(function(*(decode(text) for decode, text in zip(decoders, texts))))

    return call
