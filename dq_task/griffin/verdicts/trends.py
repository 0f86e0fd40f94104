"""A measure's numbers over time, in the shape that `dq history` and the charts take."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from dq_task.griffin.documents import Document
from dq_task.griffin.verdicts.values import numbers_of
from dq_task.results import Outcome
from dq_task.store.trends import Point, Trend


def metric_trends(name: str, newest_first: Sequence[Document], zone: tzinfo) -> list[Trend]:
    """One for each number. A point has no verdict, and is drawn as plainly as a pass."""
    points: dict[str, list[Point]] = {}
    for document in sorted(newest_first, key=lambda each: (-each["tmst"], each.get("measure_name", ""))):
        time = datetime.fromtimestamp(document["tmst"] // 1000, zone).replace(tzinfo=None)
        run_id, measure = str(document.get("applicationId", "")), document.get("measure_name")
        for path, number in numbers_of(document).items():
            point = Point(run_id, time, Outcome.PASSED, "PASS", "", number, None, (None, None), None, None, 0)
            points.setdefault(f"{measure}.{path}" if measure else path, []).append(point)
    return [Trend(name, metric, "", "", (), tuple(reversed(found))) for metric, found in points.items()]
