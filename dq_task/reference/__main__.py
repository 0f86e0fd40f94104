"""`python -m dq_task.reference docs` rewrites the committed reference and schema, which have only built-in rules."""

import json
import sys
from pathlib import Path

from dq_task.reference.entries import entry_of
from dq_task.reference.pages import Pages
from dq_task.reference.suite_schema import suite_schema
from dq_task.rules.registry import built_in_rules

_NOTICE = "<!-- Generated from the rules by `python -m dq_task.reference docs`. -->"


def generated_files() -> dict[str, str]:
    rules = built_in_rules()
    return {
        "rules.md": f"{_NOTICE}\n\n{Pages('en').markdown(list(map(entry_of, rules.values())))}\n",
        "suite.schema.json": json.dumps(suite_schema(rules), indent=2, ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
