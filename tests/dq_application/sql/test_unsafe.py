"""A database's own SQL is read in its grammar, and may do nothing but read its tables."""

import pytest

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import parse_expression, parse_query

REFUSED = [
    ("clickhouse", "id IN (SELECT id FROM url('http://example.invalid/a', CSV))", "url"),
    ("clickhouse", "id IN url('http://example.invalid/a', CSV)", "url"),
    ("clickhouse", "id IN (mysql('example.invalid', 'a', 'b', 'c', 'd'))", "mysql"),
    ("clickhouse", "file('a.txt') = s", "file"),
    ("clickhouse", "id IN (SELECT id FROM t JOIN remote('example.invalid', a.b) r USING id)", "remote"),
    ("clickhouse", "id IN (SELECT id FROM icebergS3('a'))", "icebergS3"),
    ("clickhouse", "id IN (SELECT id FROM t SETTINGS max_rows_to_read = 1)", "SETTINGS"),
    ("sqlserver", "id IN (SELECT 1 FROM OPENROWSET('a', 'b', 'c') r)", "OPENROWSET"),
    ("sqlserver", "id IN (SELECT 1 FROM OPENQUERY(other, 'c'))", "OPENQUERY"),
    ("sqlserver", "EXISTS (SELECT 1 FROM t CROSS APPLY sys.fn_get_audit_file('a', 1, 1) f)", "fn_get_audit_file"),
    ("sqlserver", "id = NEXT VALUE FOR numbers", "NEXT VALUE FOR"),
    ("oracle", "utl_http.request('a') = s", "utl_http"),
    ("oracle", "sys.dbms_xmlgen.getxml('a') = s", "dbms_xmlgen"),
    ("oracle", "httpuritype('a').getclob() = s", "httpuritype"),
    ("oracle", "utl_inaddr.get_host_address = s", "utl_inaddr"),
    ("oracle", "id = numbers.nextval", "nextval"),
    ("trino", "id IN (SELECT id FROM TABLE(shop.system.query('a')))", "query"),
    ("starrocks", "id IN (SELECT id FROM FILES('path' = 'a'))", "FILES"),
    ("mysql", "id IN (SELECT id FROM s3('uri' = 'a'))", "s3"),
    ("doris", "id IN (SELECT id FROM local('file_path' = 'a'))", "local"),
    ("mysql", "date_format(at, '%Y', load_file('a')) = s", "load_file"),
    ("postgresql", "to_char(at, 'YYYY', pg_read_file('a')) = s", "pg_read_file"),
    ("clickhouse", "formatDateTime(at, '%Y', 'UTC', file('a.txt')) = s", "file"),
]
ADMITTED = [
    ("clickhouse", "toDate(at) = today() - 1 AND domain(url) <> '' AND id IN (SELECT number FROM numbers(5))"),
    ("clickhouse", "id IN (toInt32(1), 2) AND id IN (toInt32(1)) AND id IN tuple(1, 2)"),
    ("sqlserver", "[order date] >= DATEADD(day, -1, GETDATE()) AND s IN (SELECT value FROM STRING_SPLIT('a,b', ','))"),
    ("oracle", "created >= TRUNC(SYSDATE) - 1 AND dbms_lob.getlength(note) > 0 AND ROWNUM < 5"),
    ("trino", "dt = date_format(current_date, '%Y%m%d') AND id IN (SELECT n FROM UNNEST(sequence(1, 3)) AS u (n))"),
    ("starrocks", "dt = date_sub(curdate(), INTERVAL 1 DAY) AND id IN (SELECT * FROM TABLE(generate_series(1, 3)))"),
    ("mysql", "id IN (SELECT n FROM JSON_TABLE('[1]', '$[*]' COLUMNS (n INT PATH '$')) j)"),
    ("kylin", "\"PART_DT\" = DATE '2024-03-01'"),
    ("firebird", "EXTRACT(YEAR FROM created) = 2024"),
]


@pytest.mark.parametrize("grammar, condition, name", REFUSED)
def test_what_reaches_beyond_the_tables_is_refused_by_name(grammar, condition, name):
    with pytest.raises(InvalidJobError, match=f"(?i)must only read.*{name}"):
        parse_expression(condition, grammar)


@pytest.mark.parametrize("grammar, condition", ADMITTED)
def test_a_databases_own_functions_are_admitted(grammar, condition):
    assert parse_query(f"SELECT 1 FROM t WHERE {condition}", grammar).args["where"]


@pytest.mark.parametrize("sql", ["SELECT 1 AS a DELETE FROM t", "SELECT 1 AS a EXEC('x')", "SELECT 1 INTO u FROM t"])
def test_sql_server_needs_no_semicolon_before_a_second_statement(sql):
    with pytest.raises(InvalidJobError):
        parse_query(sql, "sqlserver")
