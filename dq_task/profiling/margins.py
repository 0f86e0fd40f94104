"""How far beyond today's numbers an ordinary day may go. Limits are round, so that nobody takes them for facts."""

import math
from decimal import Decimal

_DEVIATIONS = 4


def tolerated_percent(found: int, rows: int) -> int:
    """For something that `found` of today's rows have. That none has it does not prove that none may."""
    share = found / rows
    unseen = min(3 / rows, 0.1)
    usual = share + min(share, 1 - share) / 2 + _DEVIATIONS * math.sqrt(share * (1 - share) / rows)
    return math.ceil(round(100 * max(usual, unseen), 6))


def rounded_up(number: Decimal | int) -> Decimal:
    """The next of 1, 2, 5, 10, 20 and so on, for a positive number."""
    unit = Decimal(1).scaleb(Decimal(number).adjusted())
    return next(step * unit for step in (1, 2, 5, 10) if step * unit >= number)


def rounded_down(number: int) -> int:
    """To its first digit."""
    return int(str(number)[0].ljust(len(str(number)), "0"))
