"""The rules under `evaluate.rule`: one module for each `dq.type`, and one for the other two `dsl.type`s."""

from sqlglot import exp

from dq_application.errors import nearest
from dq_task.compiler.views import select
from dq_task.griffin.definition import Definition
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import within, wrong
from dq_task.griffin.queries import table
from dq_task.griffin.rules import accuracy, completeness, distinct, profiling, timeliness, uniqueness
from dq_task.griffin.rules.flattening import named_as_by_spark
from dq_task.griffin.rules.operations import DSL, OPERATIONS, apply_step, language_of
from dq_task.griffin.rules.step import Names, Step

__all__ = ["add_rules", "apply_step"]

_TYPES = {
    "accuracy": accuracy.add,
    "completeness": completeness.add,
    "distinct": distinct.add,
    "uniqueness": uniqueness.add,
    "duplicate": uniqueness.add,
    "timeliness": timeliness.add,
    "profiling": profiling.add,
}
_OUTS = ("metric", "record", "dsc-update")


def add_rules(draft: Draft, definition: Definition) -> None:
    names = Names(definition.source_names, definition.source_names)
    previous = names.sources[0]
    for number, part in enumerate(definition.evaluate_rule.rules):
        place = within(definition.place, "evaluate.rule", "rules", number)
        step = Step(draft, part, part.out_dataframe_name or f"step{number + 1}", names, place)
        with draft.working_for(f"the rule {step.name}"):
            _add(step, previous)
        previous = step.name


def _add(step: Step, previous: str) -> None:
    part, language = step.part, language_of(step.part, step.place)
    for number, out in enumerate(part.out):
        if out.type.removesuffix("s") not in _OUTS:
            raise wrong(
                within(step.place, "out", number, "type"), f"{out.type} is not known.{nearest(out.type, _OUTS)}"
            )
    if language != DSL:
        _add_table(step, part.in_dataframe_name or previous if language == OPERATIONS else "")
    elif part.dq_type in _TYPES:
        _TYPES[part.dq_type](step)
    else:
        complaint = f"{part.dq_type} is not known.{nearest(part.dq_type, _TYPES)}" if part.dq_type else "is missing"
        raise wrong(within(step.place, "dq.type"), complaint)


def _add_table(step: Step, input_name: str) -> None:
    draft, rows = step.draft, ""
    if input_name:
        step.known_table(input_name, within(step.place, "in.dataframe.name"))
        rows = draft.define("input", select(exp.Star(), source=table(input_name)))
    result = apply_step(draft, step.part, rows, step.place)
    if step.out("metric"):
        step.write_metrics(result, adjust=named_as_by_spark, shows_values=True)
    else:
        draft.require(result)
    if step.out("record"):
        step.write_records(step.name, result)
    if (out := step.out("dsc-update")) and not step.update_source(out.name or step.name, result) and draft.window:
        step.warn(f"updates nothing, since no updatable source is named {out.name or step.name}")
    step.offer(step.name, result)
