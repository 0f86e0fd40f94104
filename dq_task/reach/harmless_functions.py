"""The functions that only compute a value from their arguments. Any other may be a stored one, and read anything."""

import re
from functools import cache

from sqlglot.dialects.dialect import Dialect

from dq_application.sql.parsing import sqlglot_name

# Those that SQLGlot knows, and that reach beyond their arguments.
_REACHING = re.compile(
    r"a_?i_\w+|m_?l_\w+|read_\w+|to_file|secret|predict|vector_search|features_at_time|dynamic_identifier|object_id"
    r"|generate_(bool|double|embedding|int|table|text)|next_value_for|apply|x_?m_?l_?table|current_statement|merge"
)
# Common ones that SQLGlot does not know in every dialect.
_COMMON = """
    adddate addtime age aggregate all any approx_percentile array_ndims array_repeat arrays_overlap base64 bigint bin
    binary bit_and bit_count bit_or bit_xor boolean bround btrim checksum clock_timestamp collect_list collect_set conv
    convert_tz crc32 curdate current_timezone curtime datalength date_format date_part dateadd datepart decimal div
    double e element_at empty every exists expm1 field float forall format_number format_string from_days
    from_unixtime from_utc_timestamp get get_json_object getutcdate hypot ilike inet_aton inet_ntoa int is_ipv4 is_ipv6
    isdate isfinite isnotnull isnull isnumeric json_array json_array_elements json_array_elements_text
    json_array_length json_contains json_contains_path json_each json_each_text json_length json_object_keys json_quote
    json_tuple json_typeof json_unquote json_valid jsonb_array_elements jsonb_array_elements_text jsonb_array_length
    jsonb_each jsonb_each_text jsonb_extract_path_text jsonb_object_keys jsonb_typeof julianday lengthb lengthutf8 log1p
    luhn_check make_date make_timestamp makedate mean microsecond mid named_struct notempty now num_nonnulls num_nulls
    numbers oct octet_length ord patindex percentile percentile_approx period_add period_diff pmod positive printf quote
    range regexp regexp_match regexp_matches regexp_split_to_array rlike row scale sec_to_time sequence shiftleft
    shiftright shiftrightunsigned size slice smallint some statement_timestamp std strcmp subdate subtime sysdate
    time_format time_to_sec timediff timestamp_micros timestamp_millis timestamp_seconds timestampadd tinyint
    to_date to_json to_jsonb to_seconds to_timestamp to_timestamp_ntz to_unix_timestamp to_utc_timestamp today total
    transaction_timestamp try_add try_avg try_divide try_element_at try_multiply try_subtract try_sum try_to_number
    try_to_timestamp unbase64 unix_timestamp unixepoch weekday xxhash64 yearweek yesterday
"""
_CLICKHOUSE_CONVERSIONS = re.compile(
    r"to(u?int\d+|float\d+|decimal\d+|string|date(32|time|time64)?|yyyymm(dd)?|year|month|dayofmonth|hour"
    r"|unixtimestamp)(ornull|orzero)?"
)


def is_harmless(name: str, grammar: str) -> bool:
    """For a call that is known only by its name."""
    name = name.lower()
    is_conversion = grammar == "clickhouse" and _CLICKHOUSE_CONVERSIONS.fullmatch(name)
    return bool(is_conversion or name in _known(grammar)) and not is_reaching(name)


def is_reaching(name: str) -> bool:
    return bool(_REACHING.fullmatch(name.lower()))


@cache
def _known(grammar: str) -> frozenset[str]:
    parser = Dialect.get_or_raise(sqlglot_name(grammar)).parser_class
    return frozenset(map(str.lower, (*parser.FUNCTIONS, *parser.FUNCTION_PARSERS, *_COMMON.split())))
