import pytest

from dq_task.compiler import compile_job
from dq_task.errors import InputError
from tests.dq_task.inputs.samples import a_config, read, suite
from tests.support.forms import NULL, ROW_COUNT, UNIQUENESS, custom_sql, form, value_comparison


def compiled(source, error_rows=None, **parameters):
    return compile_job(
        read(source, **parameters), a_config(), error_folder="/errors", error_rows=error_rows, alone=True
    )


def views(source):
    return {transformer.output_table: transformer.sql for transformer in compiled(source).job.transformers}


def own_query(query, **top):
    return suite({"rule": "sql", "query": query, "fail_when": "actual > 0"}, **top)


def test_bad_rows_come_first_and_the_filter_keeps_its_brackets():
    assert views(form(NULL, src_field="v", src_filter="a = 1 OR b = 2 -- note")) == {
        "total_count": "SELECT COUNT(*) AS total FROM shop_t WHERE (a = 1 OR b = 2)",
        "bad_rows": "SELECT * FROM shop_t WHERE (a = 1 OR b = 2) AND (`v` IS NULL OR `v` = '')",
        "bad_rows_count": "SELECT COUNT(*) AS actual FROM bad_rows",
    }


def test_uniqueness_obeys_the_filter():
    sql = views(form(UNIQUENESS, src_field="a, `b,c`", src_filter="x"))["bad_rows"]
    assert sql == "SELECT `a`, `b,c` FROM shop_t WHERE (x) GROUP BY `a`, `b,c` HAVING COUNT(*) > 1"


@pytest.mark.parametrize(
    "rest, spliced",
    [
        ("FROM ${src_table}", "FROM shop_items"),
        ("FROM `${src_table}` i", "FROM shop_items i"),
        ("FROM shop.${src_table}", "FROM shop_items"),
        ("FROM items", "FROM shop_items AS `items`"),
        ("FROM ITEMS i", "FROM shop_items i"),
        ("FROM shop_items", "FROM shop_items AS `shop_items`"),
        ("FROM shop.items WHERE shop.items.p > 1L", "FROM shop_items AS `items` WHERE `items`.p > 1L"),
        ("FROM ${src_table} WHERE ${src_table}.p > 1", "FROM shop_items WHERE shop_items.p > 1"),
        ("FROM ${src_table} WHERE ${src_filter} AND b", "FROM shop_items WHERE (a OR c) AND b"),
        ("FROM ${src_table}_old o WHERE t = '${src_table}'", "FROM shop_items_old o WHERE t = 'items'"),
        ("-- 注释 FROM x\nFROM items i WHERE s = '😀 FROM items';", "FROM shop_items i WHERE s = '😀 FROM items'"),
        ("FROM items i JOIN users u USING (id)", "FROM shop_items i JOIN shop_users u USING (id)"),
        ("FROM items shop_items", "FROM shop_items_2 shop_items"),
        ("FROM items TABLESAMPLE (9 PERCENT)", "FROM shop_items TABLESAMPLE (9 PERCENT)"),
        ("FROM range(3)", "FROM range(3)"),
        (
            "FROM (WITH items AS (SELECT * FROM items) SELECT * FROM items)",
            "FROM (WITH items AS (SELECT * FROM shop_items AS `items`) SELECT * FROM items)",
        ),
        (
            "FROM (SELECT /*+ BROADCAST(u) */ p FROM users u)",
            "FROM (SELECT /*+ BROADCAST(u) */ p FROM shop_users u)",
        ),
    ],
)
def test_spark_sql_changes_only_where_it_names_a_table(rest, spliced):
    params = custom_sql(f"SELECT max(p) m {rest}", "items", src_filter="a OR c")
    assert views(params)["own_query"] == f"SELECT max(p) m {spliced}"


@pytest.mark.parametrize(
    "datasource, table, name, others",
    [
        (1, "items", "shop.users", ["users"]),
        (1, "items", "archive.items", ["archive.items"]),
        (1, "archive.items", "items", []),
        (1, "archive.items", "shop.items", ["items"]),
        (3, '"Web"."Orders"', "orders", []),
        (3, "web.orders", "sales.web.orders", []),
        (3, "sales.orders", "sales.orders", []),
        (3, "sales.orders", "sales.users", ["sales.users"]),
        (3, "orders", "`Web`.`Users`", ['"Web"."Users"']),
    ],
)
def test_which_table_a_name_means(datasource, table, name, others):
    job = compiled(custom_sql(f"SELECT 1 m FROM {name}", table, src_datasource_id=datasource)).job
    assert [reader.table for reader in job.readers] == [table, *others]


