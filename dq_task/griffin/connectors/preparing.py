"""A connector's `pre.proc`. The names that its steps give and use mean nothing outside it."""

from collections.abc import Collection, Mapping, Sequence

from sqlglot import exp

from dq_application.errors import nearest
from dq_task.compiler.splicing import splice_views
from dq_task.errors import Place
from dq_task.griffin.definition import ConnectorPart, RulePart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import within, wrong
from dq_task.rules.user_sql import as_value_error, query_tree


def pre_processed(draft: Draft, connector: ConnectorPart, view: str, place: Place) -> str:
    """`view` has the connector's rows, and `place` is the connector's."""
    own_name = connector.dataframe_name or "this"
    views = {own_name.lower(): view}
    for number, step in enumerate(connector.pre_proc):
        from dq_task.griffin.rules import apply_step

        at = within(place, "pre.proc", number)
        if isinstance(step, str):
            step = RulePart.model_validate({"dsl.type": "spark-sql", "rule": step, "out.dataframe.name": own_name})
        if step.dsl_type.replace("-", "") == "sparksql":
            step = step.model_copy(update={"rule": _on_views(step.rule, views, at)})
        elif name := step.in_dataframe_name:
            if name.lower() not in views:
                raise wrong(within(at, "in.dataframe.name"), f"no earlier step gives {name}.{nearest(name, views)}")
            view = views[name.lower()]
        view = apply_step(draft, step, view, at)
        views[(step.out_dataframe_name or f"{own_name}{number}").lower()] = view
    return view


def _on_views(sql: str, views: Mapping[str, str], place: Place) -> str:
    """Any other table is an earlier source, or one of the metastore."""

    def find_view(name: Sequence[exp.Identifier], _: Collection[str]) -> str:
        own = views.get(name[0].name.lower()) if len(name) == 1 else None
        return own or ".".join(part.sql("spark") for part in name)

    try:
        with as_value_error():
            return splice_views(sql, query_tree(sql), find_view)
    except ValueError as error:
        raise wrong(place, str(error)) from None
