"""Finds what is wrong with nodes as they are saved. Each run is vetted again, with the rights of that moment."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from dq_task.configuration.config import Config
from dq_task.errors import InputError, mistakes_of
from dq_task.inputs.documents import load_document
from dq_task.runner.business_time import business_time
from dq_task.runner.preparation import Preparation
from dq_task.server.access.guard import admit, vet
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import ForbiddenError
from dq_task.server.site import Site
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.graph import Node
from dq_task.server.workflows.projects import owner_of, project_of

_OPEN_PARAMETER = re.compile(r"\$\{.+\} has no value")


def vet_nodes(
    site: Site, who: Principal, project_code: int, nodes: Iterable[Node], parameters: Mapping[str, str]
) -> None:
    owner = site.transact(lambda connection: owner_of(connection, project_of(connection, who, project_code).owner_id))
    config = current_config(site)
    for node in nodes:
        try:
            _vet(owner, node, config, node.unshadowed(parameters))
        except ForbiddenError as error:
            raise ForbiddenError(f"node {node.name}: {error}", f"节点 {node.name}：{error.words.chinese}") from None
        except InputError as error:
            # A start may yet give a parameter its value.
            if mistakes := [each for each in mistakes_of(error) if not _OPEN_PARAMETER.search(each.complaint)]:
                raise CodedError(Status.BAD_NODE, "\n".join(map(str, mistakes))) from None


def _vet(owner: Principal, node: Node, config: Config, parameters: Mapping[str, str]) -> None:
    documents = [replace(load_document(node.document()), label=f"node {node.name}", lines={})]
    preparation = Preparation.of(vet(owner, documents[0], config), parameters)
    now = business_time(None, config.timezone)
    (attempt,) = preparation.attempts(documents, preparation.read(documents, now), now)
    admit(owner, [attempt])
    attempt.check_sql()
