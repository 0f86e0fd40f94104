"""Runs a Griffin measure for `dq griffin`, and turns each way that it can end into Griffin's exit status."""

from dataclasses import replace
from functools import partial

from dq_task.cli.progress import spinner
from dq_task.cli.result_output import own_view
from dq_task.cli.streams import complain, show, show_json_text
from dq_task.configuration.config import load_config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.griffin.definition import Definition
from dq_task.griffin.findings import RunError
from dq_task.griffin.loading import ProcessTypeError, load_definition, load_env
from dq_task.griffin.venue import Venue
from dq_task.results import ExitStatus, exact_json
from dq_task.store.errors import StoreError

_STREAM_CRASHED, _RUN_FAILED, _UNKNOWN_PROCESS_TYPE, _WRONG_FILE = 1, 251, 252, 254


def run_measure(
    env: str,
    measure: str,
    config_path: str | None,
    engine: str,
    as_json: bool,
    until_idle: bool,
    accept_lost_state: bool,
) -> int:
    failed = _RUN_FAILED
    try:
        config = load_config(config_path)
        venue, definition = Venue(config, load_env(env, config), engine), load_definition(measure, config)
        if definition.is_streaming:
            failed = _STREAM_CRASHED
            return _stream(definition, venue, as_json, until_idle, accept_lost_state)
        return _batch(definition, venue, as_json)
    except InputError as error:
        complain(str(error))
        return _UNKNOWN_PROCESS_TYPE if isinstance(error, ProcessTypeError) else _WRONG_FILE
    except RunError as error:
        complain(str(error))
    except StoreError as error:
        complain(f"the store failed: {error}")
    except Exception as error:
        complain(describe_crash(error))
    return failed


def _batch(definition: Definition, venue: Venue, as_json: bool) -> int:
    from dq_task.griffin.batch import run_batch

    has_console = False

    def say(words: str) -> None:
        nonlocal has_console
        has_console = True
        show(words, on_stderr=as_json)

    with spinner() as progress:
        outcome = run_batch(definition, replace(venue, progress=progress), say)
    if as_json:
        _show_json(outcome.documents)
    elif not has_console:
        for document in outcome.documents:
            _show_json(document)
    if outcome.verdicts is None:
        return 0
    from dq_task.printing.printout import printout_of

    show(printout_of(outcome.verdicts, own_view()).output, on_stderr=as_json)
    status = outcome.verdicts.exit_status
    return _RUN_FAILED if status == ExitStatus.COULD_NOT_RUN else int(status)


def _stream(definition: Definition, venue: Venue, as_json: bool, until_idle: bool, accept_lost_state: bool) -> int:
    """Its JSON is one document on each line."""
    from dq_task.griffin.streaming import run_stream

    say, on_document = partial(show, on_stderr=as_json), _show_json if as_json else lambda _: None
    run_stream(definition, venue, say, on_document, until_idle, accepts_lost_state=accept_lost_state)
    return 0


def _show_json(value: object) -> None:
    show_json_text(exact_json(value))
