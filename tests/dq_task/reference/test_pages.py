import re

import pytest

from dq_task.reference.__main__ import generated_files
from dq_task.reference.entries import entry_of
from dq_task.rules.registry import built_in_rules
from tests.support.installation import CHECKOUT


@pytest.mark.parametrize("name", ["rules.md", "suite.schema.json"])
def test_the_committed_copy_is_current(name):
    is_current = (CHECKOUT / "docs" / name).read_text(encoding="utf-8") == generated_files()[name]

    assert is_current, "run `python -m dq_task.reference docs`"


@pytest.mark.parametrize("name", built_in_rules())
def test_a_built_in_rule_describes_itself(name):
    entry = entry_of(built_in_rules()[name])

    assert entry.title["en"].isascii() and re.search("[一-鿿]", entry.title["zh"])
    assert entry.description.endswith(".")
    assert [key.name for key in entry.keys if not key.description] == []


def test_a_page_has_each_key_with_its_type_and_default():
    page = generated_files()["rules.md"]

    assert "| [`not_null`](#not_null) | Not NULL | completeness |\n" in page
    assert "## not_null\n\n**Not NULL · 空值检查.** Dimension: completeness.\n" in page
    for row in ("`columns` | columns | required", "`target.columns` | columns | ", "`of` | text | `row_count`"):
        assert f"\n| {row} | " in page
