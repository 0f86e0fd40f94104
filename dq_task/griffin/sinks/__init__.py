"""One module for each type of sink."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from dq_application.errors import ApplicationError
from dq_task.griffin.definition import Definition
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import within
from dq_task.griffin.sinks.choosing import chosen_sinks
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink
from dq_task.griffin.venue import Venue

__all__ = ["Delivery", "Sinks", "open_sinks"]


@dataclass(frozen=True)
class Sinks:
    labelled: list[tuple[str, Sink]]

    @property
    def want_records(self) -> bool:
        return any(sink.wants_records for _, sink in self.labelled)

    def deliver(self, delivery: Delivery) -> None:
        """To each, though another fails. Raises RunError. To deliver the same again does no harm."""
        self._for_each(lambda sink: sink.deliver(delivery))
        self._for_each(lambda sink: sink.finish())

    def _for_each(self, act: Callable[[Sink], None]) -> None:
        faults = []
        for label, sink in self.labelled:
            try:
                act(sink)
            except (RunError, ApplicationError, OSError) as error:
                faults.append(f"the sink {label}: {error}")
        if faults:
            raise RunError("\n".join(faults))


def open_sinks(definition: Definition, venue: Venue, say: Callable[[str], None]) -> Sinks:
    """Those that the definition chooses. It connects to nothing, and raises InputError."""
    labelled = []
    for part, module, place in chosen_sinks(definition, venue.env):
        setting = Setting(definition.name, venue, say, part.config, within(place, "config"))
        labelled.append((part.name or part.type, import_module(f"{__name__}.{module}").open_sink(setting)))
    return Sinks(labelled)
