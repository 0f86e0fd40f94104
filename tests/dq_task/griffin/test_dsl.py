import random

import pytest
from sqlglot import exp

from dq_task.compiler.views import spark_sql
from dq_task.errors import InputError, Place
from dq_task.griffin.dsl import read_condition, read_items, read_query

TABLES, PLACE = ("source", "target"), Place("measure", "rule")


@pytest.mark.parametrize(
    "text, sql",
    [
        ("a && (b || !c)", "a AND (b OR NOT (c))"),
        ("not a = b and c", "NOT (a = b) AND c"),
        ("a - -b * +2 % 3 / 4", "a - -b * 2 % 3 / 4"),
        ("a in(1) or a not in ('x', \"y\")", "a IN (1) OR NOT (a IN ('x', \"y\"))"),
        ("a between (1, 2) and b between (c) + 1 and 5", "a BETWEEN 1 AND 2 AND b BETWEEN (c) + 1 AND 5"),
        ("a IS NOT nan", "NOT (ISNAN(a))"),
        ("a is null = b is null", "(a IS NULL) = (b IS NULL)"),
        (r"a rlike '\\d\'' || b = 'c || d'", r"a RLIKE '\\d\'' OR b = 'c || d'"),
        ("2d + 3h + 5m + 10s + 5ms", "172800000 + 10800000 + 300000 + 10000 + 5"),
        ("source_id = nullable + trueish + 1st", "source_id = nullable + trueish + 1st"),
        ("SOURCE.a.b[0].c", "SOURCE.a.b[0].c"),
        ("source.名字.substr(1, 2).upper()", "UPPER(SUBSTR(source.名字, 1, 2))"),
        ("count(distinct a, b) > .5e3", "COUNT(DISTINCT a, b) > .5e3"),
        ("case a when 1 then nan end", "CASE a WHEN 1 THEN CAST('NaN' AS DOUBLE) END"),
        ("a > date '2024-03-14' - interval 1 day", "a > DATE '2024-03-14' - INTERVAL 1 day"),
        ("a in (select max(b) from target)", "a IN (select max(b) from target)"),
    ],
)
def test_expressions(text, sql):
    assert spark_sql(read_condition(text, TABLES, PLACE)).replace("`", "") == sql


def test_default_names():
    items = read_items("source.age.max(), count(*), (a.b + c), 1, `x``y`, [city as town]", TABLES, PLACE)
    assert [item.name for item in items] == ["age_max", "count", "a_b", "alias_3", "x`y", "town"]
    assert [item.is_breakdown for item in items] == [False] * 5 + [True]


def test_query():
    query = read_query(
        "distinct a, source.* from source where b group by a having c order by a desc limit 3", TABLES, PLACE
    )
    assert spark_sql(query).replace("`", "") == (
        "SELECT DISTINCT a AS a, source.* FROM source WHERE b GROUP BY a HAVING c ORDER BY a DESC LIMIT 3"
    )


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("a = 'b", "character 5 is never closed"),
        ("a; b", "character 2 means nothing here"),
        ("a = 1 2", "`2` is at character 7, where the end of the rule should be"),
        ("a from elsewhere", "neither a source"),
        ("(" * 5000, "nested deeper"),
        ("not " * 5000, "nested deeper"),
        ("a + " * 5000, "2,000 operators"),
        ("a" + ".b" * 5000, "8 steps"),
        ("a" * 100_001, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_query(text, TABLES, PLACE)


def test_any_text_gives_a_tree_or_an_input_error():
    pieces = """a source . . * ( ( ) ) [ ] , , 'x' " ` `b` 1 2.5 5m 99999999999999999d ٣ + - / = <> ! && || not in
        is null between and like as case when then else end cast( trim( f( distinct select from where group order
        by limit interval date nan /* -- \\ \x00""".split()  # noqa: SIM905
    chance, trees = random.Random(8), 0
    for _ in range(10_000):
        text = chance.choice((" ", "")).join(chance.choices(pieces, k=chance.randint(0, 7)))
        read = chance.choice((read_condition, read_query, read_items))
        try:
            found = read(text, TABLES, PLACE)
        except InputError:
            continue
        for tree in [found] if isinstance(found, exp.Expr) else [item.value for item in found]:
            assert spark_sql(tree), text
            trees += 1
    assert trees > 300
