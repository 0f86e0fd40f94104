"""The options that several commands share."""

import click
import pytest

from dq_task.cli.options import read_duration


@pytest.mark.parametrize(("text", "seconds"), [("0.5", 0.5), ("90", 90), ("2 Hours", 7200), ("1h 30m", 5400)])
def test_a_duration_is_written_as_in_a_suite_or_in_bare_seconds(text, seconds):
    assert read_duration(None, None, text).total_seconds() == seconds


@pytest.mark.parametrize("text", ["", "soon", "1h 30", "-5"])
def test_any_other_duration_is_refused(text):
    with pytest.raises(click.BadParameter, match="such as 90s, 30m, 6h or 2d"):
        read_duration(None, None, text)
