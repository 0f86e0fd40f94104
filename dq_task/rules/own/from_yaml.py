"""A rule that is written as a SQL template under `rules` in dq.yaml."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from sqlglot import exp

from dq_application.errors import nearest
from dq_task.configuration.entry import Entry, Unread
from dq_task.configuration.shape import lines_of_fields
from dq_task.errors import Mistake, Place, field_name
from dq_task.rules.fields import Scope, choose, plain_text
from dq_task.rules.own.declaration import Declaration, refuse_other_shape, rule_of
from dq_task.rules.own.parameters import REQUIRED, TYPES, Parameter
from dq_task.rules.own.sql_template import Argument, SqlTemplate, constant
from dq_task.rules.rule import Rule
from dq_task.text import Phrase, digest

_LISTS = ("columns", "list")

_Sql = Annotated[SqlTemplate, PlainValidator(lambda sql: SqlTemplate(plain_text(sql)))]


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def _kinds(given: Any) -> Any:
    def words(kinds: Any) -> list[str]:
        return list(map(plain_text, kinds if isinstance(kinds, list) else [kinds]))

    return {key: words(kinds) for key, kinds in given.items()} if isinstance(given, dict) else words(given)


class _TitleEntry(Entry):
    en: str = ""
    zh: str = ""


class _ParameterEntry(Entry):
    type: Annotated[str, AfterValidator(lambda name: choose(name, TYPES, "a type of parameter"))]
    default: Any = None
    description: str = ""

    def parameter(self) -> Parameter:
        return Parameter(TYPES[self.type], REQUIRED if self.default is None else self.default, self.description)


class _TemplateEntry(Entry):
    title: Annotated[_TitleEntry, _short_for("en")] = _TitleEntry.model_construct()
    description: str = ""
    dimension: str = Rule.dimension
    suits: Annotated[Any, PlainValidator(_kinds)] = ()
    parameters: dict[str, Annotated[_ParameterEntry, _short_for("type")]] = {}  # noqa: RUF012 (pydantic copies it)
    bad_rows: _Sql | None = None
    aggregate: _Sql | None = None
    fail_when: str = ""

    @field_validator("bad_rows", "aggregate")
    @classmethod
    def _fit_the_parameters(cls, sql: SqlTemplate, info: ValidationInfo) -> SqlTemplate:
        if (parameters := info.data.get("parameters")) is None:  # they have their own complaint
            return sql
        for name in sql.names:
            if name not in parameters:
                raise ValueError(f"${{{name}}} is not declared under `parameters`.{nearest(name, parameters)}")
        for name in sorted(parameters.keys() - sql.names):
            raise ValueError(f"does not use the parameter {name}; write it as ${{{name}}}")
        trial = {name: _argument([None] if each.type in _LISTS else None) for name, each in parameters.items()}
        refuse_other_shape(sql.filled(trial), flags_rows=info.field_name == "bad_rows")
        return sql

    @model_validator(mode="after")
    def _have_one_sql(self) -> _TemplateEntry:
        if bool(self.bad_rows) == bool(self.aggregate):
            raise ValueError("needs either `bad_rows` or `aggregate`")
        return self


@lru_cache(maxsize=1024)
def template_rule(name: str, template: Unread, file: Path) -> type[Rule]:
    """Raises ValueError."""
    try:
        entry = _TemplateEntry.model_validate(template.values)
    except ValidationError as error:
        first = error.errors()[0]
        complaint = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise broken_template(file, (name, *first["loc"]), complaint) from None
    sql = entry.bad_rows or entry.aggregate
    assert sql

    def build(values: dict[str, Any], scope: Scope) -> exp.Expr:
        return sql.filled({key: _argument(value) for key, value in values.items()}, scope.placeholders.fill)

    english = entry.title.en or entry.title.zh or name
    types = {key: parameter.type for key, parameter in entry.parameters.items()}
    declared = Declaration(
        name=name.lower(),
        origin=file.name,
        title=Phrase(english, entry.title.zh or english),
        description=entry.description,
        dimension=entry.dimension,
        suits=entry.suits,
        parameters={key: each.parameter() for key, each in entry.parameters.items()},
        flags_rows=bool(entry.bad_rows),
        build=build,
        revision=digest(bool(entry.bad_rows), sql.essence(), types),
        fail_when=entry.fail_when,
    )
    try:
        return rule_of(declared)
    except ValueError as error:
        raise broken_template(file, (name,), str(error)) from None


def broken_template(file: Path, location: tuple[str | int, ...], complaint: str) -> ValueError:
    lines = lines_of_fields(file) if file.exists() else {}
    enclosing = [field_name(("rules", *location[:length])) for length in range(len(location), 0, -1)]
    line = next(filter(None, (lines.get(field.lower()) for field in enclosing)), 0)
    return ValueError(str(Mistake(Place(str(file), line, enclosing[0]), complaint)))


def _argument(value: Any) -> Argument:
    def tree(item: Any) -> exp.Expr:
        return item if isinstance(item, exp.Expr) else constant(item)

    return list(map(tree, value)) if isinstance(value, list) else tree(value)
