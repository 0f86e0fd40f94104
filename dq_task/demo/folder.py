"""Fills the demo's folder. Only what is missing is written, so a user's edits stay."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from dq_task.config import FILE_NAME
from dq_task.demo import shop
from dq_task.errors import InputError
from dq_task.results import RunResult
from dq_task.runner.execution import run
from dq_task.runner.preparation import Progress

CUSTOMERS_SUITE, VOLUME_FORM, ORDERS_SUITE = "customers.yaml", "order-volume.json", "orders.yaml"

_ORIGINALS = Path(__file__).with_name("files")
_NIGHTLY_RUN = time(2)


@dataclass(frozen=True)
class Demo:
    folder: Path
    time: datetime
    """The night after the shop's last day."""

    def run(self, file: str, days_ago: int = 0) -> RunResult:
        return run(self.folder / file, config=self.folder / FILE_NAME, time=self.time - timedelta(days=days_ago))

    def is_edited(self, file: str) -> bool:
        return (self.folder / file).read_bytes() != (_ORIGINALS / file).read_bytes()


def set_up(folder: Path, today: date, progress: Progress | None = None) -> Demo:
    orders, customers = folder / "shop.db", folder / "files" / "customers.csv"
    day = shop.day_made(orders)
    if day is None and (orders.exists() or (folder / FILE_NAME).exists()):
        # That configuration may name a real store and real alert channels.
        raise InputError(f"{folder} has a {FILE_NAME} or a {orders.name} that is not the demo's: name another folder")
    try:
        customers.parent.mkdir(parents=True, exist_ok=True)
        if day is None:
            shop.write_orders(orders, today)
        if not customers.exists():
            shop.write_customers(customers)
        for name in (FILE_NAME, CUSTOMERS_SUITE, VOLUME_FORM, ORDERS_SUITE):
            if not (folder / name).exists():
                (folder / name).write_bytes((_ORIGINALS / name).read_bytes())
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}") from None

    demo = Demo(folder, datetime.combine(day or today, _NIGHTLY_RUN))
    if not (demo.is_edited(FILE_NAME) or demo.is_edited(VOLUME_FORM)):
        _backfill(demo, progress)
    return demo


def _backfill(demo: Demo, progress: Progress | None) -> None:
    finished = demo.folder / ".dq" / "backfilled"
    if finished.exists():
        return
    for days_ago in range(shop.DAYS - 1, 0, -1):
        if progress:
            progress(f"building history: {days_ago} days to go")
        if demo.run(VOLUME_FORM, days_ago).exit_status:
            return
    finished.touch()
