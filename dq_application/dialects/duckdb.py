"""DuckDB's SQL with Spark's results. Where DuckDB has no way to those, it calls back into Python."""

from __future__ import annotations

import re
from typing import ClassVar

from dq_application.algebra.expressions import Aggregate, Call, Column, Expression, Literal, Window, rewrite, walk
from dq_application.algebra.relations import Relation, Select
from dq_application.algebra.spellings import RESPELLED_TIME
from dq_application.algebra.types import (
    BIGINT,
    DOUBLE,
    INSTANT,
    INT,
    INTEGER_BITS,
    MAX_PRECISION,
    TEXT,
    TIMESTAMP,
    Kind,
    Type,
    decimal,
)
from dq_application.dialects.base import Scope, constant
from dq_application.dialects.duckdb_arguments import NamingLongArguments
from dq_application.dialects.engine import EngineDialect
from dq_application.errors import UnsupportedError
from dq_application.sql.time_patterns import TimePattern

PYTHON_FUNCTION = "dq_in_python"
"""Takes `op result-type argument-types…` and three wire values as text, and gives text."""
OWN_FUNCTION = f"{PYTHON_FUNCTION}_own"
"""Takes the name of one of the job's functions and a list of wire values as text, and gives text."""

_AS_TEXT = "CAST({} AS VARCHAR)"
_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_PLAIN_NUMBER = r"-?[0-9]{1,38}(\.[0-9]{1,38})?"
# Texts that DuckDB casts as Spark does.
_PLAIN_SPELLINGS = {
    **dict.fromkeys((Kind.TINYINT, Kind.SMALLINT, Kind.INT, Kind.BIGINT), "-?[0-9]{1,18}"),
    **dict.fromkeys((Kind.DECIMAL, Kind.DOUBLE), _PLAIN_NUMBER),
    **dict.fromkeys(
        (Kind.DATE, Kind.TIMESTAMP), _DAY + r"([ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?)?"
    ),
}
# DuckDB works in 38 digits. With more than this many after the point, too few are left before it.
_MOST_WORKING_SCALE = 22
_MOVING_IN_TIME = ("date_add", "date_sub", "add_months", "add_calendar", "add_seconds", "timestamp_seconds")
_NOT_NEGATIVE = "CASE WHEN {1} < 0 THEN 0 ELSE {1} END"
_SAME_NAME = ("exp", "power", "isnan", "greatest", "least", "md5", "replace", "concat_ws", "contains", "last_day")
_GIVING_INTEGERS = (
    "length",
    "instr",
    "ascii",
    "year",
    "quarter",
    "month",
    "day",
    "dayofyear",
    "weekofyear",
    "hour",
    "minute",
    "second",
)