def test_a_filter_may_name_other_tables():
    sql = views(form(ROW_COUNT, src_filter="id IN (SELECT id FROM vip v)"))["total_count"]
    assert sql == "SELECT COUNT(*) AS total FROM shop_t WHERE (id IN (SELECT id FROM shop_vip v))"


@pytest.mark.parametrize(
    "top, rows",
    [
        ({}, "`orders` AS `orders`"),
        ({"filter": "a OR b # note"}, "(SELECT * FROM `orders` WHERE a OR b) AS `orders`"),
        ({"datasource": "dw", "table": 'Web."Orders"'}, '"web"."Orders" AS "Orders"'),
    ],
)
def test_a_suites_query_stays_in_the_databases_own_sql(top, rows):
    job = compiled(own_query("SELECT max(a) FROM ${src_table} JOIN users USING (id)", **top)).job
    assert job.readers[-1].sql == f"SELECT max(a) FROM {rows} JOIN users USING (id)"


def test_a_suites_query_on_files_sees_the_filter():
    found = views(own_query("SELECT max(a) FROM ${src_table}", datasource="lake", filter="a > 1"))
    assert found["lake_orders_filtered"] == "SELECT * FROM lake_orders WHERE (a > 1)"
    assert found["own_query"] == "SELECT max(a) FROM lake_orders_filtered"


def test_parameters_may_be_named_like_the_table_placeholders():
    source = own_query("SELECT 1 FROM ${target_table}", filter="id IN (SELECT id FROM ${src_table})")
    table, query = compiled(source, src_table="a", target_table="b").job.readers
    assert (table.where, query.sql) == ("id IN (SELECT id FROM a)", "SELECT 1 FROM b")


@pytest.mark.parametrize(
    "source, complaint",
    [
        (custom_sql("SELECT 1 m FROM archive.${src_table}"), "the placeholder after archive. is the check's own"),
        (own_query("SELECT 1 FROM archive.${src_table}"), "the placeholder after archive. is the check's own"),
        (own_query("SELECT ${src_table}"), "may stand only where the SQL names a table"),
        (own_query("SELECT 1 FROM `../secrets`", datasource="lake"), "is outside the datasource's path"),
    ],
)
def test_names_that_are_refused(source, complaint):
    with pytest.raises(InputError, match=complaint):
        compiled(source)


def test_one_name_on_two_servers_is_two_views():
    params = value_comparison("t", "t", "sum(a)")
    readers = compiled(params).job.readers
    assert {reader.output_table: reader.database.host for reader in readers} == {"shop_t": "db", "shop_t_2": "replica"}
    assert views(params)["own_query_2"] == "SELECT sum(a) AS there FROM shop_t_2"
    assert views(params)["own_query"] == "SELECT sum(a) AS here FROM shop_t"


def test_equal_tables_share_a_reader_and_others_never_a_name():
    places = [{}, {}, {"filter": "a = 1"}, {"table": "ORDERS"}, {"table": "订单"}, {"table": "用户"}]
    job = compiled(suite(*({"rule": "unique", "column": "id"} | place for place in places))).job
    assert [(reader.output_table, reader.table, reader.where) for reader in job.readers] == [
        ("shop_orders", "orders", ""),
        ("shop_orders_2", "orders", "a = 1"),
        ("shop_orders_3", "ORDERS", ""),
        ("source_shop", "订单", ""),
        ("source_shop_2", "用户", ""),
    ]


def test_each_check_knows_its_writers():
    source = suite({"rule": "row_count", "fail_when": "actual < 1"}, {"rule": "unique", "column": "../编号"})
    result = compiled(source, error_rows=10)
    assert [writers.positions for writers in result.writers] == [[0, 1, 2], [3, 4, 5, 6]]
    assert (result.job.writers[6].path, result.job.writers[6].limit) == ("/errors/2-unique-编号", 10)
    assert compiled(source, error_rows=0).writers[1].error_rows is None
