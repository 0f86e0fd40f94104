"""spark-submit's options, wherever they were given."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from dq_application.errors import nearest

_LISTS = ("jars", "files", "py-files", "archives", "packages", "exclude-packages", "repositories")
_SINGLE_VALUES = (
    *("master", "deploy-mode", "name", "queue", "principal", "keytab", "proxy-user", "properties-file"),
    *("driver-cores", "driver-memory", "driver-java-options", "driver-library-path", "driver-class-path"),
    *("num-executors", "executor-cores", "executor-memory", "total-executor-cores"),
)
_SWITCHES = ("verbose", "supervise", "load-spark-defaults")
# Where the application runs must be known before it is launched, under whichever name it was said.
_FLAGS_OF_SETTINGS = {"spark.master": "master", "spark.submit.deployMode": "deploy-mode"}


@dataclass(frozen=True)
class SparkOptions:
    flags: dict[str, str] = field(default_factory=dict)
    """Without their dashes. A switch has no value."""
    conf: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, flags: Mapping[str, str], conf: Mapping[str, str]) -> SparkOptions:
        lifted = {flag: conf[setting] for setting, flag in _FLAGS_OF_SETTINGS.items() if setting in conf}
        rest = {key: value for key, value in conf.items() if key not in _FLAGS_OF_SETTINGS}
        return cls(lifted | {flag: value for flag, value in flags.items() if value or flag in _SWITCHES}, rest)

    @classmethod
    def parse(cls, text: str) -> SparkOptions:
        """Split as a shell would, with nothing expanded. Raises ValueError, which repeats no value."""
        words, options = iter(shlex.split(text.replace("\\\r\n", " ").replace("\\\n", " "))), cls()
        for word in words:
            name, has_value, value = {"-c": "--conf", "-v": "--verbose"}.get(word, word).partition("=")
            if not name.startswith("--"):
                raise ValueError("has a word that belongs to no option, which spark-submit would run as the program")
            known = ("conf", "class", *_LISTS, *_SINGLE_VALUES, *_SWITCHES)
            if (flag := name[2:]) not in known:
                raise ValueError(f"{name} is not an option of spark-submit.{nearest(flag, known)}")
            if flag not in _SWITCHES and not has_value and not (value := next(words, "")):
                raise ValueError(f"{name} needs a value")
            if flag == "conf":
                key, equals, setting = value.partition("=")
                if not equals:
                    raise ValueError("--conf needs NAME=VALUE")
                options |= cls.of({}, {key: setting})
            elif flag != "class":  # it names DolphinScheduler's own application
                options |= cls.of({flag: value}, {})
        return options

    def __or__(self, other: SparkOptions) -> SparkOptions:
        """`other` wins, except that lists are joined."""
        joined = {
            flag: f"{self.flags[flag]},{other.flags[flag]}"
            for flag in _LISTS
            if flag in self.flags and flag in other.flags
        }
        return SparkOptions(self.flags | other.flags | joined, self.conf | other.conf)

    def without(self, *flags: str) -> SparkOptions:
        return SparkOptions({flag: value for flag, value in self.flags.items() if flag not in flags}, self.conf)

    def arguments(self) -> list[str]:
        pairs = [*self.flags.items(), *(("conf", f"{key}={value}") for key, value in self.conf.items())]
        return [word for flag, value in pairs for word in (f"--{flag}", value) if word]
