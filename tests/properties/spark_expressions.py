"""Random, well-typed Spark SQL expressions over the table of awkward values in `differential.py`."""

import re

from tests.support.spark_sql import spark_text

DOCUMENTS = [
    '{"a": 1, "b": {"c": [1, 2.50, "x", null]}}',
    '{"a": "é\\n😀", "a": 2, "b": null}',
    '[{"a": true}, 1e3, -0, 12345678901234567890]',
    "{'a': [], 'b': {'c': {}}}",
    '{"a": 1e400, "b": {"c": "\\u0041"}} more',
    '{"a": 01}',
]

# `{kind}` stands for an expression of that kind, and ` ; ` or a new line comes between two choices.
LEAVES = {
    "text": r"""s ; s ; s ; n ; n ; w ; '' ; ' ' ; 'a' ; 'abc' ; 'ABC' ; 'abc ' ; 'b' ; ',' ; 'é' ; '😀' ; '1' ; '1.5'
        '%' ; '\\' ; 'it\'s' ; '2024-03-01' ; string(NULL)""",
    "small": "k ; k ; 0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 5 ; 30 ; int(NULL)",
    "int": "i ; i ; k ; k ; 0 ; 1 ; -1 ; 7 ; 100 ; 2147483647 ; int(NULL) ; 3Y ; 300S",
    "long": "b ; b ; b ; 5L ; 2147483648 ; 9223372036854775807 ; -9007199254740993",
    "decimal": "m ; m ; m ; 0.0 ; 1.5 ; -2.50 ; 0.005 ; 99.99",
    "double": "f ; f ; f ; double(n) ; 0D ; 2.5D ; -1e-3 ; 1e10 ; double('NaN') ; double('-Infinity')",
    "date": "d ; d ; d ; DATE '2024-02-29' ; DATE '1969-12-31' ; date(NULL)",
    "time": "ts ; ts ; ts ; TIMESTAMP '2024-03-01 00:00:00' ; TIMESTAMP '2024-02-29 23:59:59.5'",
    "boolean": "(k > 0) ; (s = 'abc') ; (i < 7) ; true ; false ; boolean(NULL)",
    "array": "split(s, ',') ; split(w, '-') ; split(n, '[.,]')",
    "json": f"CASE id % 7 {' '.join(f'WHEN {n} THEN {spark_text(d)}' for n, d in enumerate(DOCUMENTS))} END ; n",
    "path": "'$' ; '$.a' ; '$.b' ; '$.b.c' ; '$.b.c[1]' ; '$.b.c[3]' ; '$[0].a' ; '$[1]' ; '$[3]' ; \"$['a']\"",
    "comparison": "= ; = ; <> ; < ; <= ; > ; >= ; <=>",
    "operator": "+ ; - ; * ; %",
    "places": "0 ; 1 ; 2 ; 5",
    "index": "0 ; 1 ; 2 ; -1",
    "like": r"'%' ; '' ; 'a%' ; '%c' ; '_' ; 'a_b' ; 'a\\_b' ; '%\\%%' ; '%\\\\%' ; 'ABC' ; 'abc_' ; '%é%' ; '__'",
    "regex": r"r'^\d+$' ; '[a-c]+' ; r'\s' ; '(?i)^abc$' ; r'\W' ; '^.$' ; r'\.' ; 'b|1'",
    "grouped": r"r'(\d+)' ; '(a)|(b)' ; r'^(.)(.)?' ; r'(\w*)$'",
    "separator": r"',' ; ' ' ; '-' ; r'\.' ; '[ab]' ; r'\s+' ; 'b'",
    "pattern": """'yyyy-MM-dd' ; 'yyyyMMdd' ; 'yyyy-MM-dd HH:mm:ss' ; 'yyyy/MM/dd' ; 'dd/MM/yyyy' ; 'yyyy-M-d' ; 'yyyy'
        'yyyy-MM' ; 'dd-MMM-yyyy' ; 'yyyy-MM-dd HH:mm:ss.SSS' ; 'yyyyMMddHHmmss' ; 'yyyy-MM-dd H:m'""",
    "format": "{pattern} ; {pattern} ; 'yy MMMM' ; 'hh a' ; 'E EEEE' ; 'ss.SSSSSS'",
    "day_unit": "'year' ; 'quarter' ; 'MM' ; 'week'",
    "unit": "{day_unit} ; 'day' ; 'hour' ; 'minute' ; 'second'",
    "sign": "+ ; -",
}
UNIONS = {
    "whole": "{int} ; {int} ; {long}",
    "number": "{int} ; {long} ; {decimal} ; {double}",
    "numeric": "{number} ; {number} ; {number} ; {text}",
    # Spark 3.5 and 4 compare text with a decimal that has no fraction in different ways.
    "plain": "{whole} ; m ; 1.5 ; {double} ; {text} ; {text}",
    "moment": "{date} ; {time} ; {date} ; {time} ; w",
    "any": "{text} ; {text} ; {number} ; {number} ; {date} ; {time} ; {boolean}",
}
CHOOSING = """coalesce({same}, {same}) ; nvl({same}, {same}) ; ifnull({same}, {same}) ; nullif({same}, {same})
    nvl2({any}, {same}, {same}) ; if({boolean}, {same}, {same}) ; greatest({same}, {same}) ; least({same}, {same})
    CASE WHEN {boolean} THEN {same} END ; CASE {small} WHEN 1 THEN {same} ELSE {same} END"""