class DuckDbDialect(NamingLongArguments):
    name = "DuckDB"
    raise_error = "ERROR"
    copies = "UNNEST(RANGE(CAST({} AS BIGINT)))"
    explode = "UNNEST"
    type_names: ClassVar[dict[Kind, str]] = {
        **{kind: kind.value.upper() for kind in Kind},
        Kind.TEXT: "VARCHAR",
        Kind.INSTANT: "TIMESTAMPTZ",
        Kind.BINARY: "BLOB",
    }
    aggregates: ClassVar[dict[str, str]] = {
        **EngineDialect.aggregates,
        "percentile": "QUANTILE_CONT",
    }
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DECIMAL, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS INT)",
        Kind.FLOAT: "CAST({} AS DOUBLE)",
        Kind.INSTANT: "CAST(TIMEZONE('UTC', {}) AS VARCHAR) || '+00:00'",
        Kind.BINARY: "HEX({})",
        Kind.NESTED: "CAST(TO_JSON({}) AS VARCHAR)",
    }
    templates: ClassVar[dict[str, str]] = {
        **EngineDialect.templates,
        **{op: op.upper() + "({all})" for op in (*_SAME_NAME, "trim", "ltrim", "rtrim", "sha1", "sha256")},
        **{
            op: f"CASE WHEN {{2}} = '' THEN LEFT({{0}}, {_NOT_NEGATIVE}) ELSE {op.upper()}({{all}}) END"
            for op in ("lpad", "rpad")
        },
        **{op: f"CAST({op.upper()}({{all}}) AS INT)" for op in _GIVING_INTEGERS},
        "sign": "CASE WHEN ISNAN({0}) THEN {0} ELSE CAST(SIGN({0}) AS DOUBLE) END",
        "sqrt": "CASE WHEN {0} < 0 THEN CAST('NaN' AS DOUBLE) ELSE SQRT({0}) END",
        "ln": "CASE WHEN {0} > 0 THEN LN({0}) END",
        "log10": "CASE WHEN {0} > 0 THEN LOG10({0}) END",
        "octet_length": "CAST(STRLEN({0}) AS INT)",
        "like": r"({0} LIKE {1} ESCAPE '\')",
        "right": f"RIGHT({{0}}, {_NOT_NEGATIVE})",
        "startswith": "STARTS_WITH({0}, {1})",
        "endswith": "ENDS_WITH({0}, {1})",
        "date_add": "({0} + {1})",
        "date_sub": "({0} - {1})",
        "datediff": "CAST({0} - {1} AS INT)",
        "add_months": "CAST({0} + TO_MONTHS({1}) AS DATE)",
        "add_seconds": "({0} + TO_SECONDS({1}))",
        "date_trunc": "CAST(DATE_TRUNC({0}, {1}) AS TIMESTAMP)",
        "dayofweek": "CAST(DAYOFWEEK({0}) + 1 AS INT)",
        "weekday": "CAST(ISODOW({0}) - 1 AS INT)",
        "unix_seconds": "CAST(FLOOR(EPOCH({0})) AS BIGINT)",
        "to_unix_timestamp": "(EPOCH_US({0}) // 1000000)",
        "member": "STRUCT_EXTRACT({0}, {1})",
        "item": "CASE WHEN {1} >= 0 THEN LIST_EXTRACT({0}, CAST({1} AS BIGINT) + 1) END",
        "entry": "MAP_EXTRACT_VALUE({0}, {1})",
        "array_size": "CAST(LEN({0}) AS INT)",
        "map_size": "CAST(CARDINALITY({0}) AS INT)",
        "array_position": "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL "
        "THEN CAST(COALESCE(LIST_POSITION({0}, {1}), 0) AS BIGINT) END",
        "array_contains": "CASE WHEN LIST_CONTAINS({0}, {1}) THEN TRUE "
        "WHEN {1} IS NOT NULL AND LIST_COUNT({0}) = LEN({0}) THEN FALSE END",
        "timestamp_seconds": "MAKE_TIMESTAMPTZ({0} * 1000000)",  # TO_TIMESTAMP rounds to a double
    }

    def query(self, relation: Relation) -> str:
        return super().query(_decoded_before_windows(relation) if isinstance(relation, Select) else relation)

    def text(self, value: str) -> str:
        pieces = [EngineDialect.text(self, piece) for piece in value.split("\0")]
        return pieces[0] if len(pieces) == 1 else f"({' || CHR(0) || '.join(pieces)})"

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op != "count" or len(node.args) < 2:
            return super().aggregate(node, scope)
        args = self.arguments(node, scope)
        present = " AND ".join(f"{arg} IS NOT NULL" for arg in args)
        return f"COUNT({'DISTINCT ' * node.distinct}CASE WHEN {present} THEN ROW({', '.join(args)}) END)"

    def _in_python(self, node: Call, scope: Scope) -> str:
        signature = " ".join([node.op, str(node.type), *(str(arg.type) for arg in node.args)])
        args = ", ".join([*self._wire_texts(node, scope), "''", "''"][:3])
        return f"CAST({PYTHON_FUNCTION}('{signature}', {args}) AS {self.type_name(node.type)})"

    def _write_own_function(self, node: Call, scope: Scope) -> str:
        name, *texts = self._wire_texts(node, scope)
        return f"CAST({OWN_FUNCTION}({name}, [{', '.join(texts)}]) AS {self.type_name(node.type)})"

    def _wire_texts(self, node: Call, scope: Scope) -> list[str]:
        return [_AS_TEXT.format(self.expression(Call("encode", (arg,), arg.type.wire), scope)) for arg in node.args]

    _write_round_double = _write_reverse = _write_substring_index = _write_split_part = _in_python
    _write_split_item = _write_split_size = _write_get_json_object = _write_bround = _write_bround_double = _in_python

    def _write_split(self, node: Call, scope: Scope) -> str:
        if re.escape(constant(node.args[1])) == constant(node.args[1]):
            return f"STRING_SPLIT({', '.join(self.arguments(node, scope))})"
        as_json = self._in_python(Call("split_as_json", node.args, TEXT), scope)
        return f"""FROM_JSON({as_json}, '["VARCHAR"]')"""

    def _write_encode(self, node: Call, scope: Scope) -> str:
        """Spark's JSON leaves out a struct's NULL fields, though not a map's."""
        (value,) = node.args
        if value.type.layout and not _has_map(value.type):
            return f"CAST(JSON_STRIP_NULLS(TO_JSON({self.expression(value, scope)})) AS VARCHAR)"
        return super()._write_encode(node, scope)

    def _write_read(self, node: Call, scope: Scope) -> str:
        return str(constant(node.args[1])).replace("{}", self.expression(node.args[0], scope))

    def _write_regexp_extract(self, node: Call, scope: Scope) -> str:
        from dq_application.sql.regex_flavors import compile_pattern

        compile_pattern(constant(node.args[1]))
        return self._in_python(node, scope)

    _write_regexp_replace = _write_regexp_extract

    def _write_rlike(self, node: Call, scope: Scope) -> str:
        from dq_application.sql.regex_flavors import RE2, translate

        value = self.expression(node.args[0], scope)
        try:
            pattern = translate(constant(node.args[1]), RE2)
        except UnsupportedError:
            return self._write_regexp_extract(node, scope)
        # DuckDB makes a LIKE of what captures nothing, and takes an empty ending, as in `a()`, for a $.
        pattern = f"({pattern})" if "(?:" in pattern else pattern
        return f"REGEXP_MATCHES({value}, {self.text(pattern)})"

    def _write_lower(self, node: Call, scope: Scope) -> str:
        # DuckDB maps one character to one; Java also knows that ß is SS.
        value = self.expression(node.args[0], scope)
        is_intricate = rf"REGEXP_MATCHES({value}, '[^\x00-\x7f\x{{3000}}-\x{{9fff}}]')"
        return f"CASE WHEN {is_intricate} THEN {self._in_python(node, scope)} ELSE {node.op.upper()}({value}) END"

    _write_upper = _write_lower

    def _write_fingerprint(self, node: Call, scope: Scope) -> str:
        keys = ", ".join(self.arguments(node, scope))
        is_its_own = len(node.args) == 1 and node.args[0].type.is_integer
        return f"CAST({f'COALESCE({keys}, 0)' if is_its_own else f'HASH({keys}) >> 1'} AS BIGINT)"

    def _write_concat(self, node: Call, scope: Scope) -> str:
        return f"({' || '.join(self.arguments(node, scope))})"

    def _write_substring(self, node: Call, scope: Scope) -> str:
        text, position, length = self.arguments(node, scope)
        if all(isinstance(arg, Literal) and (arg.value or 0) > 0 for arg in node.args[1:]):
            return f"SUBSTRING({text}, {position}, {length})"
        start = f"CASE WHEN {position} < 0 THEN LENGTH({text}) + {position} ELSE GREATEST({position} - 1, 0) END"
        piece = f"SUBSTRING({text}, GREATEST({start}, 0) + 1, GREATEST({length} + LEAST({start}, 0), 0))"
        return f"CASE WHEN {position} IS NOT NULL AND {length} IS NOT NULL THEN {piece} END"

    def _write_floor(self, node: Call, scope: Scope) -> str:
        whole = f"{node.op.upper()}({self.expression(node.args[0], scope)})"
        if node.args[0].type.is_float:
            return self._saturated(whole, node.type)
        return f"CAST({whole} AS {self.type_name(node.type)})"

    _write_ceil = _write_floor

    def _saturated(self, whole: str, target: Type) -> str:
        """As Java turns a double into an int or a long: NaN is 0, and what does not fit is the nearest that does."""
        half = 1 << (INTEGER_BITS[target.kind] - 1)
        beyond = f"CASE WHEN ISNAN({whole}) THEN 0 WHEN {whole} > 0 THEN {half - 1} WHEN {whole} < 0 THEN {-half} END"
        return f"COALESCE(TRY_CAST({whole} AS {self.type_name(target)}), CAST({beyond} AS {self.type_name(target)}))"

    def _wrapped(self, wide: str, target: Type) -> str:
        """As Java narrows an integer: only the low bits are kept."""
        half = 1 << (INTEGER_BITS[target.kind] - 1)
        return f"CAST((({wide} + {half}) & {2 * half - 1}) - {half} AS {self.type_name(target)})"

    def _write_div(self, node: Call, scope: Scope) -> str:
        left, right = self.arguments(node, scope)
        if isinstance(node.args[1], Literal) and node.args[1].value != -1:
            return f"({left} // {_unless_zero(right)})"
        return self._wrapped(f"(CAST({left} AS HUGEINT) // {_unless_zero(right)})", BIGINT)

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        left, right = self.arguments(node, scope)
        divisor = _unless_zero(right) if node.op in "/%" else right
        result = self.type_name(node.type)
        if node.type.is_integer:
            wide = "HUGEINT" if node.type == BIGINT else "BIGINT"
            return self._wrapped(f"(CAST({left} AS {wide}) {node.op} {divisor})", node.type)
        if node.type.kind is not Kind.DECIMAL:
            # The casts keep a literal from taking the type of a narrower column.
            return f"(CAST({left} AS {result}) {node.op} {divisor})"
        a, b = (arg.type for arg in node.args)
        scale = {"*": a.scale + b.scale, "/": node.type.scale + 1 + b.scale}.get(node.op, max(a.scale, b.scale))
        if scale > _MOST_WORKING_SCALE or node.op == "%" or (node.op == "/" and scale < a.scale):
            return self._in_python(node, scope)
        if node.op != "/":
            wide = self.type_name(decimal(max(node.type.precision, a.precision), a.scale))
            return f"CAST(CAST({left} AS {wide}) {node.op} {right} AS {result})"
        # DuckDB would divide as doubles. Divide the digits to one place more, and let the cast round.
        dividend, divisor = (f"CAST(REPLACE(CAST({side} AS VARCHAR), '.', '') AS HUGEINT)" for side in (left, divisor))
        digits = f"CAST({dividend} * 1{'0' * (scale - a.scale)} // {divisor} AS DECIMAL(38, 0))"
        quotient, room = f"CAST({digits} * 0.{'0' * node.type.scale}1 AS {result})", MAX_PRECISION - scale
        if a.whole_digits <= room:
            return quotient
        return f"CASE WHEN ABS({left}) >= 1{'0' * room} THEN {self._in_python(node, scope)} ELSE {quotient} END"

    def _write_cast(self, node: Call, scope: Scope) -> str:
        (argument,), target = node.args, node.type
        source, value, name = argument.type, self.expression(argument, scope), self.type_name(target)
        if source == TEXT:
            return self._from_text(node, scope)
        if target == INSTANT:
            return self._instant(f"CAST({value} AS TIMESTAMP)")
        value = f"CAST({value} AS TIMESTAMP)" if source == INSTANT else value
        if source.is_time and target == TEXT and _may_pass_year_9999(argument):
            return rf"REGEXP_REPLACE(CAST({value} AS VARCHAR), '^([0-9]{{5}})', '+\1')"
        if source == DOUBLE and target == TEXT:
            is_plain = f"{value} = 0 OR (ABS({value}) >= 1e-3 AND ABS({value}) < 1e7)"  # Java gives others an exponent
            return f"CASE WHEN {is_plain} THEN CAST({value} AS VARCHAR) ELSE {self._in_python(node, scope)} END"
        if source.is_float and target.kind in (Kind.TEXT, Kind.DECIMAL):
            return self._in_python(node, scope)
        if source.kind is Kind.DECIMAL and target == TEXT and source.scale > 6:
            return f"CASE WHEN ABS({value}) < 1 THEN {self._in_python(node, scope)} ELSE CAST({value} AS VARCHAR) END"
        if source == DOUBLE and target.kind is Kind.FLOAT:
            return f"COALESCE(TRY_CAST({value} AS FLOAT), CAST({value} * CAST('Infinity' AS DOUBLE) AS FLOAT))"
        if target.is_integer and source.is_float:
            whole = self._saturated(f"TRUNC({value})", BIGINT if target == BIGINT else INT)
            return whole if target in (INT, BIGINT) else self._wrapped(f"CAST({whole} AS BIGINT)", target)
        if target.is_integer and source.is_exact and not target.holds(source):
            return self._wrapped(f"CAST({f'TRUNC({value})' if source.scale else value} AS HUGEINT)", target)
        if target.is_float and source.kind is Kind.DECIMAL and (source.precision > 15 or target != DOUBLE):
            return f"CAST(CAST({value} AS VARCHAR) AS {name})"
        return f"{'TRY_' * (target.kind is Kind.DECIMAL)}CAST({value} AS {name})"

    def _from_text(self, node: Call, scope: Scope) -> str:
        value, kind = self.expression(node.args[0], scope), node.type.kind
        if kind is Kind.BINARY:
            return f"ENCODE({value})"
        if kind is Kind.INSTANT:
            spelling, plain = _PLAIN_SPELLINGS[Kind.TIMESTAMP], self._instant(f"TRY_CAST({value} AS TIMESTAMP)")
        elif kind in _PLAIN_SPELLINGS:
            spelling, plain = _PLAIN_SPELLINGS[kind], f"TRY_CAST({value} AS {self.type_name(node.type)})"
        else:
            return self._in_python(node, scope)
        return (
            f"CASE WHEN REGEXP_FULL_MATCH({value}, '{spelling}') THEN {plain} ELSE {self._in_python(node, scope)} END"
        )

    def _write_respelled(self, node: Call, scope: Scope) -> str:
        value = self.expression(node.args[0], scope)
        if node.type == TEXT:
            is_plain = f"REGEXP_FULL_MATCH({value}, '{RESPELLED_TIME}')"
        elif constant(node.args[1]) == ",":  # 1.234 only looks plain
            is_plain = f"REGEXP_FULL_MATCH({value}, '-?[0-9]+')"
            value = self._from_text(node, scope)
        else:
            return self._from_text(node, scope)
        return f"CASE WHEN {is_plain} THEN {value} ELSE {self._in_python(node, scope)} END"

    @staticmethod
    def _instant(clock: str) -> str:
        """Of an hour that the clocks repeat, Java takes the first round and DuckDB the second."""
        earlier = f"CAST({clock} - INTERVAL 3 HOUR AS TIMESTAMPTZ) + INTERVAL 3 HOUR"
        return f"CASE WHEN CAST({earlier} AS TIMESTAMP) = {clock} THEN {earlier} ELSE CAST({clock} AS TIMESTAMPTZ) END"

    def _write_add_calendar(self, node: Call, scope: Scope) -> str:
        moment, months, days = self.arguments(node, scope)
        return f"CAST({moment} + TO_MONTHS({months}) + TO_DAYS({days}) AS {self.type_name(node.type)})"

    def _write_date_format(self, node: Call, scope: Scope) -> str:
        value, codes = self.expression(node.args[0], scope), _pattern(node.args[1]).strftime
        signed = re.sub("%.", lambda code: "+%Y" if code[0] == "%Y" else code[0], codes)
        usual, late = (f"STRFTIME({value}, {self.text(each)})" for each in (codes, signed))
        if signed == codes or not _may_pass_year_9999(node.args[0]):
            return usual
        return f"CASE WHEN YEAR({value}) > 9999 THEN {late} ELSE {usual} END"

    def _write_parse_time(self, node: Call, scope: Scope) -> str:
        value, pattern = self.expression(node.args[0], scope), _pattern(node.args[1])
        # Spark's missing year is 1970, and its letters match in either case.
        text, codes = (
            (value, pattern.strftime) if "yyyy" in pattern.fields else (f"'1970 ' || {value}", f"%Y {pattern.strftime}")
        )
        codes = re.sub(
            "%.|.", lambda piece: piece[0] if piece[0][0] == "%" else piece[0].upper(), codes.replace("%-", "%")
        )
        parsed = f"CAST(TRY_STRPTIME(UPPER({text}), {self.text(codes)}) AS {self.type_name(TIMESTAMP)})"
        return f"CASE WHEN REGEXP_FULL_MATCH({value}, {self.text(pattern.regex)}, 'i') THEN {parsed} END"


