"""Columns are masked by name, so a name that comes to hold a sensitive column's values is sensitive too."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from sqlglot import exp

from dq_application.job.locations import Location
from dq_application.job.model import FileReader, JdbcReader, Reader
from dq_application.sql.parsing import SPARK
from dq_task.configuration.config import Config
from dq_task.rules.disclosure import discloses
from dq_task.rules.measures import Aggregate


def declared_for(reader: Reader, config: Config) -> set[str]:
    """Griffin's files give a URL or a path, which may lead to the same place as a datasource of dq.yaml."""
    if isinstance(reader, FileReader):
        return declared_at(reader.path, config)
    if not isinstance(reader, JdbcReader) or not _declares_any(config):
        return set()
    from dq_task.inputs.datavines.declared import on_same_server

    return set(map(str.lower, on_same_server(reader.database, config).entry.sensitive))


def declared_at(url: str, config: Config) -> set[str]:
    if not _declares_any(config):
        return set()
    from dq_task.inputs.datavines.declared import holding_file

    file = Location.of(url)
    holder = holding_file(Path(os.path.realpath(file.path)) if file.is_local else file, config)
    return set(map(str.lower, holder.entry.sensitive))


def followed(tree: exp.Expr, sensitive: Collection[str]) -> set[str]:
    """`sensitive`, and the names that the SQL gives to what would show their values."""
    known, pairs = set(sensitive), list(_named_values(tree)) if sensitive else []
    while found := {name.lower() for name, value in pairs if name.lower() not in known and shows(value, known)}:
        known |= found
    return known


def refuse_blind_unions(tree: exp.Expr, sensitive: Collection[str]) -> None:
    """Under a first branch's star, a later branch's column takes a name that cannot be told from the SQL."""
    for union in tree.find_all(exp.SetOperation) if sensitive else ():
        first, *others = _branches(union)
        later = [item for items in others for item in items]
        has_one_table = len({table.name.lower() for table in union.find_all(exp.Table)}) == 1
        if not any(item.is_star for item in first) or (has_one_table and _are_only_stars(union)):
            continue
        is_whole_query = union.root() is union or isinstance(union.parent, exp.SetOperation)
        if any(item.is_star or (not is_whole_query and shows(item, sensitive)) for item in later):
            raise ValueError("name the columns in the first SELECT of the UNION, so that sensitive ones can be masked")


def _are_only_stars(union: exp.Expr) -> bool:
    queries = union.find_all(exp.Select)
    return all(len(query.expressions) == 1 and query.is_star and not query.args.get("laterals") for query in queries)


def shows(value: exp.Expr, sensitive: Collection[str]) -> bool:
    """A star may stand for any column, but not in `count(*)`."""
    holders = (star.parent for star in value.find_all(exp.Star))
    counts = any(isinstance(each, exp.Count) or (each and each.name.lower() == "count") for each in holders)
    return bool(sensitive) and discloses(Aggregate(value), sensitive if counts else {*sensitive, "*"}, SPARK)


def _declares_any(config: Config) -> bool:
    return any(entry.sensitive for entry in config.entries.datasources.values())


def _named_values(tree: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
    for node in tree.walk():
        if isinstance(node, exp.Select):
            yield from ((name, item) for item in node.expressions if not item.is_star for name in _names(item))
        elif isinstance(node, exp.SetOperation):
            first, *others = _branches(node)
            for items in others if not any(item.is_star for item in first) else ():
                yield from _by_position([_names(item)[0] for item in first], items)
        elif isinstance(node, exp.TableAlias) and node.columns and node.parent:
            names, rows = [each.name for each in node.columns], node.parent.this
            if isinstance(node.parent, exp.Lateral) and not isinstance(rows, exp.Query):
                yield from ((name, rows) for name in names)
            else:
                for items in _branches(rows):
                    yield from _by_position(names, items)


def _names(item: exp.Expr) -> list[str]:
    if isinstance(item, exp.Aliases):
        return [each.name for each in item.aliases]
    return [item.alias or (item.name if isinstance(item, exp.Column | exp.Dot) else item.sql(SPARK))]


def _branches(rows: exp.Expr) -> list[list[exp.Expr]]:
    """The items of each SELECT that gives rows."""
    if isinstance(rows, exp.Subquery):
        return _branches(rows.this)
    if isinstance(rows, exp.SetOperation):
        return [*_branches(rows.left), *_branches(rows.right)]
    return [rows.expressions if isinstance(rows, exp.Select) else [exp.Star()]]


def _by_position(names: Sequence[str], items: Sequence[exp.Expr]) -> Iterator[tuple[str, exp.Expr]]:
    has_star = any(item.is_star for item in items)
    return zip(names, [exp.Star()] * len(names) if has_star else items, strict=False)


def unnamed_positions(query: exp.Expr, sensitive: Collection[str], width: Callable[[], int]) -> set[int]:
    """Where the result shows a sensitive value under a name that the engine chooses, as for `explode(phones)`."""
    first, *others = _branches(query)
    has_star = any(item.is_star for item in first)
    positions: set[int] = set()
    for items in (first, *others):
        for position, item in enumerate(items):
            is_named = isinstance(item, exp.Alias | exp.Aliases | exp.Column | exp.Dot)
            if not item.is_star and not (is_named and (items is first or not has_star)) and shows(item, sensitive):
                # Stars and generators shift what follows them.
                positions |= set(range(position, position + width() - len(items) + 1))
    return positions
