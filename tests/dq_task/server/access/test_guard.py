"""The guard by itself. It connects to no datasource, so these need not exist."""

import json

import pytest

from dq_task.areas import Area
from dq_task.check import Table
from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.inputs.documents import load_document
from dq_task.reach.checks import area_of, reach_of
from dq_task.reference.entries import entry_of
from dq_task.rules.registry import all_rules
from dq_task.runner.preparation import prepare
from dq_task.server.access.guard import admit, vet
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ForbiddenError
from tests.support import forms

URLS = {
    "my": "mysql://unused.invalid/shop",
    "pg": "postgresql://unused.invalid/shop",
    "lite": "sqlite:///shop.db",
    "hive": "hive://unused.invalid",
    "ch": "clickhouse://unused.invalid/shop",
    "ms": "sqlserver://unused.invalid/shop",
    "trino": "trino://unused.invalid/lake/shop",
    "rocks": "starrocks://unused.invalid/shop",
    "ora": "oracle://unused.invalid/shop",
    "duck": "duckdb:///shop.duckdb",
}
EVERYTHING = [Area(name) for name in (*URLS, "lake")]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    datasources = {name: {"id": id, "url": url} for id, (name, url) in enumerate(URLS.items(), start=1)}
    entries = {"timezone": "UTC", "error_rows": "bad", "datasources": datasources | {"lake": {"path": "."}}}
    (folder / "dq.yaml").write_text(json.dumps(entries))
    for name in ("data/t.csv", "bad/1/part-0.csv", ".dq/errors/part-0.csv"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("id\n1\n")
    (folder / "data/link.csv").symlink_to(folder / "bad/1/part-0.csv")
    return load_config(folder / "dq.yaml")


def let_in(config, task, *grants, **parameters):
    who, document = Principal(2, "ann", False, frozenset(grants)), load_document(task)
    admit(who, [prepare(document, config=vet(who, document, config), parameters=parameters)])


def form(*arguments, **inputs):
    return forms.form(*arguments, **inputs) | {"sparkParameters": {}}


def custom_sql(sql, **inputs):
    return forms.custom_sql(sql, **inputs) | {"sparkParameters": {}}


def suite(datasource, table="t", **check):
    return {"datasource": datasource, "table": table, "checks": [check or {"rule": "not_null", "column": "id"}]}


def query(datasource, sql, table="t"):
    return suite(datasource, table, rule="sql", query=sql, fail_when="actual > 0")


def databases(config, task, **parameters):
    attempt = prepare(task, config=config, parameters=parameters)
    return " ".join(sorted(area.database for area in reach_of(attempt.file, attempt.config)))


@pytest.mark.parametrize(
    ("datasource", "database", "table", "expected"),
    [
        ("my", "", "t", "shop"),
        ("my", "sales", "t", "sales"),
        ("my", "sales", "", "sales"),
        ("my", "sales", "`finance`.`t`", "finance"),
        ("my", "", "`finance.t`", "shop"),
        ("my", "", "Shop.t", "Shop"),
        ("my", "", "shop .t", "*"),
        ("my", "", "other.shop.t", "*"),
        ("my", "iceberg.x", "shop.t", "iceberg.shop"),
        ("my", "", "INFORMATION_SCHEMA.tables", "*"),
        ("my", "mysql", "user", "*"),
        ("pg", "", "finance.t", "shop"),
        ("pg", "sales", "sales.public.t", "sales"),
        ("pg", "", "finance.public.t", "*"),
        ("pg", "", "pg_shadow", "*"),
        ("pg", "", "pg_catalog.pg_class", "*"),
        ("lite", "any", "t", "main"),
        ("lite", "", "sqlite_master", "*"),
        ("hive", "", "t", "default"),
        ("hive", "", "Sales.t", "sales"),
        ("hive", "", "catalog.sales.t", "*"),
        ("ch", "", "system.query_log", "*"),
        ("ms", "", "dbo.t", "shop"),
        ("ms", "", "finance.dbo.t", "finance"),
        ("ms", "", "linked.shop.dbo.t", "*"),
        ("ms", "", "sysdatabases", "*"),
        ("ms", "", "system_events", "shop"),
        ("trino", "", "t", "lake/shop"),
        ("trino", "", "Sales.t", "lake/sales"),
        ("trino", "pg/sales", "", "pg/sales"),
        ("trino", "", "system.runtime.queries", "*"),
        ("rocks", "", "iceberg.sales.t", "iceberg.sales"),
        ("ora", "", "sales.t", "*"),
        ("lake", "sales", "sales/t", "*"),
    ],
)
def test_the_area_of_a_table(config, datasource, database, table, expected):
    assert area_of(Table(datasource, table, database), config) == Area(datasource, expected)


@pytest.mark.parametrize(
    ("datasource", "sql", "expected"),
    [
        ("my", "SELECT count(*) FROM ${src_table}", "sales"),
        ("my", "SELECT count(*) FROM t", "sales shop"),
        ("my", "SELECT 1 FROM dual", "sales"),
        ("my", "SELECT (SELECT max(x) FROM `finance`.l)", "finance sales"),
        ("my", 'SELECT max(x) FROM "finance"."l"', "finance sales"),
        ("my", "SELECT 1 FROM sales.t, (finance.l)", "finance sales"),
        ("my", "SELECT 1 FROM sales.t STRAIGHT_JOIN finance.l", "finance sales"),
        ("my", "SELECT 1 FROM sales.t ORDER BY (SELECT 1 FROM finance.l)", "finance sales"),
        ("my", "WITH c AS (SELECT 1 a) SELECT a FROM c", "sales"),
        ("my", "WITH c AS (SELECT * FROM c) SELECT a FROM c", "sales shop"),
        ("my", "WITH C AS (SELECT 1 a) SELECT a FROM c", "sales shop"),
        ("my", "WITH l AS (SELECT 1 a) SELECT a FROM finance.l", "finance sales"),
        ("my", "SELECT 1 FROM (WITH c AS (SELECT 1) SELECT * FROM c) x, c", "sales shop"),
        ("my", "WITH RECURSIVE c AS (SELECT 1 a UNION SELECT a FROM c) SELECT a FROM c", "sales"),
        ("my", "WITH RECURSIVE c AS (SELECT a FROM d), d AS (SELECT 1 a) SELECT a FROM c", "sales shop"),
        ("my", "SELECT str_to_date(1, 1, (SELECT x FROM finance.l))", "finance sales"),
        ("my", "SELECT date_format(1, 1, (SELECT x FROM finance.l))", "finance sales"),
        ("pg", "SELECT date_trunc((SELECT usename FROM pg_user), now())", "* shop"),
        ("my", "SELECT floor(1, 1, (SELECT x FROM finance.l))", "* sales"),
        ("my", "SELECT count(*) FROM sys.session", "* sales"),
        ("my", "SELECT salary_of(1)", "* sales"),
        ("pg", "SELECT count(*) FROM finance.l", "shop"),
        ("pg", "SELECT count(*) FROM pg_stat_activity", "* shop"),
        ("lite", "SELECT 1 FROM pragma_table_info('t')", "* main"),
        ("lite", "SELECT 1 WHERE 1 IN sqlite_master", "* main"),
        ("hive", "SELECT 1 FROM Finance.l LATERAL VIEW explode(a) x AS y", "finance sales"),
        ("ch", "SELECT 1 IN finance.l", "finance sales"),
        ("ch", "SELECT 1 GLOBAL NOT IN (finance.l)", "finance sales"),
        ("ch", "WITH 1 AS l SELECT a FROM l", "sales shop"),
        ("ms", "SELECT max(x) AS x FROM finance..l", "finance shop"),
        ("trino", "SELECT 1 FROM pg.finance.l", "lake/sales pg/finance"),
    ],
)
def test_what_a_query_in_the_databases_own_sql_reads(config, datasource, sql, expected):
    assert databases(config, query(datasource, sql, "sales.t")) == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (form(forms.ROW_COUNT, src_database="${db}"), "finance"),
        (form(forms.ROW_COUNT, "sales.t", src_database="finance"), "finance sales"),
        (form(forms.ROW_COUNT, src_filter="id IN (SELECT id FROM ${db}.l)"), "finance shop"),
        (custom_sql("SELECT count(*) m FROM SHOP.l JOIN u"), "shop"),
        (custom_sql("SELECT count(*) m FROM shop.finance.l"), "finance shop"),
        (custom_sql("WITH l AS (SELECT * FROM finance.l) SELECT 1 m FROM l", src_database="sales"), "finance sales"),
        (suite("my", rule="condition", sql="id IN (SELECT id FROM ${db}.l)"), "finance shop"),
        (suite("my", rule="exists_in", columns=["id"], target={"table": "finance.l"}), "finance shop"),
        (
            suite("my", rule="compare", of="row_count", target={"table": "u", "filter": "EXISTS (SELECT 1 FROM f.l)"}),
            "f shop",
        ),
        (
            form(
                forms.VALUE_COMPARISON,
                expected=None,
                statistics_name="a",
                statistics_execute_sql="SELECT 1 a FROM ${src_table}",
                target_datasource_id=1,
                target_database="sales",
                target_table="u",
                comparison_name="b",
                comparison_execute_sql="SELECT 1 b FROM finance.l",
            ),
            "finance sales shop",
        ),
    ],
)
def test_every_part_of_a_check_counts(config, task, expected):
    assert databases(config, task, db="finance") == expected
    let_in(config, task, *(Area("my", name) for name in expected.split()), db="finance")
    for lacking in expected.split():
        with pytest.raises(ForbiddenError, match=f"no grant for {lacking} in my"):
            let_in(
                config, task, Area("my", "x"), *(Area("my", n) for n in expected.split() if n != lacking), db="finance"
            )


