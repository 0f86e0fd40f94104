"""Apache Doris, from which StarRocks descends."""

from __future__ import annotations

import re
from typing import ClassVar

from dq_application.algebra.expressions import Call
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope
from dq_application.dialects.database import Ask
from dq_application.dialects.starrocks import StarRocksDialect
from dq_application.errors import UnsupportedError


class DorisDialect(StarRocksDialect):
    name = "Doris"
    type_names: ClassVar[dict[Kind, str]] = {**StarRocksDialect.type_names, Kind.TIMESTAMP: "DATETIME(6)"}
    exact_answers: ClassVar[dict[str, str]] = {
        "enable_materialized_view_rewrite": "false",
        "enable_sql_cache": "false",  # it may not notice a change in an external table
        "skip_bad_tablet": "false",
        "skip_missing_version": "false",
        "default_order_by_limit": "-1",
        "sql_dialect": "'doris'",
    }

    def identify(self, ask: Ask) -> None:
        super().identify(ask)
        ((comment,),) = ask("SELECT @@version_comment")
        release = re.search(r"([0-9]+)\.([0-9]+)\.[0-9]", comment)
        self.release = tuple(map(int, release.groups())) if release else (0, 0)

    def type_name(self, type_: Type) -> str:
        # Before 2.0 a DECIMAL has at most 9 places, and times have no fractions.
        if type_.kind in (Kind.DECIMAL, Kind.TIMESTAMP) and self.release < (2, 0):
            raise UnsupportedError(f"the type {type_} before Doris 2.0")
        return super().type_name(type_)

    def _write_rlike(self, node: Call, scope: Scope) -> str:
        if self.release < (2, 1):
            raise UnsupportedError("a regular expression, which this release may match byte by byte")
        return super()._write_rlike(node, scope)
