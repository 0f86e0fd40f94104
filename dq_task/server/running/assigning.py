"""Gathers all that a worker needs for an order, as things stand now."""

from dataclasses import replace

from dq_task.server.access.griffin_guard import refuse_foreign_metrics
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.saved import load_saved
from dq_task.server.refusals import ForbiddenError
from dq_task.server.running.orders import Order
from dq_task.server.running.performing import Assignment
from dq_task.server.site import Site


def assignment_of(site: Site, who: Principal | None, order: Order, workers: int) -> Assignment:
    if who is None:
        raise ForbiddenError("its user is disabled", "该用户已被停用")
    refuse_file(who, order)
    author_id, saved_id = order.griffin.author_id if order.griffin else None, order.saved_id
    if saved_id is not None:
        saved = load_saved(site, who, saved_id)
        defaults = [f"{name}={value}" for name, value in saved.parameters.items()]
        options = order.options.model_copy(update={"p": [*defaults, *order.options.p]})  # the last value wins
        order = replace(order, document=saved.document, name=saved.name, saved_id=None, options=options)
        author_id = saved.author_id
    if call := order.griffin:
        site.transact(lambda connection: refuse_foreign_metrics(connection, who, call.name))
    answerable = (who,) if author_id is None or author_id == who.id else (who, _author(site, author_id))
    return Assignment(order, answerable, current_config(site), workers, saved_id)


def _author(site: Site, id: int) -> Principal:
    author = site.transact(lambda connection: principal_of(connection, id))
    if author is None:
        raise ForbiddenError("its author is disabled; save it again", "其作者已被停用，请重新保存")
    return author


def refuse_file(who: Principal, order: Order) -> None:
    """A complaint about a file may quote it, and the folder may hold data."""
    if order.file and not who.is_admin:
        raise ForbiddenError(
            "only an admin may name a file on the server; send the checks, or save them",
            "只有管理员可以指定服务器上的文件；请直接提交或先保存检查",
        )
