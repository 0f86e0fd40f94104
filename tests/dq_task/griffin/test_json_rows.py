import json
from decimal import Decimal

import pyarrow as pa
import pytest

from dq_task.griffin.connectors import json_rows
from dq_task.griffin.connectors.json_rows import parsed

SOUND = {
    "sorted": (
        ['{"b": 1, "a": "x"}', '{"c": true}'],
        [{"a": "x", "b": 1, "c": None}, {"a": None, "b": None, "c": True}],
    ),
    "widened": (['{"a": 1}', '{"a": 2}', '{"a": 2.5}'], [{"a": 1.0}, {"a": 2.0}, {"a": 2.5}]),
    "mixed": (['{"a": 1}', '{"a": "x"}', '{"a": {"b": [1]}}'], [{"a": "1"}, {"a": "x"}, {"a": '{"b":[1]}'}]),
    "times": (
        ['{"a": "2024-03-14"}', '{"a": "2024-03-14 09:30:00"}'],
        [{"a": "2024-03-14"}, {"a": "2024-03-14 09:30:00"}],
    ),
    "late": (['{"a": null}', "{}", '{"a": 7}'], [{"a": None}, {"a": None}, {"a": 7}]),
    "nested": (
        ['{"a": {"z": [], "y": null}}', '{"a": null}', '{"a": {"z": [1, 2.5]}}'],
        [{"a": {"y": None, "z": []}}, {"a": None}, {"a": {"y": None, "z": [1.0, 2.5]}}],
    ),
    "huge": (
        ['{"a": 1}', '{"a": 12345678901234567890123}'],
        [{"a": Decimal(1)}, {"a": Decimal(12345678901234567890123)}],
    ),
    "array": (['[{"a": 1}, {"a": 2}]', ' {\n"a": 3} '], [{"a": 1}, {"a": 2}, {"a": 3}]),
}


@pytest.fixture(params=[1, 2, 100], autouse=True)
def texts_at_once(request, monkeypatch):
    monkeypatch.setattr(json_rows, "_TEXTS_AT_ONCE", request.param)


@pytest.mark.parametrize(("texts", "rows"), SOUND.values(), ids=SOUND)
def test_types_are_those_of_spark(texts, rows):
    table, bad = parsed(pa.array(texts))

    assert (repr(table.to_pylist()), len(bad)) == (repr(rows), 0)


@pytest.mark.parametrize(
    "text",
    [
        *(None, b"", b"null", b"[]", b"7", b"plain", b'{"a": 1', b'{"a": 1} {"a": 2}', b'{"a": {}', b'{"A": 1}'),
        *(
            b'{"": 1}',
            b'{"b": "\xff"}',
            rb'{"b": "\ud800"}',
            pytest.param(b'{"b":' * 9999 + b"1" + b"}" * 9999, id="deep"),
        ),
    ],
)
def test_a_bad_text_is_set_apart(text):
    table, bad = parsed(pa.array([b'{"a": 1}', text, b'{"a": 2}']))

    assert (table.to_pylist(), bad.to_pylist()) == ([{"a": 1}, {"a": 2}], [text])


@pytest.mark.parametrize("texts", [[], ["x", "y"], ["{}"]])
def test_texts_that_give_no_column_are_all_bad(texts):
    table, bad = parsed(pa.array(texts, pa.string()))

    assert (table.num_columns, bad.to_pylist()) == (0, texts)


def test_sound_texts_are_not_decoded_in_python(monkeypatch):
    texts = [json.dumps({"id": n, "at": "2024-03-14 09:30:00", "tags": {"z": [n], "a": n / 2}}) for n in range(5)]
    monkeypatch.setattr(json_rows, "_objects", None)

    assert parsed(pa.array(texts))[0].to_pylist() == list(map(json.loads, texts))
