"""A row is complete if it meets a condition. NULL does not meet it."""

from sqlglot import exp

from dq_task.griffin.measures.subject import Measured, Subject, by_row
from dq_task.griffin.parts import Part, within
from dq_task.griffin.users_sql import users_expression
from dq_task.rules.trees import verbatim


class _Settings(Part):
    expr: str


def measure(subject: Subject) -> Measured:
    condition = users_expression(subject.draft, subject.settings(_Settings).expr, within(subject.place, "expr"))
    return by_row(subject.draft, subject.rows(), exp.Paren(this=verbatim(condition)), means_good=True)
