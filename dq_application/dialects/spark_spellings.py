"""The steps of a spelling in Spark SQL, so that executors need no Python for them."""

from __future__ import annotations

from collections.abc import Callable

from dq_application.algebra.spellings import STYLES, complaint_about
from dq_application.dialects.engine import OWN_ERROR

_TEXT = "dq_text"


def respelled_sql(value: str, style_name: str, column: str, text: Callable[[str], str]) -> str:
    """`text` makes a literal."""
    style, steps = STYLES[style_name], _TEXT
    for pattern, replacement in style.steps:
        steps = f"REGEXP_REPLACE({steps}, {text(f'(?i){pattern}')}, {text(replacement)})"
    other_shape = text(rf"(?i)\A(?!(?:{style.shape})\z)")
    branches = [f"WHEN {_TEXT} RLIKE {other_shape} THEN {_TEXT}"]
    for start, doubt in style.doubts:
        complaint = text(f"{OWN_ERROR}{complaint_about(column, doubt)}\n")
        branches.append(f"WHEN {_TEXT} RLIKE {text(f'(?i)^{start}')} THEN RAISE_ERROR({complaint})")
    # Spark generates no code for a lambda. Inline, the steps make a method too long for the JVM to compile.
    return f"TRANSFORM(ARRAY({value}), {_TEXT} -> CASE {' '.join(branches)} ELSE {steps} END)[0]"
