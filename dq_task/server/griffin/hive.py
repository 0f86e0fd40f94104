"""Hive's metadata."""

from typing import Annotated

from fastapi import APIRouter, Query

from dq_task.server.arguments import Caller, TheRuns, TheSite
from dq_task.server.measures import hive

router = APIRouter(prefix="/metadata/hive", tags=["metadata"])

Name = Annotated[str, Query(min_length=1)]


@router.get("/dbs")
def list_databases(site: TheSite, runs: TheRuns, who: Caller) -> list[str]:
    return hive.database_names(site, runs, who)


@router.get("/tables/names")
def list_table_names(site: TheSite, runs: TheRuns, who: Caller, db: Name) -> list[str]:
    return hive.table_names(site, runs, who, db)


@router.get("/tables")
def list_tables(site: TheSite, runs: TheRuns, who: Caller, db: Name) -> list[hive.Table]:
    return hive.tables(site, runs, who, db)


@router.get("/table")
def read_table(site: TheSite, runs: TheRuns, who: Caller, db: Name, table: Name) -> hive.Table:
    return hive.table(site, runs, who, db, table)


@router.get("/dbs/tables")
def list_all_tables(site: TheSite, runs: TheRuns, who: Caller) -> dict[str, list[hive.Table]]:
    return hive.all_tables(site, runs, who)


@router.get("/dbs/tables/names")
def list_all_table_names(site: TheSite, runs: TheRuns, who: Caller) -> dict[str, list[str]]:
    return hive.all_table_names(site, runs, who)
