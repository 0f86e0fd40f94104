"""The rules that a suite can use."""

from fastapi import APIRouter

from dq_task.server.arguments import TheSite, WantedPage
from dq_task.server.catalogue import rules
from dq_task.server.values import Page

router = APIRouter(tags=["rules"])


@router.get("/rules")
def list_rules(site: TheSite, paging: WantedPage) -> Page[rules.RuleDescription]:
    return paging.of(rules.list_rules(site))


@router.get("/rules/{name}")
def read_rule(site: TheSite, name: str) -> rules.RuleDescription:
    return rules.read_rule(site, name)
