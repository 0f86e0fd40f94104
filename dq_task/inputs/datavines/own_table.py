"""Has a metric's filter apply to its query, also where that spells out the table's name."""

from sqlglot import exp

from dq_task.rules.user_sql import SOURCE_MARK, query_tree, split_name


def with_table_marked(sql: str, grammar: str, table: str, database: str) -> str:
    """`sql`, as if it had `${table}` for `table` in `database`."""
    tree, own = query_tree(sql, grammar), [part.name.lower() for part in split_name(table)]
    if any(member.alias.lower() == own[-1] for member in tree.find_all(exp.CTE)):
        return sql
    spellings = (own[-1:], own, [database.lower(), *own])
    named = [node for node in tree.find_all(exp.Table) if [part.name.lower() for part in node.parts] in spellings]
    for node in sorted(named, key=lambda node: -node.this.meta["start"]):
        start, last, end = node.parts[0].meta["start"], node.this.meta["start"], node.this.meta["end"] + 1
        sql = sql[:start] + SOURCE_MARK + ("" if node.alias else f" {sql[last:end]}") + sql[end:]
    return sql
