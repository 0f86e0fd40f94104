"""Splits CSV lines as Spark's reader does. Arrow takes the regular ones, and Python the rest."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dq_task.griffin.connectors.file_settings import Options

_BLANKS = "".join(map(chr, range(33)))
_NOTHING = "\ufdd0"
"""A noncharacter, which stands for a quote or an escape that is turned off."""


class Splitter:
    """An empty cell is "", in quotes or not."""

    def __init__(self, options: Options, separator: str) -> None:
        self._options, self._separator = options, separator
        self._quote = options.quote.strip("\0") or _NOTHING
        sep, quote, escape = map(re.escape, (separator, self._quote, options.escape.strip("\0") or _NOTHING))
        blanks = rf"(?:(?!{sep})[ \t])*"
        lead = blanks * options.ignore_leading_white_space
        escaped = rf"{escape}[{quote}{escape}]|{quote}{quote}"
        inside = rf"(?:{escaped}|[^{quote}])*+"
        self._escaped = re.compile(escaped).sub
        self._cell = re.compile(rf"{lead}(?:{quote}({inside})(?:{quote}{blanks}|\Z)|(.*?))({sep}|\Z)", re.DOTALL).match
        closed = rf"{lead}(?>{quote}{inside}{quote}{blanks}|(?!{quote})(?:(?!{sep}).)*)"
        self._is_open = re.compile(rf"(?:{closed}{sep})*+{lead}{quote}{inside}", re.DOTALL).fullmatch

    def records(self, blocks: Iterable[list[str]]) -> Iterator[list[str]]:
        """In blocks too, without blank lines and comments."""
        comment, unfinished = self._options.comment, list[str]()
        for lines in blocks:
            if self._options.multi_line:
                lines = list(self._joined(lines, unfinished))
            yield [line for line in lines if line.strip(_BLANKS) and line[0] != comment]
        if unfinished:
            yield ["\n".join(unfinished)]

    def _joined(self, lines: list[str], unfinished: list[str]) -> Iterator[str]:
        for line in lines:
            is_open = bool(unfinished)
            if self._quote in line and (is_open or line[0] != self._options.comment):
                is_open = bool(self._is_open(self._quote * is_open + line))
            unfinished.append(line)
            if not is_open:
                yield "\n".join(unfinished)
                unfinished.clear()

    def cells(self, record: str) -> list[str]:
        cells, position = [], 0
        while found := self._cell(record, position):
            quoted, plain, goes_on = found.groups()
            if quoted is not None:
                cells.append(self._escaped(lambda pair: pair[0][1], quoted))
            else:
                cells.append(plain.rstrip(_BLANKS) if self._options.ignore_trailing_white_space else plain)
            if not goes_on:
                break
            position = found.end()
        return cells

    def split(self, records: list[str], width: int) -> tuple[list[pa.Array], pa.Array]:
        """The columns, and for each row whether it had `width` cells."""
        texts = pa.array(records, pa.string())
        is_regular = self._are_regular(texts, width)
        rows = list(map(self.cells, texts.filter(pc.invert(is_regular)).to_pylist()))
        columns = [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in range(width)]
        fits = pa.array([len(row) == width for row in rows], pa.bool_())
        if len(rows) < len(records):
            regular = self._by_arrow(texts.filter(is_regular), width)
            # Back into the order of the file.
            order = pc.sort_indices(pc.sort_indices(is_regular))
            columns = [
                pa.concat_arrays([own, *more.chunks]).take(order) for own, more in zip(columns, regular, strict=True)
            ]
            fits = pa.concat_arrays([fits, pa.repeat(True, len(records) - len(rows))]).take(order)
        return columns, fits

    def _are_regular(self, texts: pa.Array, width: int) -> pa.Array:
        options, marks = self._options, self._separator + self._quote
        trims = options.ignore_leading_white_space or options.ignore_trailing_white_space
        if trims or len(marks) != 2 or not marks.isascii() or width > 1000:
            return pa.repeat(False, len(texts))
        sep, quote, escape = (f"\\x{{{ord(mark):x}}}" for mark in marks + (options.escape or _NOTHING))
        cell = rf"(?:{quote}(?:[^{quote}{escape}]|{quote}{quote})*{quote}|[^{quote}{sep}\x{{feff}}][^{sep}\n]*|)"
        return pc.match_substring_regex(texts, rf"^{cell}(?:{sep}{cell}){{{width - 1}}}$")

    def _by_arrow(self, texts: pa.Array, width: int) -> list[pa.ChunkedArray]:
        content = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\n")[0].as_py().encode() + b"\n"
        names = list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=self._separator, quote_char=self._quote, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        return list(table.columns)
