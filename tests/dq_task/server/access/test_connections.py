import pytest

from dq_application.job.database import Database
from dq_task.errors import InputError
from dq_task.server.access.connections import vet_connection


@pytest.mark.parametrize(
    "url",
    [
        "mysql+pymysql://reader:secret@db:3306/shop",
        "jdbc:mysql://db/销售?useSSL=false&serverTimezone=GMT%2B8&allowLoadLocalInfile=false&autoDeserialize=false",
        "postgresql://[::1]/shop?sslmode=require&currentSchema=a,b",
        "jdbc:hive2://db:10000/shop;principal=hive/_HOST@CORP?tez.queue.name=etl",
        "jdbc:sqlserver://db\\main;databaseName=shop;encrypt=true",
        "jdbc:oracle:thin:@db:1521:shop",
        "trino+https://db/lake/shop?accessToken=a.b-c=",
        "clickhouse://db/shop?ssl=true",
        "sqlite:///data/shop.db",
    ],
)
def test_usual_urls_are_accepted(url):
    vet_connection(Database.from_url(url))


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:mysql://db/shop?allowLoadLocalInfile=true",
        "jdbc:mysql://db/shop?ALLOWLOADLOCAL%49NFILE=yes",
        "jdbc:mysql://db/shop?autoDeserialize=false&autodeserialize=true",
        "jdbc:mysql://db/shop?queryInterceptors=a.Secret",
        "jdbc:mysql://db/shop?useSSL=false;socketFactory=a.Secret",
        "jdbc:mysql://db/shop?useSSL=false%26autoDeserialize=true",
        "jdbc:mysql://db/shop;allowLoadLocalInfile=true",
        "jdbc:mysql://db/shop%3FautoDeserialize=true",
        "jdbc:mysql://(host=db,autoDeserialize=true)/shop",
        "jdbc:mysql://address=(host=db)(autoDeserialize=true)/shop",
        "mysql://db/shop?init_command=Secret",
        "mysql://db/shop?ssl_ca=/Secret",
        "mysql://db/shop?unix_socket=/Secret",
        "mysql://db/shop?driver=a.Secret",
        "mysql://db/shop?sessionInitStatement=Secret",
        "postgresql://db/shop?sslfactory=a.Secret",
        "postgresql://db/shop?loggerFile=/Secret",
        "postgresql://db/shop?passfile=/Secret",
        "postgresql://db/shop?service=Secret",
        "postgresql://db/shop?options=-csession_preload_libraries=Secret",
        "postgresql://db/shop?currentSchema=a%09-cSecret=1",
        "postgresql://%2Fsockets/shop",
        "jdbc:hive2://db/shop?hive.exec.pre.hooks=a.Secret",
        "jdbc:hive2://db/shop;initFile=/Secret",
        "jdbc:sqlserver://db;databaseName=shop;socketFactoryClass=a.Secret",
        "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=db)(PORT=1521))(MY_WALLET_DIRECTORY=/Secret)(SID=shop))",
        "oracle://db/shop?wallet_location=/Secret",
        "trino://db/lake/shop?SSLTrustStorePath=/Secret",
        "jdbc:sqlite:shop.db?enable_load_extension=true",
        "jdbc:sqlite::resource:Secret",
        "jdbc:h2:mem:shop;INIT=Secret",
        "duckdb:///shop?plugin=Secret",
    ],
)
def test_what_may_load_a_file_or_code_is_refused(url):
    with pytest.raises(InputError) as refusal:
        vet_connection(Database.from_url(url))
    assert "Secret" not in str(refusal.value)
