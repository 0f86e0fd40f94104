"""The rules under `evaluate.rule`: one module for each `dq.type`, and for the other two `dsl.type`s."""

from dq_task.griffin.definition import Definition
from dq_task.griffin.draft import Draft


def add_rules(draft: Draft, definition: Definition) -> None:
    raise NotImplementedError
