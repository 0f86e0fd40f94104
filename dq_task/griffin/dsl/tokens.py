"""Cuts a rule into tokens, and steps through them."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

MOST_CHARACTERS = 100_000

_TOKEN = re.compile(
    r"""(?P<gap>\s+|--[^\n]*|/\*.*?\*/)
    |(?P<text>(?:'(?:[^'\\]|\\.)*+')++|(?:"(?:[^"\\]|\\.)*+")++)
    |(?P<quoted>`(?:[^`]|``)++`)
    |(?P<duration>[0-9]++(?:ms|[dhms])(?!\w))
    |(?P<number>(?:[0-9]++(?:\.[0-9]*+)?|(?<![\w`)\]])\.[0-9]++)(?:e[-+]?[0-9]++)?(?:l|bd)?(?!\w))
    |(?P<word>\w+)
    |(?P<symbol><=>|<>|[<>!=]=|&&|\|\||(?!/\*)[-+*/%=<>!(),.\[\]])""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class DslError(Exception):
    pass


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def key(self) -> str:
        """What a keyword or a symbol is compared by."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""

    @property
    def name(self) -> str:
        return self.text[1:-1].replace("``", "`") if self.kind == "quoted" else self.text


def tokens_of(text: str) -> list[Token]:
    """The last is of the kind `end`."""
    if len(text) > MOST_CHARACTERS:
        raise DslError(f"is longer than the limit of {MOST_CHARACTERS:,} characters")
    tokens, start = [], 0
    while start < len(text):
        if not (found := _TOKEN.match(text, start)):
            fault = "is never closed" if text[start] in "'\"`/" else "means nothing here"
            raise DslError(f"the {text[start]!r} at character {start + 1} {fault}")
        if found.lastgroup != "gap":
            tokens.append(Token(str(found.lastgroup), found[0], start))
        start = found.end()
    return [*tokens, Token("end", "", start)]


class Cursor:
    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.position = text, tokens_of(text), 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def next(self) -> Token:
        self.position += 1
        return self.peek(-1)

    def take(self, *keys: str) -> bool:
        """Steps over those keywords or symbols, if they all come next."""
        found = all(self.peek(ahead).key == key for ahead, key in enumerate(keys))
        self.position += len(keys) * found
        return found

    def expect(self, key: str) -> None:
        if not self.take(key):
            self.fail(f"`{key}`")

    def expect_end(self) -> None:
        if self.peek().kind != "end":
            self.fail("the end of the rule")

    def name(self) -> str:
        if self.peek().kind not in ("word", "quoted"):
            self.fail("a name")
        return self.next().name

    def listed[T](self, read: Callable[[], T]) -> list[T]:
        parts = [read()]
        while self.take(","):
            parts.append(read())
        return parts

    def text_to_closing(self) -> str:
        """As written, up to and over the parenthesis that closes the one last taken."""
        start, depth = self.peek().start, 1
        while depth:
            if self.peek().kind == "end":
                self.fail("`)`")
            depth += {"(": 1, ")": -1}.get(self.next().key, 0)
        return self.text[start : self.peek(-1).start]

    def fail(self, wanted: str) -> NoReturn:
        token = self.peek()
        found = "the rule ends" if token.kind == "end" else f"`{token.text[:40]}` is at character {token.start + 1}"
        raise DslError(f"{found}, where {wanted} should be")
