"""The settings of a `file` connector, with the options of Spark's readers that dq follows."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from dq_task.griffin.parts import Part, Word
from dq_task.griffin.urls import Url

_OTHER_NAMES = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint", "real": "float"}
_TYPES = ("string", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "date", "timestamp", "binary")
_OTHER_KEYS = {"delimiter": "sep", "charset": "encoding"}
# Each would change which rows there are, or what they hold.
_REFUSED = (
    *("pathglobfilter", "modifiedbefore", "modifiedafter", "basepath", "avroschema", "timezone", "locale", "linesep"),
    *("emptyvalue", "nanvalue", "positiveinf", "negativeinf", "unescapedquotehandling", "chartoescapequoteescaping"),
    "columnnameofcorruptrecord",
)
_WITHOUT_EFFECT = ("mergeschema", "recursivefilelookup", "maxcolumns", "maxcharspercolumn", "samplingratio")
_Lower = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Column(Part):
    name: Word = Field(min_length=1)
    type: Word

    @field_validator("type")
    @classmethod
    def _be_known(cls, written: str) -> str:
        name = "string" if re.fullmatch(r"(var)?char\(\d+\)", written) else _OTHER_NAMES.get(written, written)
        if name not in _TYPES and not re.fullmatch(r"decimal(\(\d\d?(, ?\d\d?)?\))?|(array|map|struct)<.*>", name):
            raise ValueError(f"should be one of {', '.join(_TYPES)}, decimal(p,s), or an array, map or struct")
        return name

    @property
    def is_nested(self) -> bool:
        return self.type.endswith(">")


class Options(Part):
    """Their names ignore letter case."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", ""), extra="allow")

    header: bool | None = None
    sep: str = ""
    quote: str = Field(default='"', max_length=1)
    escape: str = Field(default="\\", max_length=1)
    comment: str = Field(default="", max_length=1)
    encoding: str = "utf-8"
    null_value: str = ""
    multi_line: bool = False
    infer_schema: bool = False
    ignore_leading_white_space: bool = False
    ignore_trailing_white_space: bool = False
    date_format: str = ""
    timestamp_format: str = ""
    mode: Annotated[Literal["permissive", "dropmalformed", "failfast"], _Lower] = "permissive"
    whole_text: bool = False

    @model_validator(mode="before")
    @classmethod
    def _in_one_spelling(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key.lower() in _REFUSED:
                raise ValueError(f"dq cannot follow the option {key}")
        return {_OTHER_KEYS.get(key.lower(), key.lower()): value for key, value in values.items()}

    @field_validator("sep")
    @classmethod
    def _unescaped(cls, written: str) -> str:
        """Spark takes these two as they are written in Scala, too."""
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), written)
        return text.replace("\\t", "\t").replace("\\\\", "\\")

    @field_validator("encoding")
    @classmethod
    def _be_known(cls, written: str) -> str:
        try:
            "".encode(written)
        except LookupError:
            raise ValueError("is not a known encoding") from None
        return codecs.lookup(written).name

    @property
    def unknown(self) -> list[str]:
        return [key for key in self.model_extra or () if key not in _WITHOUT_EFFECT]


class Settings(Part):
    format: Annotated[
        Literal["parquet", "orc", "avro", "com.databricks.spark.avro", "json", "text", "csv", "tsv"], _Lower
    ] = "parquet"
    paths: list[Url] = Field(min_length=1)
    options: Options = Options.model_construct()
    columns: list[Column] = Field(default=[], alias="schema")
    skips_error_paths: bool = Field(default=False, alias="skipErrorPaths")

    @model_validator(mode="after")
    def _suit_the_format(self) -> Settings:
        if self.format == "csv" and self.options.header is None and not self.columns:
            raise ValueError("a csv file needs `options.header` or a `schema`")
        if self.format in ("csv", "tsv") and any(column.is_nested for column in self.columns):
            raise ValueError(f"a {self.format} file cannot hold an array, a map or a struct")
        if self.format == "text" and [column.type for column in self.columns] not in ([], ["string"]):
            raise ValueError("the `schema` of a text file is one column of the type string")
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("two columns of the `schema` have one name")
        return self