CALLS = {
    "text": """string({any}) ; CAST({any} AS STRING) ; lower({text}) ; lcase({text}) ; upper({text}) ; ucase({text})
        trim({text}) ; ltrim({text}) ; rtrim({text}) ; btrim({text}, {text}) ; trim(LEADING {text} FROM {text})
        substring({text}, {small}, {small}) ; substr({text}, {int}) ; substr({text}, {int}, {int})
        left({text}, {int}) ; right({text}, {int}) ; concat({any}, {text}) ; ({text} || {text})
        concat_ws('-', {text}, {any}) ; replace({text}, {text}, {text}) ; replace({text}, {text})
        lpad({text}, {small}, {text}) ; rpad({text}, {small}, {text}) ; lpad({text}, {small}) ; reverse({text})
        substring_index({text}, {text}, {small}) ; split_part({text}, {text}, 2) ; split_part({text}, {text}, -1)
        md5({text}) ; sha({text}) ; sha1({text}) ; sha2({text}, 256) ; typeof({any}) ; coalesce({number}, {text})
        regexp_extract({text}, {grouped}) ; regexp_extract({text}, {regex}, 0) ; regexp_replace({text}, {regex}, '#')
        regexp_replace({text}, {grouped}, '<$1>') ; {array}[{index}] ; get_json_object({json}, {path})
        get_json_object({json}, {path}) ; date_format({moment}, {format}) ; from_unixtime({int})
        from_unixtime({int}, {format}) ; from_unixtime(b % 2000000000000)""",
    "int": """int({numeric}) ; int({boolean}) ; CAST({numeric} AS SMALLINT) ; CAST({numeric} AS TINYINT)
        try_cast({numeric} AS INT) ; ({int} {operator} {int}) ; ({int} {operator} {int}) ; (- {int}) ; abs({int})
        mod({int}, {int}) ; pmod({int}, {int}) ; round({int}) ; length({any}) ; len({text}) ; char_length({text})
        character_length({text}) ; octet_length({text}) ; instr({text}, {text}) ; locate({text}, {text})
        position({text} IN {text}) ; ascii({text}) ; size({array}) ; cardinality({array}) ; year({moment})
        datediff({moment}, {moment}) ; date_diff({moment}, {moment}) ; quarter({moment}) ; month({moment})
        day({moment}) ; dayofmonth({moment}) ; dayofyear({moment}) ; weekofyear({moment}) ; dayofweek({moment})
        weekday({moment}) ; hour({moment}) ; minute({moment}) ; second({moment}) ; extract(YEAR FROM {date})""",
    "long": """bigint({numeric}) ; try_cast({numeric} AS BIGINT) ; ({long} {operator} {whole}) ; ({whole} DIV {whole})
        (- {long}) ; positive(abs({long})) ; pmod({long}, {whole}) ; floor({double}) ; ceil({double}) ; ceiling({text})
        floor({whole}) ; array_position({array}, {text}) ; unix_timestamp({moment}) ; unix_seconds({time})
        to_unix_timestamp(w, {pattern})""",
    "decimal": """CAST({numeric} AS DECIMAL(10, 2)) ; CAST({numeric} AS DECIMAL(5, 0)) ; abs({decimal}) ; (- {decimal})
        CAST({numeric} AS DECIMAL(20, 8)) ; ({decimal} {operator} {decimal}) ; ({decimal} {operator} {whole})
        ({int} {operator} {decimal}) ; ({decimal} / {decimal}) ; ({decimal} / {int}) ; round({decimal}, {places})
        bround({decimal}, {places}) ; floor({decimal}) ; ceil({decimal}) ; coalesce({decimal}, {whole})""",
    "double": """double({numeric}) ; float({numeric}) ; ({double} {operator} {numeric}) ; ({whole} / {whole})
        ({text} {operator} {number}) ; ({numeric} / {double}) ; (- {double}) ; abs({double}) ; sign({numeric})
        signum({number}) ; round({double}, {places}) ; round({double}, -1) ; bround({double}, {places})
        sqrt({numeric}) ; exp({numeric}) ; ln({numeric}) ; log({number}) ; log10({numeric})
        pow({number}, {small}) ; power({numeric}, {numeric}) ; coalesce({double}, {number})""",
    "date": """date({moment}) ; to_date({moment}) ; to_date(w, {pattern}) ; date_add({moment}, {small})
        dateadd({date}, {small}) ; date_sub({moment}, {small}) ; add_months({moment}, {small}) ; last_day({moment})
        trunc({moment}, {day_unit}) ; ({date} {sign} {small}) ; ({date} {sign} INTERVAL 1 MONTH)""",
    "time": """timestamp({moment}) ; to_timestamp({moment}) ; to_timestamp(w, {pattern}) ; timestamp({int})
        date_trunc({unit}, {moment}) ; ({time} {sign} INTERVAL 25 HOURS) ; ({time} {sign} INTERVAL 1 YEAR)
        ({time} {sign} INTERVAL 90 SECONDS) ; ({time} {sign} INTERVAL 2 DAYS) ; coalesce({date}, {time})""",
    "boolean": """({text} {comparison} {text}) ; ({number} {comparison} {number}) ; ({plain} {comparison} {plain})
        ({text} {comparison} {moment}) ; ({moment} {comparison} {moment}) ; ({boolean} {comparison} {boolean})
        ({number} {comparison} {number}) ; ({moment} {comparison} {moment}) ; ({text} IN ({text}, {text}))
        ({numeric} NOT IN ({numeric}, {number})) ; ({moment} IN ({moment}, {moment})) ; (NOT {boolean})
        ({plain} BETWEEN {plain} AND {plain}) ; ({moment} BETWEEN {moment} AND {moment}) ; boolean({numeric})
        ({boolean} AND {boolean}) ; ({boolean} OR {boolean}) ; ({boolean} IS NOT TRUE) ; ({any} IS NULL)
        isnull({any}) ; isnotnull({any}) ; isnan({numeric}) ; ({text} LIKE {like}) ; ({text} ILIKE {like})
        like({text}, {like}) ; ilike({text}, {like}) ; ({text} LIKE ANY ({like}, {like})) ; ({text} RLIKE {regex})
        rlike({text}, {regex}) ; regexp({text}, {regex}) ; regexp_like({text}, {regex}) ; startswith({text}, {text})
        endswith({text}, {text}) ; contains({text}, {text}) ; array_contains({array}, {text})""",
    "array": "split({text}, {separator})",
}