@pytest.mark.parametrize(
    ("datasource", "sql", "words"),
    [
        ("my", "SELECT salary_of(1)", "function salary_of"),
        ("my", "SELECT finance.abs(1)", "function finance.abs"),
        ("my", "SELECT `abs`(1)", "function abs"),
        ("my", "SELECT date_format(1, 1, salary_of(1))", "function salary_of"),
        ("my", "SELECT sleep(1)", "function sleep"),
        ("my", "SELECT @@datadir", "a variable"),
        ("my", "SELECT /*+ SET_VAR(max_execution_time = 0) */ 1", "a hint"),
        ("my", r'SELECT 1 AS "a\"b"', "a backslash"),
        ("my", "SELECT (SELECT 1e1from l)", "no space"),
        ("my", "SELECT load_file('x')", "calls load_file"),
        ("my", "SELECT 1 INTO @x", "must only read"),
        ("my", "SELECT 1; SELECT 2", "one statement"),
        ("pg", "SELECT query_to_xml('SELECT 1', true, true, '')", "calls query_to_xml"),
        ("pg", "SELECT current_setting('data_directory')", "function current_setting"),
        ("pg", "SELECT 1 FROM crosstab('SELECT 1') AS c(a int)", "function crosstab"),
        ("pg", "SELECT 1 FROM ROWS FROM (crosstab('SELECT 1'))", "only an admin"),
        ("pg", "SELECT ('x'::text).pg_read_file", "calls pg_read_file"),
        ("pg", "SELECT ('x'::text).salary_of", "field salary_of"),
        ("pg", "SELECT u.salary_of FROM unnest(ARRAY['x']) u", "field salary_of"),
        ("pg", "SELECT lower.salary_of FROM lower('x')", "field salary_of"),
        ("pg", "SELECT lower.salary_of FROM lower('x'), (SELECT 1 FROM t lower) x", "field salary_of"),
        ("pg", "SELECT 1 FROM (TABLE pg_shadow) x", "TABLE pg_shadow|cannot be read"),
        ("pg", "SELECT E'a'\n'b'", "continues|cannot be read"),
        ("pg", "SELECT 1 OPERATOR(finance.+) 1", "OPERATOR"),
        ("pg", "SELECT date_part(salary_of(1), now())", "function salary_of"),
        ("lite", "SELECT readfile('x')", "function readfile"),
        ("hive", "SELECT 1 FROM parquet.`/data`", "the table parquet./data"),
        ("hive", "SELECT 1 FROM text.notes", "the table text.notes"),
        ("hive", "SELECT TRANSFORM(a) USING 'cat' AS b FROM t", "must only read"),
        ("ch", "SELECT dictGet('finance.d', 'a', 1)", "function dictGet"),
        ("ch", "SELECT 1 IN merge('finance', '.*')", "function merge"),
        ("ms", "SELECT 1 AS a FROM t CROSS APPLY finance.dbo.f(1)", "finance"),
        ("ora", "SELECT 1 FROM t@elsewhere", "elsewhere"),
        ("lite", "SELECT r'a'", "prefix r"),
        ("duck", "SELECT 1 FROM '/data/x.csv'", "the table /data/x.csv"),
        ("duck", "SELECT 1 FROM x.parquet", "the table x.parquet"),
        ("lake", "SELECT my_udf(1)", "function my_udf"),
        ("lake", "SELECT secret('a', 'b')", "function secret"),
        ("lake", "SELECT reflect('a', 'b')", "calls reflect"),
        ("lake", "SELECT 1 FROM IDENTIFIER('finance.l')", "(?i)identifier"),
        ("lake", "SELECT 1 FROM read_files('/data')", "function read_files"),
        ("lake", "WITH RECURSIVE c AS (SELECT a FROM d), d AS (SELECT 1 a) SELECT a FROM c", "the table d"),
        ("lake", "SELECT 1 FROM `../t`", "outside the datasource"),
    ],
)
def test_sql_that_no_grant_allows(config, datasource, sql, words):
    with pytest.raises((ForbiddenError, InputError), match=words):
        let_in(config, query(datasource, sql), *EVERYTHING)


