"""How Spark's CSV reader turns text into other types, which is stricter than CAST, and how it infers them."""

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from dq_task.griffin.connectors.file_settings import Options
from dq_task.rules.trees import call, case, cast, literal, matches

_WHOLE = r"^[+-]?[0-9]+$"
_DAY = r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_OFFSET = r"(Z|[+-]((0[0-9]|1[0-7]):?[0-5][0-9]|18:?00))"
_CLOCK = rf"([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]*)?{_OFFSET}?)?"
_SPELLINGS = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), _WHOLE),
    "boolean": "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$",
}
_INFERRED = {
    "int": _WHOLE,
    "bigint": _WHOLE,
    "decimal(38,0)": r"^[+-]?[0-9]{1,38}$",
    "double": r"^\s*([+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[dDfF]?|NaN|-?Inf(inity)?)\s*$",
    "date": f"^{_DAY}$",
    "timestamp": f"^{_DAY}([ T]{_CLOCK})?$",
    "boolean": _SPELLINGS["boolean"],
}
"""Narrowest first."""
_BITS = {"int": 31, "bigint": 63}


def converted(text: exp.Expr, type_: str, options: Options) -> exp.Expr:
    """NULL where the text is not of that type."""
    if type_ in _SPELLINGS:
        return case((matches(text, _SPELLINGS[type_]), cast(text, type_)), otherwise=exp.Null())
    if type_.startswith("decimal"):
        return cast(call("REPLACE", text, literal(","), literal("")), type_)
    if pattern := {"date": options.date_format, "timestamp": options.timestamp_format}.get(type_):
        return call(f"TO_{type_.upper()}", text, literal(pattern))
    return text.copy() if type_ == "string" else cast(text, type_)


class Guess:
    """The narrowest type that holds all of a column's values so far."""

    def __init__(self, options: Options) -> None:
        self._has_values = False
        patterned = {"date": options.date_format, "timestamp": options.timestamp_format}
        self._possible = [type_ for type_ in _INFERRED if not patterned.get(type_)]

    def see(self, texts: pa.Array) -> None:
        if len(texts := texts.drop_null()):
            self._has_values = True
            self._possible = [type_ for type_ in self._possible if _holds(type_, texts)]

    @property
    def type(self) -> str:
        return self._possible[0] if self._has_values and self._possible else "string"


def _holds(type_: str, texts: pa.Array) -> bool:
    if not pc.all(pc.match_substring_regex(texts, _INFERRED[type_])).as_py():
        return False
    if type_ in ("date", "timestamp"):
        return _start_with_real_days(texts)
    if type_ not in _BITS:
        return True
    long = texts.filter(pc.greater(pc.binary_length(texts), len(str(2 ** _BITS[type_])) - 1)).to_pylist()
    return all(len(text) < 100 and -(2 ** _BITS[type_]) <= int(text) < 2 ** _BITS[type_] for text in long)


def _start_with_real_days(texts: pa.Array) -> bool:
    try:
        pc.utf8_slice_codeunits(texts, 0, len("2024-02-30")).cast(pa.date32())
    except pa.ArrowInvalid:
        return False
    return True
