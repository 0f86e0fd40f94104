"""The user's own function, in place of a JVM class."""

from copy import deepcopy
from dataclasses import replace

from dq_task.griffin.classes import stand_in_for, without_secrets
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Part, within
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink


class _Config(Part):
    class_: str


class CustomSink(Sink):
    wants_records = True

    def __init__(self, setting: Setting) -> None:
        self._config, self._class = setting.config, setting.read(_Config).class_
        self._function = stand_in_for(self._class, setting.venue.config, within(setting.place, "class"))

    def deliver(self, delivery: Delivery) -> None:
        try:
            # The other sinks and the store must not see what it changes.
            self._function(deepcopy(self._config), replace(delivery, documents=deepcopy(delivery.documents)))
        except Exception as error:
            cause = without_secrets(str(error), self._config)
            raise RunError(f"{self._class} failed: {type(error).__name__}: {cause}") from None


open_sink = CustomSink
