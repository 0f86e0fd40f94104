"""Says what is wrong with a form, field by field."""

from collections.abc import Container

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dq_task.errors import InputError
from dq_task.server.faults import explained
from dq_task.text import Phrase

WHOLE_FORM = ""

_WORDS = {
    "missing": Phrase("Fill this in", "请填写此项"),
    "string_too_short": Phrase("Use at least {min_length} characters", "至少需要 {min_length} 个字符"),
    "string_too_long": Phrase("Use at most {max_length} characters", "最多 {max_length} 个字符"),
    "string_pattern_mismatch": Phrase("This has a character that is not allowed", "含有不允许使用的字符"),
    "int_parsing": Phrase("Give a whole number", "请输入整数"),
    "greater_than_equal": Phrase("Give {ge} or more", "不能小于 {ge}"),
    "less_than_equal": Phrase("Give {le} or less", "不能大于 {le}"),
    "literal_error": Phrase("Choose {expected}", "可选值：{expected}"),
}


def complaints_of(error: Exception, field: str, fields: Container[str]) -> tuple[int, dict[str, Phrase]]:
    """The status, and the words for each of the fields. `field` takes those that name none."""
    status, words = explained(error)
    named, _, rest = words.english.partition(": ")
    if isinstance(error, InputError) and named in fields and rest and "\n" not in rest:
        return status, {named: Phrase(rest, rest)}
    if not isinstance(error, ValidationError):
        return status, {field: words}
    mistakes = reversed(error.errors())  # so that each field keeps its first
    return status, {str(each["loc"][0]) if each["loc"] else field: _worded(each) for each in mistakes}


def _worded(mistake: ErrorDetails) -> Phrase:
    limits = mistake.get("ctx", {})
    if words := _WORDS.get("missing" if limits.get("min_length") == 1 else mistake["type"]):
        return Phrase(*(each.format_map(limits) for each in words))
    return Phrase(*[mistake["msg"].removeprefix("Value error, ")] * 2)
