import io
from pathlib import Path

import pytest

from dq_task.inputs.documents import MAX_BYTES, json_value, load_document
from tests.dq_task.inputs.samples import complaint_about

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(content):
        Path("f").write_bytes(content if isinstance(content, bytes) else content.encode())
        return "f"

    return write


@pytest.mark.parametrize(
    "text, value",
    [
        ("v: [no, on, NO, True]", ["no", "on", "NO", "True"]),
        ("v: [010, 0x1F, 1_000, 1e3, 12:30, 2024-03-14]", ["010", "0x1F", "1_000", "1e3", "12:30", "2024-03-14"]),
        ("v: [1, -2.5, 1.10, '1', !!str 1]", [1, -2.5, "1.10", "1", "1"]),
        ("v: [true, false, null, ~, 'null']", [True, False, None, None, "null"]),
        ("a: &a {x: 1, y: 2}\nv: {<<: *a, y: 3}", {"x": 1, "y": 3}),
        ("v: {'<<': 3}", {"<<": 3}),
        ("---\nv: 1\n---\n", 1),
        ('{\n\t"v": [0.12345678901234567890, "\\ud83d\\ude00"]}', ["0.12345678901234567890", "😀"]),
        ('{"v": [1, 2,],}', [1, 2]),
    ],
)
def test_values_are_not_retyped(save, text, value):
    assert json_value(load_document(save(text)).values["v"]) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_saved_on_windows(save, encoding):
    assert load_document(save("a: 订单\r\nb: x\r\n".encode(encoding))).values == {"a": "订单", "b": "x"}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a: b")))
    document = load_document("-")
    assert (document.label, document.values) == ("standard input", {"a": "b"})


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("# nothing", "f: the file is empty"),
        ("- a", "f: a suite or a task form must be a mapping"),
        ("a: 1", "f: this is neither a suite"),
        ("readers: []", "f: this is a compiled job"),
        ("a: 1\na: 2", "f:2: a is given twice"),
        ('{"a": 1, "a": 2}', "f:1: a is given twice"),
        ("a: 1\n---\nb: 2", "f:2: a file may hold only one YAML document"),
        ("a:\n\t- b", "f:2: this is not valid YAML: this line is indented with a tab"),
        ("```yaml\na: 1\n```", "f:1: this is not valid YAML: remove the lines of ```"),
        ("a:\xa01\nb: 2", "f:1: this is not valid YAML: this line has a no-break or full-width space"),
        ("a: 1\nb：2\nc: 3", "f:2: this is not valid YAML: this line has a full-width colon"),
        ("a: \0", "f: this is not valid YAML: it holds a control character"),
        ("a: *b", "f:1: *b refers to no earlier anchor"),
        ("a: &a [*a]", "f:1: *a refers to no earlier anchor"),
        ("a: !!python/name:os.getcwd", "f:1: YAML tags are not read"),
        ('{"a": 1\n"b": 2}', "f:2: this is not valid JSON"),
        ('{\n// note\n"a": 1}', "f:2: JSON has no comments"),
        ('{"a": 1, /* note */ "src_filter": "x"}', "f:1: JSON has no comments"),
        ('{"a": "\\ud800"}', "f: '\\ud800' holds half a character"),
        ("a: 1\nb: 订单".encode("gbk"), "f:2: the file is not in UTF-8"),
        ("a: 1".encode("utf-16"), "f:1: the file is not in UTF-8"),
        pytest.param("#" * (MAX_BYTES + 1), "f: the file is larger than the limit of 10,000,000 bytes", id="size"),
        pytest.param("a: " + "[" * 40 + "]" * 40, "f:1: the values are nested too deeply", id="deep YAML"),
        pytest.param('{"a": ' + "[" * 40 + "]" * 40 + "}", "f: the values are nested too deeply", id="deep JSON"),
        pytest.param('{"a": ' + "[" * 200_000, "f: the values are nested too deeply", id="deeper JSON"),
        pytest.param(ALIASES, "f: there are too many values", id="aliases"),
    ],
)
def test_malformed_files(save, content, complaint):
    assert complaint_about(save(content)).startswith(complaint)


def test_a_missing_file(tmp_path):
    assert complaint_about(tmp_path / "f") == f"{tmp_path}/f: the file cannot be read: No such file or directory"


def test_every_mistake_is_told_at_once_with_file_line_field_and_nearest_choice(save):
    text = """\
datasource: shpo
table: orders
checks:
  - {rule: not_nul, column: id}
  - rule: not_null
    colum: id
    on_failure: alret
"""
    assert complaint_about(save(text)).splitlines() == [
        "f:1: datasource: shpo is not a datasource in dq.yaml. Did you mean shop?",
        "f:4: checks[0].rule: not_nul is not a rule. Did you mean not_null?",
        "f:5: checks[1].column: is missing",
        "f:6: checks[1].colum: is not a known key. Did you mean column?",
        "f:7: checks[1].on_failure: alret is not a strategy. Did you mean alert?",
    ]
