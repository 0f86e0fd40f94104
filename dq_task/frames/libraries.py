"""Tells whose a value is. A library that the caller has not imported cannot have made it."""

import sys

_FRAMES = {
    "pandas": ("pandas", ("DataFrame",)),
    "polars": ("polars", ("DataFrame", "LazyFrame")),
    "pyarrow": ("arrow", ("Table", "RecordBatch", "RecordBatchReader")),
    "pyspark.sql.connect.dataframe": ("spark", ("DataFrame",)),
    "pyspark.sql": ("spark", ("DataFrame",)),
}


def library_of(value: object) -> str | None:
    """`pandas`, `polars`, `arrow` or `spark`, if it is a frame."""
    for module, (library, classes) in _FRAMES.items():
        if isinstance(value, tuple(getattr(sys.modules.get(module), name, ()) for name in classes)):
            return library
    return None
