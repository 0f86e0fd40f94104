"""The wrapper's spelling of gen-task-codes."""

from dq_task.server.dolphinscheduler.calls import Calls
from dq_task.server.dolphinscheduler.task_definitions import generate_task_codes
from dq_task.server.workflows.codes import Status

router = Calls()
router.call("GET", "/project/process-definition/gen-task-code/{projectCode}", Status.BAD_DATA)(generate_task_codes)
