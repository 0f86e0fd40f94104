"""Only an engine knows all of its functions, so advice on one that it lacks follows its complaint."""

import re

_LACKING = re.compile(
    r"cannot run the function (\w+)|(?:Cannot resolve|Undefined) (?:function|routine):? [`'](\w+)", re.IGNORECASE
)


def with_advice(complaint: str) -> str:
    if not (found := _LACKING.search(complaint)):
        return complaint
    return (
        f"{complaint.rstrip('.')}. If it is your own function, write it in Python, as docs/griffin-plugins.md shows, "
        f"and map it in dq.yaml: griffin: {{functions: {{{(found[1] or found[2]).lower()}: my_module:my_function}}}}"
    )