@pytest.mark.parametrize(
    ("datasource", "sql"),
    [
        ("my", "SELECT sum(IF(a REGEXP '\\\\d', 1, 0)) FROM t WHERE d > now() - INTERVAL 1 DAY AND b = \"x\""),
        ("my", "SELECT max(json_length(j)) FROM t WHERE date_format(d, '%Y') = year(curdate()) AND j->>'$.a' = 1"),
        ("pg", "SELECT count(*) FILTER (WHERE t.a ~ 'x') FROM t WHERE age(d) > '1 day' AND b = ANY(ARRAY[1])"),
        ("pg", "SELECT max(g.n) FROM generate_series(1, 3) g(n), jsonb_each('{}') e, t WHERE e.key = t.a::text"),
        ("pg", "SELECT string_agg(a, ',' ORDER BY a) FROM t WHERE extract(day FROM date_trunc('day', d)) = 1"),
        ("my", "SELECT max(CASE WHEN date_add(d, INTERVAL 1 DAY) > current_date() THEN cast(a AS char) END) FROM t"),
        ("lite", "SELECT total(julianday('now') - julianday(d)) FROM t"),
        ("hive", "SELECT size(collect_set(get_json_object(j, '$.a'))) FROM t"),
        ("ch", "SELECT uniqExact(toDate(d)) + countIf(toInt32OrNull(a) > 1) FROM t"),
        ("ms", "SELECT count(*) AS n FROM t WITH (NOLOCK) WHERE datediff(day, d, getdate()) > len(a)"),
        ("ora", "SELECT count(*) FROM t WHERE nvl(d, sysdate) > trunc(sysdate)"),
        ("lake", "WITH C AS (SELECT explode(array(1)) a) SELECT max(pmod(a, 2)) FROM c, `data/t`"),
    ],
)
def test_ordinary_sql_is_admitted(config, datasource, sql):
    let_in(config, query(datasource, sql), *EVERYTHING)


