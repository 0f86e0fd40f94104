"""`dq alerts`."""

import click

from dq_task.cli.options import config_option
from dq_task.cli.streams import show
from dq_task.text import counted


@click.command("alerts")
@config_option
def command(config: str | None) -> int:
    """Send the alerts that earlier runs could not deliver.

    Any `dq run` does this too. The exit status is 3 if some still cannot be sent.
    """
    from dq_task.alerts.delivery import count_unsent, deliver
    from dq_task.configuration.config import load_config
    from dq_task.printing.run_text import alerts_text
    from dq_task.results import Delivery, ExitStatus
    from dq_task.store.errors import StoreError
    from dq_task.store.timed_store import TimedStore

    settings = load_config(config)
    settings.make_home(settings.store.name)
    with TimedStore(settings.store) as store:
        delivery = deliver(lambda _: None, settings, store, only_due=False)
        own, others = count_unsent(settings, store)
    if delivery != Delivery():
        show(alerts_text(delivery))
    if store.error:
        raise StoreError(store.error)
    if own:
        show(f"Still waiting: {counted(own, 'alert')}.")
    if others:
        show(f"Waiting for a channel that {settings.file} does not have: {counted(others, 'alert')}, in dq_alert.")
    if delivery == Delivery() and not own and not others:
        show("No alert is waiting.")
    return ExitStatus.COULD_NOT_RUN if delivery.undelivered else ExitStatus.OK
