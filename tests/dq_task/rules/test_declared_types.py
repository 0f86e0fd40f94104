import pytest

from dq_task.rules.declared_types import respelled


@pytest.mark.parametrize(
    ("declared", "plain"),
    [
        ("CHARACTER VARYING (20)", "varchar(20)"),
        ("character(3)", "char(3)"),
        ("numeric( 10 , 2 )", "decimal(10,2)"),
        ("int(10) unsigned", "int unsigned"),
        ("tinyint(4)", "tinyint"),
        ("tinyint(1)", "tinyint(1)"),
        ("timestamp(3) with time zone", "timestamptz(3)"),
        ("timestamp without time zone", "timestamp"),
        ("Nullable(Decimal(10, 2))", "decimal(10,2)"),
        ("LowCardinality(Nullable(String))", "string"),
        ("LowCardinality(String)", "string"),
    ],
)
def test_a_type_has_one_spelling(declared, plain):
    assert respelled(declared) == plain
