"""What the embedded engine takes from a call's options."""

from dq_application.job.database import Database
from dq_application.job.limits import Limits
from dq_application.job.model import Job
from dq_task.shim.submission import Submission


def test_limits_come_from_the_options():
    options = ["--conf", "spark.dq.memory=1GB", "--conf", "spark.dq.statementTimeout.mysql://db:3306/shop=5m"]

    settings = Submission.of(options, None).settings_for(Job("test", (), (), ()))

    assert Limits.of(settings, Database.from_url("mysql://db/shop")) == Limits(memory=10**9, statement_timeout=300)
    assert Limits.of(settings, Database.from_url("mysql://db/other")) == Limits(memory=10**9)
