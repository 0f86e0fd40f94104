"""The rules that a suite can use."""

from fastapi import APIRouter

from dq_task.server.arguments import Caller, TheSite, WantedPage
from dq_task.server.catalogue import rules
from dq_task.server.values import Page

router = APIRouter(tags=["rules"])


@router.get("/rules")
def list_rules(site: TheSite, who: Caller, paging: WantedPage) -> Page[rules.RuleDescription]:
    return paging.of(rules.list_rules(site, who))


@router.get("/rules/{name}")
def read_rule(site: TheSite, who: Caller, name: str) -> rules.RuleDescription:
    return rules.read_rule(site, who, name)
