"""Reads a Java regular expression into a tree in which every class of characters is spelled out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Union

from dq_application.errors import InvalidJobError, UnsupportedError
from dq_application.sql.characters import ANY, ESCAPED_CLASSES, LINE_BREAKS, Characters, named_class

MAX_NESTING = 100


@dataclass(frozen=True)
class Anchor:
    kind: str
    """`A`, `z`, `Z` or `b` as after a backslash; `^` and `$` for the ends of any line."""


@dataclass(frozen=True)
class Backreference:
    group: int


@dataclass(frozen=True)
class Repeat:
    item: Node
    least: int
    most: int | None
    manner: str
    """Empty when greedy, `?` when lazy, `+` when possessive."""


@dataclass(frozen=True)
class Group:
    opening: str
    """What follows the parenthesis: nothing, `?:`, `?=`, `?!`, `?<=`, `?<!` or `?>`."""
    branches: tuple[tuple[Node, ...], ...]


Node = Union[Characters, Anchor, Backreference, Repeat, Group]


@lru_cache(maxsize=256)
def parse_pattern(pattern: str) -> Group:
    return _Parser(pattern).whole()


def check_pattern(pattern: str) -> None:
    """Raise InvalidJobError for a pattern that Java would refuse too."""
    try:
        parse_pattern(pattern)
    except UnsupportedError:
        return


def is_plain_separator(pattern: str) -> bool:
    """Whether every match takes a character and captures none, so that Java and Python split alike."""
    return all(
        all(isinstance(node.item if isinstance(node, Repeat) else node, Characters) for node in branch)
        and any(not isinstance(node, Repeat) or node.least for node in branch)
        and not any(isinstance(node, Repeat) and node.manner == "+" for node in branch)
        for branch in parse_pattern(pattern).branches
    )


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.text = re.sub(r"\\Q(.*?)(?:\\E|\Z)|\\.", _unquoted, pattern, flags=re.DOTALL)
        self.position = 0
        self.flags: frozenset[str] = frozenset()
        self.group_names: list[str] = []

    def whole(self) -> Group:
        group = Group("?:", self._branches(0))
        if self.position < len(self.text):
            raise self._invalid("a ) closes nothing")
        return group

    def _take(self, regex: str) -> re.Match[str] | None:
        match = re.compile(regex, re.DOTALL).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _invalid(self, why: str) -> InvalidJobError:
        return InvalidJobError(f"{self.pattern} is not a valid regular expression: {why}")

    def _branches(self, depth: int) -> tuple[tuple[Node, ...], ...]:
        if depth > MAX_NESTING:
            raise self._invalid(f"groups are nested more than {MAX_NESTING} deep")
        branches: list[list[Node]] = [[]]
        while not self._take(r"(?=\))|\Z"):
            if self._take(r"\|"):
                branches.append([])
            elif flags := self._take(r"\(\?([a-zA-Z-]*)\)"):
                self._set_flags(flags[1])
            else:
                branches[-1].append(self._repeated(self._item(depth)))
        return tuple(map(tuple, branches))

    def _set_flags(self, letters: str) -> None:
        on, _, off = letters.partition("-")
        if set(on + off) - set("idmsuxUc"):
            raise self._invalid(f"(?{letters}) has an unknown flag")
        if set(on) - set("ims"):
            raise UnsupportedError(f"the regular expression flag (?{on})")
        self.flags = (self.flags | set(on)) - set(off)

    def _repeated(self, item: Node) -> Node:
        match = self._take(r"(?:([*+?])|\{([0-9]+)(,([0-9]*))?\})([?+]?)")
        if not match:
            return item
        least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}.get(match[1], (0, None))
        if match[2]:
            least = int(match[2])
            most = int(match[4]) if match[4] else None if match[3] else least
        if most is not None and most < least:
            raise self._invalid(f"{match[0]} counts backwards")
        return Repeat(item, least, most, match[5])

    def _item(self, depth: int) -> Node:
        if self._take(r"\("):
            return self._group(depth)
        if self._take(r"\["):
            return self._class(depth)
        if self._take(r"\."):
            return ANY if "s" in self.flags else ~LINE_BREAKS
        if end := self._take(r"[$^]"):
            return Anchor(end[0] if "m" in self.flags else {"^": "A", "$": "Z"}[end[0]])
        if anchor := self._take(r"\\([AzZ]|b(?!\{g))"):
            return Anchor(anchor[1])
        if reference := self._take(r"\\(?:([1-9][0-9]*)|k<(\w+)>)"):
            return self._backreference(reference)
        if self._take(r"\{[0-9]+(,[0-9]*)?\}"):
            raise UnsupportedError("a count that follows nothing in a regular expression")
        if dangling := self._take(r"[*+?{]"):
            raise self._invalid(f"a {dangling[0]} repeats nothing; write \\{dangling[0]} for the character itself")
        return self._escaped_class() or self._cased(Characters.of(self._character()))

    def _group(self, depth: int) -> Group:
        outer_flags = self.flags
        if special := self._take(r"\?(<?[=!]|>)"):
            opening = special[0]
        elif flags := self._take(r"\?([a-zA-Z-]*):"):
            opening = "?:"
            self._set_flags(flags[1])
        else:
            opening = ""
            name = self._take(r"\?<([a-zA-Z][a-zA-Z0-9]*)>")
            if name and name[1] in self.group_names:
                raise self._invalid(f"two groups are named {name[1]}")
            self.group_names.append(name[1] if name else "")
        branches = self._branches(depth + 1)
        if not self._take(r"\)"):
            raise self._invalid("a ( is never closed")
        self.flags = outer_flags
        group = Group(opening, branches)
        if opening.startswith("?<") and not _has_evident_length(group):
            raise UnsupportedError("a backreference or a repeated group in a lookbehind")
        return group

    def _backreference(self, match: re.Match[str]) -> Backreference:
        if match[2] and match[2] not in self.group_names:
            raise self._invalid(f"no group is named {match[2]}")
        number = self.group_names.index(match[2]) + 1 if match[2] else int(match[1])
        if number > len(self.group_names) or "i" in self.flags:
            raise UnsupportedError(f"the backreference {match[0]}")
        return Backreference(number)

    def _class(self, depth: int) -> Characters:
        if depth > MAX_NESTING:
            raise self._invalid(f"classes are nested more than {MAX_NESTING} deep")
        negated = self._take(r"\^")
        required, members = ANY, self._class_member(depth)
        while not self._take(r"\]"):
            if self._take(r"&&(?=[^\]&])"):
                required, members = required & members, self._class_member(depth)
            elif required is not ANY and self._take(r"&"):
                raise UnsupportedError("a lone & after && in a regular expression")
            else:
                members |= self._class_member(depth)
        return ~(required & members) if negated else required & members

    def _class_member(self, depth: int) -> Characters:
        if self._take(r"\Z"):
            raise self._invalid("a [ is never closed")
        if self._take(r"&&"):
            raise UnsupportedError("&& with an empty side in a regular expression")
        if self._take(r"\["):
            return self._class(depth + 1)
        if self._take(r"\\v-"):  # to Java, this \v is only the vertical tab
            raise UnsupportedError("\\v before - in a regular expression")
        if escaped := self._escaped_class():
            return escaped
        first = self._character()
        last = self._character() if self._take(r"-(?=[^\[\]])") else first
        if last < first:
            raise self._invalid(f"the range {first}-{last} runs backwards")
        return self._cased(Characters(((ord(first), ord(last)),)))

    def _escaped_class(self) -> Characters | None:
        if short := self._take(r"\\([dDwWsShHvV])"):
            letter, characters = short[1], ESCAPED_CLASSES[short[1].lower()]
        elif named := self._take(r"\\([pP])(?:\{([^}]*)\}|([A-Z]))"):
            if "i" in self.flags:
                raise UnsupportedError(f"{named[0]} under (?i)")
            letter, characters = named[1], named_class(named[2] or named[3] or "")
        else:
            return None
        return ~characters if letter.isupper() else characters

    def _character(self) -> str:
        if pair := self._take(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
        if code := self._take(
            r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|x\{(0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\})"
        ):
            return chr(int(code[1] or code[2] or code[3], 16))
        if octal := self._take(r"\\0([0-3][0-7]{2}|[0-7]{1,2})"):
            return chr(int(octal[1], 8))
        if control := self._take(r"\\([tnrfae])"):
            return "\t\n\r\f\a\x1b"["tnrfae".index(control[1])]
        if rare := self._take(r"\\[BcGNRX]|\\b\{g\}"):
            raise UnsupportedError(f"{rare[0]} in a regular expression")
        if plain := self._take(r"\\([^a-zA-Z0-9])|([^\\])"):
            return plain[1] or plain[2]
        raise self._invalid(f"{self.text[self.position : self.position + 2]} means nothing here")

    def _cased(self, characters: Characters) -> Characters:
        return characters.with_both_ascii_cases() if "i" in self.flags else characters


def _has_evident_length(node: Node) -> bool:
    """Java refuses most other lookbehinds, even where Python finds their length."""
    if isinstance(node, Group):
        return all(_has_evident_length(item) for branch in node.branches for item in branch)
    return isinstance(node.item, Characters) if isinstance(node, Repeat) else not isinstance(node, Backreference)


def _unquoted(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else "".join(f"\\x{{{ord(character):x}}}" for character in match[1])
