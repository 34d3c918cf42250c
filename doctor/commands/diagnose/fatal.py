"""Picks, from all that a log complains of, what ended the run."""

from __future__ import annotations

from dataclasses import replace

from .failures import is_echo, lines_of_stage
from .parsers import find_refusals
from .quotes import quoted_messages
from .tracebacks import Error, LogLine, find_errors

_MAX_ERRORS = 100  # from the start, and as many from the end


def fatal_errors(by_process: list[list[LogLine]]) -> list[Error]:
    """Returns an exception or a refusal, or else a signal, or else whatever else may speak of an error."""
    errors = _errors(by_process)
    raised = [error for error in errors if error.raised and not is_echo(error)]
    uncaught = {error.chain for error in raised if not error.caught}
    ended = {error.process for error in raised if error.chain in uncaught}
    # What a worker logs is often all there is of an error that the main process only sums up.
    chosen = [error for error in raised if error.chain in uncaught or (ended and error.process not in ended)]
    verdicts = lines_of_stage(by_process, "verdict")
    found = [*_of_first_rank(chosen), *verdicts] or _without_exception(by_process, errors, raised)
    ranks = {error.rank for error in (*errors, *found) if error.raised}
    return (
        found if len(ranks - {None}) > 1 else [replace(error, rank=None) if error.process else error for error in found]
    )


def _without_exception(by_process: list[list[LogLine]], errors: list[Error], caught: list[Error]) -> list[Error]:
    signals, asides = (list(lines_of_stage(by_process, stage)) for stage in ("signal", "aside"))
    if signals or asides:  # a launcher kills the ranks that are left, so only the first line counts
        return _in_order([*signals, *asides])[:1]
    return _of_first_rank(caught) or [*errors, *quoted_messages(by_process)]


def _errors(by_process: list[list[LogLine]]) -> list[Error]:
    errors = {error.number: error for error in find_errors(by_process)}
    refusals = {error.statement: error for lines in by_process for error in reversed(list(find_refusals(lines)))}
    for refusal in refusals.values():
        if refusal.number not in errors or not errors[refusal.number].raised:
            errors[refusal.number] = refusal
    found = _in_order(list(errors.values()))
    return found if len(found) <= 2 * _MAX_ERRORS else [*found[:_MAX_ERRORS], *found[-_MAX_ERRORS:]]


def _in_order(errors: list[Error]) -> list[Error]:
    return sorted(errors, key=lambda error: error.number)


def _of_first_rank(errors: list[Error]) -> list[Error]:
    """torchrun's "Root Cause" is the lowest rank that had ended when it looked, so the log's order decides."""
    first = next((error.rank for error in errors if error.rank is not None), None)
    return [error for error in errors if error.rank in (None, first)]
