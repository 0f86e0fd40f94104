"""Puts the job's own names where a user's SQL names tables, and leaves every other character as it is."""

from collections.abc import Callable, Collection, Sequence

from sqlglot import exp

from dq_application.job.kinds import KINDS
from dq_application.job.shards import is_sharded, shard_names, without_ranges
from dq_application.sql.parsing import SPARK, sqlglot_name
from dq_task.compiler.views import select
from dq_task.rules.trees import verbatim
from dq_task.rules.user_sql import MARKS, SOURCE_MARK, as_value_error, expression_tree, query_tree, split_name

# How a database keeps a name that is written without quotes. Where that is not known, it is written without them.
_FOLDING = {"postgresql": str.lower, "oracle": str.upper, "kylin": str.upper}

ViewFinder = Callable[[Sequence[exp.Identifier], Collection[str]], str]
"""Given a table's name, and the names that the SQL keeps for itself, finds the table's view."""

Edit = tuple[int, int, str]


def splice_views(sql: str, tree: exp.Expr, find_view: ViewFinder) -> str:
    """For Spark SQL. `tree` is `sql`, parsed."""
    hidden = {alias.name.lower() for alias in tree.find_all(exp.TableAlias)}
    edits = []
    for table in _nodes(tree, exp.Table):
        parts = _identifiers(table.parts)
        if len(parts) == len(table.parts) and not _is_common_table(table):
            view = find_view(parts, hidden)
            # Spark takes no alias before TABLESAMPLE.
            keeps_its_name = not (table.alias or table.name in MARKS.values() or table.args.get("sample"))
            edits.append(_edit(parts, f"{view} AS {_quoted(table.name, SPARK)}" if keeps_its_name else view))
    named = {table.name.lower() for table in _nodes(tree, exp.Table) if table.db and not table.alias}
    for column in _nodes(tree, exp.Column):
        qualifier = _identifiers(column.parts[:-1])
        if column.table in MARKS.values():
            edits.append(_edit(qualifier, find_view(qualifier, hidden)))
        elif len(qualifier) > 1 and column.table.lower() in named:  # shop.items.price
            edits.append(_edit(qualifier, _quoted(column.table, SPARK)))
    return _apply(sql, edits)


def splice_filtered_table(sql: str, grammar: str, table: str, condition: str, is_query: bool = True) -> str:
    """For a database's own SQL: `${src_table}` becomes the table, with only the rows that satisfy `condition`."""
    short_name = _as_stored(split_name(without_ranges(table))[-1], grammar)
    joint = " " if grammar == "oracle" else " AS "
    with as_value_error():
        tables = [".".join(_as_stored(part, grammar) for part in split_name(name)) for name in shard_names(table)]
    rows = tables[0]
    if condition or is_sharded(table):
        alias, where = f"{joint}{short_name}" * is_sharded(table), verbatim(condition) if condition else None
        parts = (select(exp.Star(), source=verbatim(name + alias), where=where).sql() for name in tables)
        rows = f"({' UNION ALL '.join(parts)})"
    edits = []
    for node in _nodes((query_tree if is_query else expression_tree)(sql, grammar), exp.Table, exp.Column):
        if isinstance(node, exp.Table) and node.name == SOURCE_MARK:
            edits.append(_edit(_identifiers(node.parts), rows if node.alias else f"{rows}{joint}{short_name}"))
        elif isinstance(node, exp.Column) and node.table == SOURCE_MARK:
            edits.append(_edit(_identifiers(node.parts[:-1]), short_name))
    return _apply(sql, edits)


def _nodes[Node: exp.Expr](tree: exp.Expr, *kinds: type[Node]) -> list[Node]:
    """Outside hints, which read no table, and whose positions count from the hint's own start."""
    return [node for node in tree.find_all(*kinds) if not node.find_ancestor(exp.Hint)]


def _is_common_table(table: exp.Table) -> bool:
    """A WITH clause's name is known in its query and in later members. In its own member it means the real table."""
    if table.db:
        return False
    node: exp.Expr = table
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause is not None and clause is not node else []
        if any(member.alias.lower() == table.name.lower() for member in visible):
            return True
        node = parent
    return False


def _identifiers(parts: Sequence[exp.Expr]) -> list[exp.Identifier]:
    return [part for part in parts if isinstance(part, exp.Identifier)]


def _as_stored(part: exp.Identifier, grammar: str) -> str:
    if part.quoted:
        return _quoted(part.name, grammar)
    if grammar not in KINDS and part.name.isidentifier():
        return part.name
    return _quoted(_FOLDING.get(grammar, str)(part.name), grammar)


def _quoted(name: str, grammar: str) -> str:
    return exp.Identifier(this=name, quoted=True).sql(sqlglot_name(grammar))


def _edit(parts: Sequence[exp.Identifier], text: str) -> Edit:
    if not all("start" in part.meta for part in parts):
        raise ValueError(f"put backticks around the name {'.'.join(part.name for part in parts)} in the SQL")
    return parts[0].meta["start"], parts[-1].meta["end"] + 1, text


def _apply(sql: str, edits: list[Edit]) -> str:
    for start, end, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end:]
    if any(mark in sql for mark in MARKS.values()):
        raise ValueError("${src_table} and ${target_table} may stand only where the SQL names a table")
    return sql
