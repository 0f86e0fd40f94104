from typing import Annotated

from dq_task.plugins import Column, Predicate, row_rule, sql


@row_rule(title="Resident ID number", title_zh="身份证号检查", suits="text")
def resident_id(column: Annotated[Column, "The column of 18-character numbers"]) -> Predicate:
    """Flags Chinese resident ID numbers that have the wrong shape or check digit. NULL is not flagged."""
    total = sum(sql("int(substr(${id}, ${at}, 1))", id=column, at=at) * (2 ** (18 - at) % 11) for at in range(1, 18))
    check_digit = sql("substr('10X98765432', int(${total} % 11) + 1, 1)", total=total)
    return ~column.matches(r"^[0-9]{17}[0-9X]\z") | (sql("right(${id}, 1)", id=column) != check_digit)