def _decoded_before_windows(query: Select) -> Select:
    """Decoding may raise an error, and DuckDB will not sort a window by what may."""
    values = [*(value for _, value in query.columns), *(key for key, _ in query.order_by)]
    if not any(map(_is_decoding, walk(*(node for node in walk(*values) if isinstance(node, Window))))):
        return query
    inputs: dict[Expression, Column] = {}

    def from_below(node: Expression) -> Column | None:
        is_input = isinstance(node, Column) or _is_decoding(node)
        return inputs.setdefault(node, Column(f"c{len(inputs)}", node.type)) if is_input else None

    columns = tuple((name, rewrite(value, from_below)) for name, value in query.columns)
    order_by = tuple((rewrite(key, from_below), order) for key, order in query.order_by)
    below = Select(query.source, tuple((column.name, value) for value, column in inputs.items()), query.where)
    return Select(below, columns, (), order_by, query.limit)


def _unless_zero(divisor: str) -> str:
    """NULLIF is a macro for the same, and would hide that it doubles its argument."""
    return f"CASE WHEN {divisor} <> 0 THEN {divisor} END"


def _has_map(type_: Type) -> bool:
    layout = type_.layout
    return layout is not None and (layout.shape == "map" or any(_has_map(each.type) for each in layout.members))


def _may_pass_year_9999(moment: Expression) -> bool:
    """Java writes such a year with a plus sign, so that it sorts first. Milliseconds taken for seconds lead there."""
    return any(isinstance(node, Call) and node.op in _MOVING_IN_TIME for node in walk(moment))


def _is_decoding(node: Expression) -> bool:
    return isinstance(node, Call) and node.op == "decode"


def _pattern(node: Expression) -> TimePattern:
    return TimePattern(constant(node))
