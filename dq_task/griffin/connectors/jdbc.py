"""The `jdbc` connector. Its `where` and `sql` are the database's own SQL."""

from dataclasses import replace
from pathlib import Path

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.model import JdbcReader
from dq_application.sql.parsing import bare, parse_expression, parse_query
from dq_task.errors import Place
from dq_task.griffin.connectors.tables import DEFAULT, table_in, use_datasource
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import Part, read_part, within, wrong


class Settings(Part):
    datasource: str = ""
    """Ours: one of dq.yaml, in place of `url` and its login."""
    url: str = ""
    user: str = ""
    password: str = ""
    driver: str = ""
    database: str = DEFAULT
    tablename: str = ""
    table_name: str = ""
    where: str = ""
    sql: str = ""

    def login(self, draft: Draft, place: Place) -> Database:
        if bool(self.url) == bool(self.datasource):
            raise wrong(place, "needs either `url`, or the name of a `datasource` in dq.yaml")
        if self.datasource:
            source = use_datasource(draft, self.datasource, within(place, "datasource"))
            if not isinstance(source, Database):
                raise wrong(within(place, "datasource"), f"{self.datasource} is a folder, and no database")
            return source
        try:
            database = Database.from_url(self.url, self.user, self.password)
        except InvalidJobError as error:
            raise wrong(within(place, "url"), str(error)) from None
        if database.kind == "sqlite":
            return replace(database, name=str(Path(database.name).absolute()))
        # Of the kinds that dq knows, it finds whichever driver is there.
        return replace(database, driver=self.driver) if database.other_url and self.driver else database

    def table(self, database: Database, place: Place, key: str) -> str:
        if not (name := self.tablename or self.table_name):
            raise wrong(within(place, key), "is missing")
        try:
            return table_in(database, self.database or DEFAULT, name)
        except InvalidJobError as error:
            raise wrong(place, str(error)) from None


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    place = within(place, "config")
    settings = read_part(Settings, connector.config, place)
    database = settings.login(draft, place)
    key, sql = ("sql", settings.sql) if settings.sql.strip() else ("where", settings.where)
    try:
        if key == "sql" or sql.strip():
            (parse_query if key == "sql" else parse_expression)(sql, database.kind)
        sql = bare(sql, database.kind)
    except InvalidJobError as error:
        raise wrong(within(place, key), str(error)) from None
    if key == "sql":
        from dq_task.griffin.connectors.query_types import typed_rows

        return typed_rows(draft, database, sql)
    table = settings.table(database, place, "tablename")
    return draft.read(table, JdbcReader("", database, table, where=sql))
