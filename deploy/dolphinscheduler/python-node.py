# The script of a PYTHON node. Its interpreter must be the one into which dq was installed.
import logging

import dq_task
from dq_task.printing.scheduler_log import without_orders

logging.basicConfig()
result = dq_task.run("/etc/dq/orders.yaml", config="/etc/dq/dq.yaml", time="$[yyyy-MM-dd HH:mm:ss]")
for check in result.checks:
    # A message may quote a group's value, and the scheduler obeys certain text in its log.
    print(without_orders(f"{check.label}: {check.name}: {check.scope}: {check.message}"))
raise SystemExit(result.exit_status)
