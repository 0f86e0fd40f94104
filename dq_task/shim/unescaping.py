"""Gives a job back the text that its user typed, where the plugin's escaping and the shell have left that known."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from dq_application.job.model import Job, Transformer
from dq_task.shim.errors import LeftToSparkError

_SPLIT_BRACES = re.compile(r"(?<=\{) (?=\{)|(?<=\}) (?=\})")
_PADDED_BRACE = re.compile(r"\{ [^{]|[^}] \}")
_PATTERN = re.compile(r"(SELECT \* FROM \S+ WHERE \(.+? not regexp )'(.*?)'(\)(?: AND \(.*)?\s*)", re.DOTALL)


def came_through_the_shell(text: str) -> bool:
    """The plugin then split the braces that close the job's last writer."""
    return "} }]" in text


def with_braces_joined(value: Any) -> Any:
    """JSON values, less the space that the plugin puts into each `{{` and `}}`.

    Text that pads its other braces, as in `{ "a": { "b": 1 } }`, was probably typed so.
    """
    if isinstance(value, dict):
        return {key: with_braces_joined(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(with_braces_joined, value))
    return _SPLIT_BRACES.sub("", value) if isinstance(value, str) and not _PADDED_BRACE.search(value) else value


def with_pattern_as_typed(job: Job) -> Job:
    """The plugin escapes the regex rule's pattern once for Spark's SQL, and once more for YARN's shell."""
    return _with_pattern(job, lambda written: exp.Literal.string(_as_typed(written)).sql("spark"))


def refuse_backslashes_meant_for_yarn(job: Job) -> None:
    """YARN halves a remote driver's backslashes, so users have learnt to write four where Spark's SQL needs two."""
    parts = (*_with_pattern(job, lambda _: "").transformers, *job.writers)
    if any("\\" * 4 in getattr(part, "sql", "") for part in parts):
        raise LeftToSparkError("the SQL has four backslashes in a row, which may count on YARN halving them")


def _with_pattern(job: Job, literal: Callable[[str], str]) -> Job:
    def changed(transformer: Transformer) -> Transformer:
        found = _PATTERN.fullmatch(transformer.sql) if transformer.output_table == "regexp_items" else None
        return replace(transformer, sql=found[1] + literal(found[2]) + found[3]) if found else transformer

    return replace(job, transformers=tuple(map(changed, job.transformers)))


def _as_typed(written: str) -> str:
    try:
        # JSON reads each escape that Java writes.
        once = json.loads(f'"{written}"')
        return str(json.loads(f'"{once}"'))
    except ValueError:
        raise LeftToSparkError("the pattern is not escaped as DolphinScheduler's plugin does it") from None
