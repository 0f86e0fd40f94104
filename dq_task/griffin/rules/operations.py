"""spark-sql and df-ops: rules that make one table, and write only what their `out` lists."""

from sqlglot import exp

from dq_application.errors import nearest
from dq_task.compiler.views import select
from dq_task.errors import Place
from dq_task.griffin.definition import TMST, RulePart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import read_part, within, wrong
from dq_task.griffin.queries import named
from dq_task.griffin.rules.accuracy import AccuracyNames
from dq_task.griffin.users_sql import users_view
from dq_task.rules.trees import cast, column, literal

DSL, SQL, OPERATIONS = "griffin-dsl", "spark-sql", "df-ops"
_LANGUAGES = {"griffindsl": DSL, "sparksql": SQL, **dict.fromkeys(("dfops", "dfopr", "dfoperations"), OPERATIONS)}
_OPERATIONS = ("from_json", "clear", "accuracy")


def language_of(part: RulePart, place: Place) -> str:
    if language := _LANGUAGES.get(part.dsl_type.replace("-", "").replace("_", "")):
        return language
    raise wrong(within(place, "dsl.type"), f"must be {DSL}, {SQL} or {OPERATIONS}, not {part.dsl_type}")


def apply_step(draft: Draft, part: RulePart, input_view: str, place: Place) -> str:
    """The view of its result. SQL reads the tables that `draft` has names for, and df-ops read `input_view`."""
    language, operation = language_of(part, place), part.rule.strip().lower()
    if language == DSL:
        raise wrong(within(place, "dsl.type"), f"must be {SQL} or {OPERATIONS} here")
    if language == SQL:
        return users_view(draft, part.rule, within(place, "rule"))
    if operation == "from_json":
        from dq_task.griffin.connectors.json_rows import from_json

        return from_json(draft, input_view, str(part.details.get("col.name") or ""))
    if operation == "clear":
        return draft.define("no_rows", select(exp.Star(), source=input_view, where=exp.false()))
    if operation == "accuracy":
        return _accuracy(draft, input_view, read_part(AccuracyNames, part.details, within(place, "details")))
    raise wrong(within(place, "rule"), f"{part.rule[:40]} is not an operation.{nearest(operation, _OPERATIONS)}")


def _accuracy(draft: Draft, view: str, names: AccuracyNames) -> str:
    total, miss = (cast(column(name), "BIGINT") for name in (names.total, names.miss))
    values = named(cast(column(TMST), "BIGINT"), TMST), named(total, "total"), named(miss, "miss")
    counts = _revised(draft, draft.define("counts", select(*values, source=view)))
    total, miss = column("total"), column("miss")
    marks = [named(total > miss, "__record"), named(miss.eq(literal(0)), "__empty")] if draft.window else []
    return draft.define("accuracy", select(column(TMST), *names.columns(total, miss), *marks, source=counts))


def _revised(draft: Draft, counts: str) -> str:
    """Later rules may read the revised rows, so in a stream they are worked out before the job."""
    if not draft.window:
        return counts
    import pyarrow as pa

    rows = (row for batch in draft.rows_of(counts).batches() for row in batch.to_pylist())
    news = [
        {TMST: row[TMST], "total": revised[0], "miss": revised[1]}
        for row in rows
        if (revised := draft.window.revised(draft.owner, row[TMST], row["total"] or 0, row["miss"] or 0))
    ]
    schema = pa.schema([(name, pa.int64()) for name in (TMST, "total", "miss")])
    return draft.stage("revised_counts", pa.Table.from_pylist(news, schema))
