"""The rule whose value comes from the user's own query."""

from pydantic import Field, ValidationInfo, field_validator

from dq_task.check import Wording
from dq_task.rules.fields import Sql, scope_of
from dq_task.rules.measures import Measure, Query
from dq_task.rules.rule import CUSTOM_SQL, Rule, value_of
from dq_task.rules.user_sql import query_tree
from dq_task.text import Phrase


class OwnQuery(Rule):
    """Measures the one value that a query gives. NULL, or no row, fails the check.

    In the query, `${src_table}` is the filtered table; under its own name the table is unfiltered. With `group_by`,
    it selects those columns and then the value.
    """

    name, title, dimension, rule_type = "sql", Phrase("Own query", "自定义聚合 SQL"), "accuracy", CUSTOM_SQL
    query: Sql = Field(description="On a database it is that database's own SQL, and on files Spark SQL")

    @field_validator("query")
    @classmethod
    def _gives_one_column(cls, query: str, info: ValidationInfo) -> str:
        scope = scope_of(info)
        columns = query_tree(query, scope.grammar).selects
        if scope.group_by and len(columns) != len(scope.group_by) + 1:
            raise ValueError(f"must select {', '.join(scope.group_by)} and then one value, as the check has group_by")
        if not scope.group_by and len(columns) > 1:
            raise ValueError(f"must select one value, not {len(columns)}")
        return query

    def measure(self) -> Measure:
        return Query(self.query, sees_filter=True)

    def wording(self) -> Wording:
        return value_of("the query's value", "查询结果")


RULES = (OwnQuery,)
