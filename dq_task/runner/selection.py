"""Picks checks by name or tag."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dq_application.errors import nearest
from dq_task.check import Check
from dq_task.errors import InputError

Patterns = str | Iterable[str]


@dataclass(frozen=True)
class Selection:
    """A check must fit one of `checks` and one of `tags`, where they are given, and none of the others."""

    checks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    skip_checks: tuple[str, ...] = ()
    skip_tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, *patterns: Patterns) -> Selection:
        return cls(*((each,) if isinstance(each, str) else tuple(map(str, each or ())) for each in patterns))

    def picks(self, check: Check) -> bool:
        names, tags = [check.name], check.tags
        is_wanted = (not self.checks or _fit(self.checks, names)) and (not self.tags or _fit(self.tags, tags))
        return is_wanted and not _fit(self.skip_checks, names) and not _fit(self.skip_tags, tags)

    def refuse_idle_patterns(self, checks: Sequence[Check]) -> None:
        """Each must match something, or a typing mistake would change in silence what is checked."""
        names, tags = [check.name for check in checks], [tag for check in checks for tag in check.tags]
        options = (
            ("check", self.checks, "name", names),
            ("tag", self.tags, "tag", tags),
            ("skip-check", self.skip_checks, "name", names),
            ("skip-tag", self.skip_tags, "tag", tags),
        )
        complaints = [
            f"{option}: no check has the {noun} '{pattern}'.{nearest(pattern, known)}"
            for option, patterns, noun, known in options
            for pattern in patterns
            if not _fit([pattern], known)
        ]
        if complaints or not any(map(self.picks, checks)):
            raise InputError("\n".join(complaints) or "the selection leaves no check to run")


def _fit(patterns: Sequence[str], words: Sequence[str]) -> bool:
    """Only `*` and `?` are special, since names have brackets of their own."""
    return any(fnmatchcase(word.lower(), each.lower().replace("[", "[[]")) for each in patterns for word in words)
