from pathlib import Path

import pytest

from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.launchers.cluster import ClusterSettings

AWKWARD_PASSWORD = 'p$x@1#%2F+ "q\\/?&:密${env:HOME}'


@pytest.fixture
def config(tmp_path):
    def load(text):
        (tmp_path / "dq.yaml").write_text(text, encoding="utf-8")
        return load_config(tmp_path / "dq.yaml")

    return load


def test_no_file_is_needed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQ_CONFIG", raising=False)
    config = load_config(None)
    assert str(config.store) == f"sqlite:///{tmp_path}/.dq/store.db"
    assert config.error_rows == f"{tmp_path}/.dq/errors"
    assert list(config.alert_groups) == ["default"]


def test_the_option_wins_over_the_variable_and_that_over_the_working_folder(tmp_path, monkeypatch):
    for name, zone in {"dq.yaml": "UTC", "variable.yaml": "Asia/Tokyo", "option.yaml": "Asia/Shanghai"}.items():
        (tmp_path / name).write_text(f"timezone: {zone}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DQ_CONFIG", "variable.yaml")
    assert load_config("option.yaml").timezone.key == "Asia/Shanghai"
    assert load_config(None).timezone.key == "Asia/Tokyo"
    monkeypatch.delenv("DQ_CONFIG")
    assert load_config(None).timezone.key == "UTC"


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(InputError, match=r"typo\.yaml"):
        load_config(tmp_path / "typo.yaml")


def test_relative_paths_sit_beside_the_file(config, tmp_path):
    loaded = config("""
store: sqlite:///results.db
error_rows: bad
spark: {jars: drivers}
datasources: {lake: {path: data/}, small: {id: 7, url: "sqlite:///small.db"}}
""")
    assert Path(loaded.store.name) == tmp_path / "results.db"
    assert Path(loaded.error_rows) == tmp_path / "bad"
    assert ClusterSettings(loaded).places("jars") == [str(tmp_path / "drivers")]
    assert loaded.datasource("lake") == tmp_path / "data"
    assert Path(loaded.datasource("small").name) == tmp_path / "small.db"
    assert (loaded.datasource_name(7), loaded.datasource_name(8)) == ("small", None)


@pytest.mark.parametrize(
    "entry",
    [
        '{url: "mysql://reader@db/shop", password: "${env:SECRET}"}',
        '{url: "mysql://reader@db/shop", password: "${file:secret.txt}"}',
        '"mysql://reader:${env:SECRET}@db/shop"',
        '"mysql://${env:LOGIN}:${file:secret.txt}@${env:ADDRESS}/shop"',
        '"jdbc:mysql://db/shop?user=reader&password=${env:SECRET}&useSSL=false"',
    ],
)
def test_a_password_may_hold_any_character(config, tmp_path, monkeypatch, entry):
    for name, value in {"SECRET": AWKWARD_PASSWORD, "LOGIN": "reader", "ADDRESS": "db:3306"}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "secret.txt").write_text(f"{AWKWARD_PASSWORD}\n", encoding="utf-8")
    shop = config(f"datasources: {{shop: {entry}}}").datasource("shop")
    assert (str(shop), shop.user, shop.password) == ("mysql://db:3306/shop", "reader", AWKWARD_PASSWORD)
    assert shop.password_variable == "DQ_PASSWORD_SHOP"


@pytest.mark.parametrize("password", ["0123", "no", "true", "1.10", "1_000", "12:30", "2024-03-14"])
def test_an_unquoted_password_stays_as_typed(config, password):
    assert config(f"store:\n  url: mysql://dq@db/dq\n  password: {password}").store.password == password


def test_a_secret_is_read_only_when_it_is_used(config):
    loaded = config('datasources: {shop: "mysql://r:${env:NOT_SET}@db/shop", lake: {path: /lake}}')
    assert loaded.datasource("lake") == Path("/lake")
    with pytest.raises(InputError, match=r"dq\.yaml: datasources\.shop\.url: set the environment variable NOT_SET"):
        loaded.datasource("shop")


@pytest.mark.parametrize(
    "store", ['{url: "mysql://dq@db/dq", password: "${env:NOT_SET}"}', "mysql://dq:${env:NOT_SET}@db/dq"]
)
def test_the_address_of_the_store_needs_no_password(config, store):
    address = config(f"store: {store}").store_address
    assert (str(address), address.password_variable) == ("mysql://db:3306/dq", "DQ_STORE_PASSWORD")


def test_no_two_datasources_share_a_password_variable(config):
    names = ["a-b", "a_b", "订单", "用户"]
    loaded = config("datasources:\n" + "".join(f"  {name}: mysql://u:p@db/x\n" for name in names))
    assert len({loaded.datasource(name).password_variable for name in names}) == 4


def test_printed_spark_settings_hold_no_secret(config, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    loaded = config('spark: {conf: {spark.driver.memory: 2g, spark.x: "${env:KEY}", fs.s3a.secret.key: hunter2}}')
    assert ClusterSettings(loaded).conf()["spark.x"] == "hunter2"
    assert ClusterSettings(loaded).printable_conf() == {"spark.driver.memory": "2g"}


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("datasource: {shop: {path: x}}", "Did you mean datasources?"),
        ("datasources: {shop: {url: 'mysql://db/x', pasword: hunter2}}", "Did you mean password?"),
        ("datasources: {shop: {url: 'mysql://db/x', password: a,hunter2}}", "quotes"),
        ("datasources: {shop: {id: 1}}", "datasources.shop: needs either `url` or `path`"),
        ("datasources: {shop: {id: hunter2, path: x}}", "datasources.shop.id"),
        ("datasources: {a: {id: 1, path: x}, b: {id: 1, path: y}}", "a and b both have the id 1"),
        ("alerts: {default: [{type: wecon, url: hunter2}]}", "Did you mean wecom?"),
        ("store: {url: 'mysql://db/x', password: [hunter2]}", "store.password"),
        ("store: {url: 'mysql://db/x', password: *hunter2}", "dq.yaml:1"),
        ("store: {url: 'mysql://db/x', password: !hunter2 x}", "dq.yaml:1"),
        ("store: 'mysql://u:hunter2@db/x", "dq.yaml:1"),
        ("store: mysq://u:hunter2@db/x", "Did you mean mysql?"),
        ("store: mysql://u:hunter2/x@db/x", "store.url"),
        ("store: mysql://u:hunter2@db", "names no database"),
        ("timezone: UTC\ntimezone: Asia/Tokyo", "twice"),
        ("timezone: Asia/Shanghia", "Did you mean Asia/Shanghai?"),
        ("forms_from: latest", "forms_from"),
        ("- hunter2", "mapping"),
    ],
)
def test_a_mistake_is_named_without_the_secret(config, text, complaint):
    with pytest.raises(InputError) as raised:
        loaded = config(text)
        _ = loaded.store, loaded.timezone, loaded.forms_from
    assert "dq.yaml" in str(raised.value)
    assert complaint in str(raised.value)
    assert "hunter2" not in str(raised.value)