@pytest.mark.parametrize("datasource", ["my", "lake"])
def test_every_built_in_rule_is_admitted(config, datasource):
    values = {"column": "id", "columns": ["id"], "key": ["id"], "target": {"table": "u"}, "percent": 95}
    values |= {
        "sql": "id > 0",
        "query": "SELECT 1",
        "pattern": "^a",
        "values": [1],
        "type": "integer",
        "format": "yyyy",
    }
    own = {"between": {"min": 1}, "length": {"min": 1}, "unique": {"column": "id"}, "unique_count": {"column": "id"}}
    own |= {"late_rows": {"deadline": "2024-03-14 06:00"}, "freshness": {"fail_when": "actual > 1h"}}
    own |= {name: {"fail_when": "deviation > 1%"} for name in ("compare", "fluctuation")}
    checks = [
        {"rule": name, "fail_when": "actual > 0"}
        | {key.name: values[key.name] for key in entry_of(rule).keys if key.required}
        | own.get(name, {})
        for name, rule in all_rules(config)[0].items()
    ]
    checks += [{"rule": "avg", "column": "id", "group_by": "region", "fail_when": "actual > 0"}]
    assert len(checks) > 30
    let_in(
        config, {"datasource": datasource, "table": "t", "filter": "dt = '$[yyyyMMdd]'", "checks": checks}, *EVERYTHING
    )


