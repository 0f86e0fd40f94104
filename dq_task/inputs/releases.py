"""How DolphinScheduler's releases differ in what they make of a task form."""

import re


def had_data_quality(release: str) -> bool:
    """3.0 alone is not enough, since its releases disagree about verdicts."""
    return bool(re.fullmatch(r"3\.0\.[0-6]|3\.[12](\.([0-9]+|x))?", release))


def true_means_success(release: str) -> bool:
    return bool(re.fullmatch(r"3\.0\.[4-6]|3\.2(\..+)?", release))


def is_before_3_2(release: str) -> bool:
    return bool(re.fullmatch(r"3\.[01](\..+)?", release))
