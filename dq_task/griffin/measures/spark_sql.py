"""A row of the user's query is bad if it meets a condition. NULL does not meet it."""

from sqlglot import exp

from dq_task.griffin.measures.subject import Measured, Subject, by_row
from dq_task.griffin.parts import Part, within
from dq_task.griffin.queries import table
from dq_task.griffin.users_sql import users_expression, users_view
from dq_task.rules.trees import verbatim


class _Settings(Part):
    expr: str
    bad_record_definition: str


def measure(subject: Subject) -> Measured:
    draft, settings = subject.draft, subject.settings(_Settings)
    rows = users_view(draft, settings.expr, within(subject.place, "expr"))
    is_bad = users_expression(draft, settings.bad_record_definition, within(subject.place, "bad.record.definition"))
    return by_row(draft, table(rows), exp.Paren(this=verbatim(is_bad)), means_good=False)
