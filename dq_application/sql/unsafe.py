"""What a read-only session does not stop: running code, reaching files or other servers, changing the session."""

from __future__ import annotations

import re

from sqlglot import exp

_AS_A_FIELD = (
    r"dblink\w*|lo_(im|ex)port|ts_stat"
    r"|pg_(read_\w+|ls_\w+|stat_file|stat_reset\w*|file_\w+|\w+_backend|reload_conf|promote|\w+_replication_slot)"
)
_EVERYWHERE = (
    r"reflect2?|try_reflect|java_method|in_file|load_file|load_extension|sys_e(xec|val)|set_config|setval|nextval"
    rf"|\w+_to_xml\w*|ts_rewrite|{_AS_A_FIELD}"
)
# A datasource that is registered as MySQL may be StarRocks or Doris.
_OVER_MYSQL = r"files|http_request|ai_\w+|native_query"
_FUNCTIONS = {
    **dict.fromkeys(("mysql", "starrocks", "doris"), _OVER_MYSQL),
    "clickhouse": (  # IN (…) takes a table function too
        r"(file|url|s3|hdfs|azureBlobStorage|iceberg\w*|deltaLake\w*|hudi|paimon\w*)(Cluster)?|remote(Secure)?|gcs|oss"
        r"|cosn|cluster\w*|mysql|postgresql|sqlite|mongodb|redis|[jo]dbc|hive|arrowFlight|ytsaurus|executable"
        r"|catboostEvaluate|ai[A-Z]\w+"
    ),
    "oracle": r"(utl|dbms|owa|apex|ctx)_\w+|(http|db|xdb)uritype|urifactory|bfilename|xml(type|query|table|parse)",
    "sqlserver": r"open(rowset|query|datasource|xml)|(xp|sp)_\w+|fn_(\w*file\w*|trace_\w+|dump_\w+|dblog)",
    "duckdb": r"getenv",
}
_HARMLESS = r"dbms_lob\.(getlength|substr|instr|compare)|utl_(raw|match|i18n)\.\w+"
# Vendors keep adding table functions that read from elsewhere, so those that do not are listed, less their _.
_TABLE_FUNCTIONS = (
    r"table|unnest|explode\w*|lateral|flatten|values|numbers|zeros|range|sequence|(exploding)?generateseries"
    r"|json(table|each|tree)|openjson|stringsplit|view"
)
_ANY_TABLE_FUNCTION = ("spark", "hive", "postgresql", "sqlite")


def unsafe_part(node: exp.Expr, grammar: str) -> str:
    """Its name, if `node` is such a thing."""
    if isinstance(node, exp.NextValueFor):
        return "NEXT VALUE FOR"
    if grammar == "clickhouse" and node.args.get("settings"):
        return "SETTINGS"
    # Oracle calls a function that has no arguments without parentheses.
    if grammar == "oracle" and isinstance(node, exp.Column) and node.table:
        is_call = node.name.lower() == "nextval" or re.match(r"(utl|dbms)_", node.table, re.IGNORECASE)
        return f"{node.table}.{node.name}" if is_call else ""
    # To PostgreSQL, (path).pg_read_file is pg_read_file(path).
    if grammar == "postgresql" and (field := _selected_field(node)):
        return field if re.fullmatch(_AS_A_FIELD, field, re.IGNORECASE) else ""
    if not isinstance(node, exp.Func):
        return ""
    name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
    parts = [*_qualifiers(node), name]
    if re.fullmatch(_HARMLESS, ".".join(parts[-2:]), re.IGNORECASE):
        return ""
    unsafe = "|".join(filter(None, [_EVERYWHERE, _FUNCTIONS.get(grammar)]))
    is_unknown_source = (
        grammar not in _ANY_TABLE_FUNCTION
        and _gives_a_table(node)
        and not re.fullmatch(_TABLE_FUNCTIONS, name.replace("_", ""), re.IGNORECASE)
    )
    is_unsafe = is_unknown_source or any(re.fullmatch(unsafe, part, re.IGNORECASE) for part in parts)
    return ".".join(parts) if is_unsafe else ""


def _selected_field(node: exp.Expr) -> str:
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return node.expression.name
    return node.name if isinstance(node, exp.Column) and node.table else ""


def _qualifiers(call: exp.Expr) -> list[str]:
    """The package and schema before its name."""
    parent = call.parent
    if not isinstance(parent, exp.Dot) or parent.expression is not call:
        return []
    return [part.name for part in parent.this.find_all(exp.Identifier, bfs=False)]


def _gives_a_table(call: exp.Expr) -> bool:
    place = call
    while isinstance(place.parent, exp.Dot):
        place = place.parent
    parent = place.parent

    is_wrapped = isinstance(parent, exp.Anonymous) and parent.name.lower() == "table"
    return is_wrapped or (isinstance(parent, (exp.Table, exp.TableFromRows, exp.Lateral)) and place.arg_key == "this")
