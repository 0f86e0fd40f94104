from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tests.support.dq_server import start_server
from tests.support.dq_workflows import Script, check
from tests.support.schedules import eventually

NAMES = "abcdef"


def test_two_servers_start_each_node_once_and_one_carries_on_alone(tmp_path, lake, server):
    config = {"store": server.datasource, "datasources": lake}
    with start_server(tmp_path, config, workers=1) as first, start_server(tmp_path, workers=1) as second:
        one = Script(first.admin)
        other = Script(second.admin, one.project)
        code = one.online(*map(check, NAMES), edges=["ab", "ac", "bd", "cd", "de", "df"])
        with ThreadPoolExecutor(2) as pool:
            ids = [id for (id,) in pool.map(lambda script: script.start(code), [one, other])]

        assert [other.ending(id) for id in ids] == [("SUCCESS", [(name, "SUCCESS") for name in NAMES])] * 2
        assert one.ask("GET", "/data-quality/result/page")["total"] == 2 * len(NAMES)
        assert one.refusal("GET", f"~/process-definition/{10**17}")[0] == 50003

        code = one.online(*(check(name, failRetryTimes=1) for name in NAMES), edges=pairwise(NAMES))
        (id,) = one.start(code)
        eventually(lambda: one.tasks(id))
        first.process.kill()

        state, tasks = other.ending(id)
        assert (state, [name for name, each in tasks if each == "SUCCESS"]) == ("SUCCESS", list(NAMES))
        other.release(code, "OFFLINE")
        other.ask("DELETE", f"~/process-definition/{code}")
