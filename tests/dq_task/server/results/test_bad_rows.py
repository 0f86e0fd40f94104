import shutil
from pathlib import Path

import pytest
import requests

from dq_application.job.model import MASK
from dq_task.server.results.spreadsheet import safe_csv
from tests.support.project import parts

on_one_store = pytest.mark.parametrize("dq", ["sqlite"], indirect=True)


def run_on(lake, text, **check):
    (lake.folder / f"data/{lake.table}.csv").write_text(text, encoding="utf-8")
    run = lake.run_suite({"datasource": "shop", "checks": [{"rule": "not_null", "column": "v"} | check]})
    return f"/api/results/{run.id}/1/rows", run.checks[0].error_rows


@pytest.mark.parametrize(
    "value, cell",
    [
        *(
            (text, f'"\'{text}"')
            for text in ("=1+1", "+1", "-1+1", "-", "@A1", "\tx", "\rx", "  =1", "\uff1d1", "-1\n")
        ),
        *((number, number) for number in ("-12", "-0.50", "-1.5e-7", "007")),
        (None, ""),
        ("", '""'),
        ('a",=1', '"a"",=1"'),
        ("a;=1;b\t@c\r+d\r\n -e", "\"a;'=1;b\t'@c\r'+d\r\n' -e\""),
        ('a;"=1', '"a;\'""=1"'),
        ("a; b=1\nc-d", '"a; b=1\nc-d"'),
    ],
)
def test_no_cell_is_a_formula(value, cell):
    assert b"".join(safe_csv([[value]])).decode() == f"\ufeff{cell}\r\n"


def test_rows_are_paged_downloaded_and_audited(lake):
    path, _ = run_on(lake, 'v,=h\n,-1.5\n,"=a\nb"\n,中文\n1,x\n', name='../空 "v"')
    user = lake.dq.user("shop")
    first, second = (user.ask("GET", path, size=2, page=page) for page in (1, 2))
    download = user.get(f"{path}.csv")

    assert (first["columns"], first["rows"]) == (["v", "=h"], [[None, "-1.5"], [None, "=a\nb"]])
    assert (first["has_more"], first["total"], second["rows"], second["has_more"]) == (True, 3, [[None, "中文"]], False)
    assert download.content.decode() == '\ufeff"v","\'=h"\r\n,-1.5\r\n,"\'=a\nb"\r\n,"中文"\r\n'
    assert download.headers["content-disposition"] == (
        "attachment; filename=\"__v-20240301.csv\"; filename*=UTF-8''%E7%A9%BA_v-20240301.csv"
    )
    actions = ["error_rows.download", "error_rows.view", "error_rows.view"]
    assert [entry[:2] for entry in lake.dq.audited()[:3]] == [(user.name, action) for action in actions]


@on_one_store
def test_columns_that_are_sensitive_now_are_masked(lake):
    path, _ = run_on(lake, "v,Phone,mail,city\n,555,a@b,Oslo\n")
    run_on(lake, "v,Phone,mail,city\n1,555,a@b,Oslo\n", sensitive="mail")
    lake.configure(datasources={"shop": {"path": "data", "sensitive": ["phone", "v"]}})

    assert lake.dq.admin.ask("GET", path)["rows"] == [[None, MASK, MASK, "Oslo"]]
    assert "555" not in lake.dq.admin.get(f"{path}.csv").text


@on_one_store
def test_both_sides_of_a_diff_are_masked(lake):
    (lake.folder / "data/copy.csv").write_text("id,phone\n1,secret-2\n")
    (lake.folder / f"data/{lake.table}.csv").write_text("id,phone\n1,secret-1\n")
    diff = {"rule": "diff", "key": "id", "target": {"datasource": "finance", "table": "copy.csv"}}
    path = f"/api/results/{lake.run_suite({'datasource': 'shop', 'checks': [diff]}).id}/1/rows.csv"

    assert lake.dq.admin.get(path).text.count("secret") == 2
    lake.configure(datasources={"shop": {"path": "data"}, "finance": {"path": "data", "sensitive": ["phone"]}})
    assert lake.dq.admin.get(path).text.count(MASK) == 2


@on_one_store
def test_missing_rows_are_never_an_empty_or_short_table(lake):
    path, folder = run_on(lake, "id,v\n" + "1,\n" * 3000)
    (part,) = map(Path, parts(folder))

    part.write_text("id,v\n" + "1,\n" * 2000)
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        lake.dq.admin.get(f"{path}.csv")
    part.write_text("id,v\n1,\n")
    assert "only 1 of the 3,000 error rows" in lake.dq.admin.get(path).json()["error"]
    shutil.rmtree(folder)
    for answer in map(lake.dq.admin.get, (path, f"{path}.csv")):
        assert (answer.status_code, "deleted, or are on the machine of" in answer.text) == (424, True)
    assert lake.dq.admin.get(run_on(lake, "id,v\n1,1\n")[0]).status_code == 404


@on_one_store
@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_rows_on_remote_storage(lake, kind, request):
    storage = request.getfixturevalue(kind)
    lake.configure(error_rows=storage.new_url(), spark={"hadoop_conf_dir": str(storage.conf_dir)})
    path, folder = run_on(lake, "id,v\n7,\n")

    assert lake.dq.admin.get(f"{path}.csv").content.decode() == '\ufeff"id","v"\r\n7,\r\n'
    storage.fs.rm(storage.path(folder), recursive=True)
    assert lake.dq.admin.get(path).status_code == 424