NESTED_COLUMNS = """if(id % 9 = 0, NULL, named_struct('s', s, 'inner', named_struct('i', i, 'm', m, 'd', d))) AS st,
    if(id % 8 = 0, NULL, slice(array(s, n, w), 1, id % 4)) AS tags, array(i, k) AS counts,
    array(named_struct('f', f, 'ts', ts), NULL) AS items, if(id % 6 = 0, NULL, map('a', b, 'abc', 5L)) AS labels"""
NESTED_LEAVES = {
    "text": "st.s ; st['s'] ; tags[{small}]",
    "int": "st.inner.i ; counts[{small}] ; size(labels)",
    "long": "labels['a'] ; labels[s] ; array_position(counts, {int})",
    "decimal": "st.inner.m",
    "double": "items[{index}].f",
    "date": "st.inner.d",
    "time": "items[0].ts",
    "boolean": "(st IS NULL) ; array_contains(counts, {int})",
    "array": "tags",
}


def expressions(random, count, with_nested=False):
    """`count` different expressions. `with_nested` also reaches into `NESTED_COLUMNS`."""
    found = {}
    while len(found) < count:
        kind = random.choice([*(kind for kind in CALLS if kind != "array"), "text", "boolean"])
        found[_expression(random, kind, random.choice([1, 1, 2, 2, 3]), with_nested)] = None
    return list(found)


def _expression(random, kind, depth, with_nested):
    if kind in UNIONS:
        choices = UNIONS[kind]
    elif depth > 0 and kind in CALLS:
        choices = CHOOSING if kind != "array" and random.random() < 0.15 else CALLS[kind]
    else:
        choices = (
            NESTED_LEAVES[kind] if with_nested and kind in NESTED_LEAVES and random.random() < 0.6 else LEAVES[kind]
        )

    def part(hole):
        below = depth if kind in UNIONS else random.choice([0, depth - 1, depth - 1])
        return _expression(random, kind if hole[1] == "same" else hole[1], below, with_nested)

    return re.sub(r"\{([a-z_]+)\}", part, random.choice(re.split(r" ; |\n +", choices)))
