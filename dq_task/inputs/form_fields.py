"""The parts of a task form that are the same for every rule."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from enum import IntEnum
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, ValidationInfo
from sqlglot import exp

from dq_task.fail_when import Comparison, Formula, Operator
from dq_task.inputs.documents import json_value
from dq_task.rules.fields import Filter, Name, Number, Text, exact_number, filled_sql, is_number, plain_text, read_with
from dq_task.rules.form_rules import FORM_RULES
from dq_task.rules.user_sql import as_value_error, expression_tree

_JAVA_WHITESPACE = "".join(map(chr, range(0x21)))


def _code(meanings: Mapping[Any, str]) -> PlainValidator:
    codes = {str(int(code)): code for code in meanings}

    def read(text: str) -> Any:
        if text not in codes:
            choices = ", ".join(f"{int(code)} ({meaning})" for code, meaning in meanings.items())
            raise ValueError(f"{text} is not a known code. Choose from: {choices}.")
        return codes[text]

    return read_with(read)


def _in_words(*codes: IntEnum) -> dict[IntEnum, str]:
    return {code: code.name.lower().replace("_", " ") for code in codes}


def _as_java_string(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(json_value(value), ensure_ascii=False, separators=(",", ":"))
    return None if value is None else plain_text(value).strip(_JAVA_WHITESPACE)


def _quoted_time(text: str) -> datetime:
    if quoted := re.fullmatch(r"""(['"])(\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?)\1""", text):
        return datetime.fromisoformat(quoted[2])
    raise ValueError("must be a time in quotes, such as '2024-03-14 09:30:00'; other SQL is not evaluated here")


def _constant(value: Any, info: ValidationInfo) -> str:
    sql = filled_sql(value, info)
    if is_number(sql):
        return format(exact_number(sql), "f")
    with as_value_error():
        if expression_tree(sql).find(exp.Column, exp.Query, exp.Star):
            raise ValueError(f"must be a number, or a constant in Spark SQL, not {sql}")
    return sql


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)


class LocalParameter(_Part):
    prop: Annotated[str, PlainValidator(plain_text)]
    direct: str | None = None
    value: Annotated[str, PlainValidator(lambda value: "" if value is None else plain_text(value))] = ""


class TaskParams(_Part):
    ruleId: Annotated[int, _code({rule.id: rule.name for rule in FORM_RULES.values()})]
    ruleInputParameter: dict[str, Annotated[str | None, PlainValidator(_as_java_string)]]
    localParams: Annotated[list[LocalParameter], BeforeValidator(lambda value: value or [])] = []


class Source(_Part):
    src_datasource_id: Name
    src_database: Text = ""
    src_table: Name
    src_filter: Filter = ""


class Target(_Part):
    target_datasource_id: Name
    target_database: Text = ""
    target_table: Name
    target_filter: Filter = ""


class Judgement(_Part):
    check_type: Annotated[Formula, _code(_in_words(*list(Formula)[:4]))] = Formula.EXPECTED_MINUS_ACTUAL
    operator: Annotated[Operator, _code(_in_words(*Operator))] = Operator.EQUAL
    threshold: Number
    failure_strategy: Annotated[bool, _code({False: "alert", True: "block"})] = False
    data_time: Annotated[datetime | None, read_with(_quoted_time)] = None


class Expectation(_Part):
    comparison_type: Annotated[Comparison, _code(_in_words(*list(Comparison)[Comparison.FIXED : Comparison.EARLIER]))]


class FixedValue(_Part):
    comparison_name: Annotated[str, PlainValidator(_constant)]
