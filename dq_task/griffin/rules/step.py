"""One rule as it is being added to the job: its tables, its settings, and where its results go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from dq_application.errors import nearest
from dq_task.compiler.views import select, spark_sql
from dq_task.errors import Place
from dq_task.griffin.definition import TMST, Out, RulePart
from dq_task.griffin.draft import Draft
from dq_task.griffin.dsl import Item, read_items
from dq_task.griffin.dsl.clauses import is_star
from dq_task.griffin.findings import Metrics
from dq_task.griffin.parts import Part, read_part, within, wrong
from dq_task.griffin.queries import named, table
from dq_task.griffin.rules.flattening import Row, flattened, masked, rows_by_time
from dq_task.griffin.users_sql import users_query
from dq_task.rules.trees import column


@dataclass
class Names:
    """What the rules so far have made or taken."""

    sources: Sequence[str]
    tables: list[str]
    records: set[str] = field(default_factory=set)
    updated: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Step:
    draft: Draft
    part: RulePart
    name: str
    names: Names
    place: Place

    @property
    def rule_place(self) -> Place:
        return within(self.place, "rule")

    @property
    def by_time(self) -> list[exp.Expr]:
        """What a stream's queries also select and group by."""
        return [column(TMST)] if self.draft.window else []

    def details[T: Part](self, kind: type[T]) -> T:
        given = {key: value for key, value in self.part.details.items() if value != ""}
        return read_part(kind, given, within(self.place, "details"))

    def known_table(self, name: str, place: Place) -> str:
        if name.lower() not in map(str.lower, self.names.tables):
            raise wrong(place, f"no source or earlier output is named {name}.{nearest(name, self.names.tables)}")
        return name

    def source(self) -> str:
        name = self.part.details.get("source") or self.names.sources[0]
        return self.known_table(str(name), within(self.place, "details", "source"))

    def has_target(self) -> bool:
        return bool(self.part.details.get("target") or self.names.sources[1:])

    def target(self) -> str:
        place = within(self.place, "details", "target")
        if not self.has_target():
            raise wrong(place, f"is missing, and {self.part.dq_type} has no second source to compare with")
        return self.known_table(str(self.part.details.get("target") or self.names.sources[1]), place)

    def items(self, breakdowns: bool = False) -> list[Item]:
        """Each has a name of its own, and can be read from the target as well."""
        items, source = read_items(self.part.rule, self.names.tables, self.rule_place), self.source().lower()
        taken: set[str] = set()
        for position, item in enumerate(items):
            if is_star(item.value) or (item.is_breakdown and not breakdowns):
                raise wrong(self.rule_place, f"{self.part.dq_type} takes a list of values, with no * or [breakdown]")
            if item.name.lower() in taken:
                items[position] = item = item._replace(name=f"alias_{position}")
            taken.add(item.name.lower())
            for used in item.value.find_all(exp.Column):
                if used.table.lower() == source:
                    used.set("table", None)
        return items

    def define(self, stem: str, query: exp.Expr) -> str:
        """For a query that holds some of the rule's text."""
        try:
            sql = spark_sql(query)
        except RecursionError:
            raise wrong(self.rule_place, "is nested too deeply") from None
        return self.draft.define(stem, users_query(self.draft, sql, self.rule_place))

    def values_of(self, items: Sequence[Item], rows: str, *more: exp.Expr, where: exp.Expr | None = None) -> str:
        values = (named(item.value, item.name) for item in items)
        return self.define("values", select(*values, *more, source=table(rows), where=where))

    def offer(self, name: str, view: str) -> None:
        """To later rules."""
        self.draft.name(name, view)
        self.names.tables.append(name)

    def out(self, kind: str) -> Out | None:
        return next((out for out in self.part.out if out.type.removesuffix("s") == kind), None)

    def warn(self, complaint: str) -> None:
        self.draft.warnings.append(f"the rule {self.name} {complaint}")

    def write_metrics(
        self,
        view: str,
        out: Out | None = None,
        adjust: Callable[[int, list[Row]], list[Row]] = lambda _, rows: rows,
        tmst: int | None = None,
        shows_values: bool = False,
    ) -> None:
        """In a stream, rows go under their `__tmst` or else `tmst`, and a time that `adjust` leaves no row has none."""
        draft, answer = self.draft, self.draft.ask(select(exp.Star(), source=view))
        out = out or self.out("metric") or Out(type="metric")
        sensitive = set(draft.sensitive) if shows_values else set()

        def reading() -> list[Metrics]:
            shown = masked(answer.rows, sensitive)
            times = rows_by_time(shown, tmst or draft.tmst) if draft.window else {draft.tmst: shown}
            return [
                Metrics(self.name, time, flattened(kept, out.name or self.name, out.flatten))
                for time, rows in times.items()
                if (kept := adjust(time, rows)) or not draft.window
            ]

        draft.emit(reading)

    def write_records(self, default_name: str, view: str) -> None:
        name = out.name if (out := self.out("record")) and out.name else default_name
        if name in self.names.records:
            taken, name = name, f"{name}_{self.name}"
            if self.draft.wants_records:
                self.warn(f"writes its records as {name}, since an earlier rule has taken {taken}")
        self.names.records.add(name)
        self.draft.keep_records(name, view)

    def update_source(self, name: str, view: str) -> bool:
        """False if no such source is updatable."""
        updatable = self.draft.window.updatable if self.draft.window else ()
        source = next((each for each in updatable if each.lower() == name.lower()), None)
        if source is None:
            return False
        if source in self.names.updated:
            raise wrong(self.place, f"an earlier rule updates the source {source} too; give each rule its own source")
        self.names.updated.add(source)
        self.draft.update_source(source, view)
        return True
