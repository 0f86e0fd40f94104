"""Fills the demo's folder. Only what is missing is written, so a user's edits stay."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from dq_task.configuration.config import FILE_NAME
from dq_task.demo import back_office, shop
from dq_task.errors import InputError
from dq_task.results import ExitStatus, RunResult
from dq_task.runner.execution import run
from dq_task.runner.preparation import Progress

CUSTOMERS_SUITE, VOLUME_FORM, ORDERS_SUITE = "customers.yaml", "order-volume.json", "orders.yaml"
BACK_OFFICE_SUITES = ("payments.yaml", "shipments.yaml", "visits.yaml")
"""Only the server's demo has these."""

_ORIGINALS = Path(__file__).with_name("files")
_DATABASE = "shop.db"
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
    orders, customers = folder / _DATABASE, folder / "files" / "customers.csv"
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
        _copy_missing(folder, FILE_NAME, CUSTOMERS_SUITE, VOLUME_FORM, ORDERS_SUITE)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}") from None

    demo = Demo(folder, datetime.combine(day or today, _NIGHTLY_RUN))
    _backfill(demo, {VOLUME_FORM: shop.DAYS}, "backfilled", progress)
    return demo


def enlarge(demo: Demo, progress: Progress | None = None) -> None:
    """With more tables, and a history of every suite up to the day before the last."""
    back_office.add_tables(demo.folder / _DATABASE, demo.time.date())
    _copy_missing(demo.folder, *BACK_OFFICE_SUITES)
    days = dict.fromkeys(BACK_OFFICE_SUITES, back_office.DAYS - 1)
    _backfill(demo, days | dict.fromkeys((ORDERS_SUITE, CUSTOMERS_SUITE), shop.DAYS), "enlarged", progress)


def _copy_missing(folder: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).exists():
            (folder / name).write_bytes((_ORIGINALS / name).read_bytes())


def _backfill(demo: Demo, days: dict[str, int], mark: str, progress: Progress | None) -> None:
    """An edited dq.yaml may have real alert channels."""
    finished = demo.folder / ".dq" / mark
    if finished.exists() or demo.is_edited(FILE_NAME):
        return
    for days_ago in range(max(days.values()) - 1, 0, -1):
        if progress:
            progress(f"building history: {days_ago} days to go")
        for file in (file for file in days if days_ago < days[file] and not demo.is_edited(file)):
            if demo.run(file, days_ago).exit_status == ExitStatus.COULD_NOT_RUN:
                return
    if not any(map(demo.is_edited, days)):
        finished.touch()
