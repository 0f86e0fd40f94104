import re
import subprocess
import time
from datetime import date

from dq_task.cli.process import invoke
from dq_task.demo import shop
from tests.support.dq_server import PATIENCE_SECONDS, Client
from tests.support.page_visitor import Visitor
from tests.support.project import DQ
from tests.support.servers import HOST, free_port


def test_the_served_demo_has_history_saved_checks_and_a_schedule(tmp_path):
    port = free_port()
    command = [DQ, "demo", "--serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, name, password = re.match(r"Open (\S+) .* as (\w+), .* (\S+)", process.stdout.readline()).groups()
            assert url == f"http://{HOST}:{port}"
            visitor = Visitor(Client(url))
            assert visitor.submit("/login", name=name, password=password).ok
            deadline = time.monotonic() + PATIENCE_SECONDS
            while "Not run yet" in (checks := visitor.read("/checks")) and time.monotonic() < deadline:
                time.sleep(0.2)
            assert re.findall(r"(\w+) (Passed|Alert|Blocked) ", checks) == [
                ("customers", "Passed"),
                ("volume", "Alert"),
                ("orders", "Blocked"),
                ("payments", "Passed"),
                ("shipments", "Alert"),
                ("visits", "Alert"),
            ]
            assert "the usual band is" in visitor.read("/")
            assert "nightly" in visitor.read("/schedules")
        finally:
            process.terminate()


def test_no_admin_is_added_to_a_real_store(tmp_path, capsys):
    shop.write_orders(tmp_path / "shop.db", date(2024, 3, 14))
    (tmp_path / "dq.yaml").write_text("store: sqlite:///real.db")
    assert invoke(["demo", str(tmp_path), "--serve", "--port", str(free_port())]) == 2
    assert "names a store" in capsys.readouterr().err
    assert not (tmp_path / "real.db").exists()
