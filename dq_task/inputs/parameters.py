"""A run's parameters, as a command line or a URL gives them."""

from collections.abc import Iterable

from dq_task.errors import InputError


def split_parameters(pairs: Iterable[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(name.strip() and equals for name, equals, _ in split):
        raise InputError("write a parameter as name=value")
    return {name.strip(): value for name, _, value in split}
