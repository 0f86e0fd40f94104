"""The rule reference as text and as Markdown. Descriptions stay in the language that their rule wrote them in."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import get_args

from dq_task.reference.entries import Key, RuleEntry
from dq_task.rules.rule import Dimension
from dq_task.text import Phrase, one_line, printable
from dq_task.text_tables import aligned

_WIDTH = 100
_CHINESE = {
    "completeness": "完整性",
    "validity": "有效性",
    "uniqueness": "唯一性",
    "timeliness": "及时性",
    "consistency": "一致性",
    "accuracy": "准确性",
    "number": "数值",
    "text": "文本",
    "time": "时间",
    "boolean": "布尔值",
    "Rules": "规则",
    "Rule": "规则",
    "Title": "名称",
    "Dimension": "维度",
    "Keys": "参数",
    "From": "来源",
    "Key": "参数",
    "Type": "类型",
    "Default": "默认值",
    "Meaning": "说明",
    "required": "必填",
    "Meant for": "适用列类型",
    "Fails when": "默认失败条件",
}
_OPENING = Phrase(
    "A check in a suite names its `rule`, and gives the rule's keys beside it. A rule that flags or counts bad rows\n"
    "fails when there is one; most that measure a value need a `fail_when`. `dq rules --format markdown` prints this\n"
    "page, with your own rules too.",
    "套件中的每项检查用 `rule` 指定规则，并在同一层给出该规则的参数。标记问题行的规则只要发现一行即失败；\n"
    "度量数值的规则需要给出 `fail_when`。本页由 `dq rules --format markdown` 生成，其中也包括自定义规则。",
)
_HINT = Phrase("`dq rules NAME` describes one.", "用 `dq rules 规则名` 查看详情。")


class Pages:
    def __init__(self, language: str) -> None:
        self._language = language

    def listing(self, entries: Sequence[RuleEntry]) -> str:
        rows = [list(map(self._say, ("Rule", "Title", "Dimension", "Keys")))]
        for entry in _in_order(entries):
            keys = " ".join(key.name if key.required else f"[{key.name}]" for key in entry.keys)
            origin = entry.origin and f"  ({entry.origin})"
            rows.append([entry.name, self._title(entry), self._say(entry.dimension), (keys + origin).strip()])
        return "\n".join([*aligned(rows), "", _HINT.say(self._language)])

    def text(self, entry: RuleEntry) -> str:
        parts = [f"{entry.name}: {self._title(entry)}", *(textwrap.fill(each, _WIDTH) for each in _paragraphs(entry))]
        parts.append("\n".join(f"{label}: {value}" for label, value in self._facts(entry)))
        if entry.keys:
            parts.append("\n".join(aligned([self._key_heads(), *(self._cells(key) for key in entry.keys)])))
        return "\n".join(map(printable, "\n\n".join(parts).split("\n")))

    def markdown(self, entries: Sequence[RuleEntry]) -> str:
        ordered = _in_order(entries)
        index = [[f"[`{each.name}`](#{each.name})", self._title(each), self._say(each.dimension)] for each in ordered]
        table = _table([list(map(self._say, ("Rule", "Title", "Dimension"))), *index])
        return "\n\n".join(
            [f"# {self._say('Rules')}", _OPENING.say(self._language), table, *map(self.section, ordered)]
        )

    def section(self, entry: RuleEntry) -> str:
        titles = " · ".join(dict.fromkeys([self._title(entry), *map(one_line, entry.title.values())]))
        facts = " ".join(f"{label}: {value}." for label, value in self._facts(entry))
        parts = [f"## {entry.name}", f"**{_escaped(titles)}.** {_escaped(facts)}", _escaped(entry.description.strip())]
        if entry.keys:
            parts.append(_table([self._key_heads(), *(self._cells(key, "`") for key in entry.keys)]))
        return "\n\n".join(filter(None, parts))

    def _facts(self, entry: RuleEntry) -> Iterator[tuple[str, str]]:
        facts = {
            "Dimension": self._say(entry.dimension),
            "Meant for": ", ".join(map(self._say, entry.suits)),
            "Fails when": entry.fail_when and f"`{entry.fail_when}`",
            "From": entry.origin,
        }
        return ((self._say(label), value) for label, value in facts.items() if value)

    def _key_heads(self) -> list[str]:
        return list(map(self._say, ("Key", "Type", "Default", "Meaning")))

    def _cells(self, key: Key, quote: str = "") -> list[str]:
        default = self._say("required") if key.required else f"{quote}{key.default}{quote}" if key.default else ""
        return [f"{quote}{key.name}{quote}", key.type, one_line(default), one_line(key.description)]

    def _title(self, entry: RuleEntry) -> str:
        return one_line(entry.title[self._language])

    def _say(self, english: str) -> str:
        return Phrase(english, _CHINESE[english]).say(self._language)


def _in_order(entries: Sequence[RuleEntry]) -> list[RuleEntry]:
    return sorted(entries, key=lambda each: (bool(each.origin), get_args(Dimension).index(each.dimension), each.name))


def _paragraphs(entry: RuleEntry) -> list[str]:
    return [paragraph for paragraph in entry.description.strip().split("\n\n") if paragraph]


def _table(rows: Sequence[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(_escaped(cell).replace('|', chr(92) + '|') for cell in row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def _escaped(text: str) -> str:
    """Outside code, `<` would open an HTML tag."""
    return re.sub(r"`[^`]*`|<", lambda found: "&lt;" if found[0] == "<" else found[0], text)