@pytest.mark.parametrize("rule", [forms.NULL, forms.ACCURACY, *range(forms.LENGTH, forms.ROW_COUNT + 1)])
def test_every_rule_of_forms_is_admitted(config, rule):
    inputs = {"src_field": "id", "field_length": 1, "regexp_pattern": "^a", "enum_list": "1, 'a'"}
    inputs |= {"datetime_format": "yyyy", "begin_time": "2023", "deadline": "2024"}
    inputs |= {"target_datasource_id": 2, "target_table": "u"}
    inputs["mapping_columns"] = [{"src_field": "id", "operator": "=", "target_field": "id"}]
    let_in(config, form(rule, **inputs), *EVERYTHING)


@pytest.mark.parametrize(
    "task",
    [
        form(forms.ROW_COUNT, expected="my_udf(1)"),
        form(forms.ROW_COUNT, src_filter="my_udf(id) = 1"),
        form(forms.ENUM, src_field="id", enum_list="my_udf(1)"),
        form(forms.ROW_COUNT, src_database="shop?allowLoadLocalInfile=true"),
        suite("hive", "parquet.`/data`"),
        *(suite("lake", table) for table in (".dq/errors", "dq.yaml", "*.yaml", "**/*.csv", "bad", "data/link.csv")),
    ],
)
def test_other_ways_out_are_closed(config, task):
    with pytest.raises(ForbiddenError, match="only an admin's check may have"):
        let_in(config, task, *EVERYTHING)


@pytest.mark.parametrize(
    "options",
    [
        {"others": "--jars x.jar"},
        {"others": "${more}"},
        {"deployMode": "client"},
        {"deployMode": "local", "others": "--jars x.jar"},
        {"yarnQueue": "a"},
        {"driverCores": 9},
    ],
)
def test_only_the_forms_own_spark_options(config, options):
    untouched = {"deployMode": "cluster", "driverMemory": "512M", "others": "--conf spark.yarn.maxAppAttempts=1"}
    task = form(forms.ROW_COUNT) | {"sparkParameters": untouched}
    let_in(config, task, *EVERYTHING)
    let_in(config, task | {"sparkParameters": untouched | {"deployMode": "local"}}, *EVERYTHING)
    task["sparkParameters"] |= options
    for spelling in (task, {"TaskParams": task}, {"taskParams": json.dumps(task)}):
        with pytest.raises(ForbiddenError, match="Spark options"):
            let_in(config, spelling, *EVERYTHING, more="")


def test_a_datavines_job_is_for_admins(config):
    job = {"Parameter": {"connectorParameter": {"type": "file", "parameters": {"path": "data/t.csv"}}}}
    with pytest.raises(ForbiddenError, match="Datavines"):
        let_in(config, job, *EVERYTHING)
    assert vet(Principal(1, "admin", True), load_document(job), config) is config


@pytest.mark.parametrize("name", ["trino", "trinoo", "lake"])
def test_no_complaint_names_anothers_datasource(config, name):
    grants = Area("my", "shop"), Area("lake", "data")
    for task in (suite(name), form(forms.ROW_COUNT, src_datasource_id=name)):
        with pytest.raises(ForbiddenError, match=f"no grant for the datasource {name}$"):
            let_in(config, task, *grants)
    for task in (suite("${name}"), form(forms.ROW_COUNT, src_datasource_id="${name}")):
        with pytest.raises(InputError, match=r"(from:|one of) my\.?$"):
            let_in(config, task, *grants, name=name)
