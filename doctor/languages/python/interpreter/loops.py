"""Loops: the rounds that are known one by one, and then any number more."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from .branches import Flow, blur, fork
from .containers import iterate
from .errors import Raised
from .operators import truth
from .values import Frame, Items, Value, now

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_ROUNDS = 1000  # of a loop over known items in a library
_MAX_REPEATS = 5  # of a library's loop over a range, such as that over a model's layers
_MAX_BLURRING_ROUNDS = 3  # of a loop over what is not known
_MAX_PROJECT_ROUNDS = 12  # of a loop in the project, whose longer loops are its training
_SHORT_LOOP, _MAX_SHORT_ROUNDS = 10, 100  # lines, and rounds: such a loop may declare a flag for each setting


def run_loop(it: Interpreter, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> Flow:
    """Follows the rounds that are known one by one, and then the body once for all the others."""
    before, earlier = (it.decided, it.heap.since), frame.leaves
    frame.leaves = set()
    try:
        try:
            flow = _rounds(it, node, frame)
        except Raised:
            if not frame.leaves - {Flow.RETURN}:
                raise
            flow = Flow.BREAK  # only the runs that did not leave the round earlier have raised
            frame.leaves.add(Flow.BREAK)
            it.may_raise()
        may_break, may_return = Flow.BREAK in frame.leaves, Flow.RETURN in frame.leaves
        if frame.leaves - {Flow.RETURN}:
            blur(it, [node], frame)
    finally:
        earlier |= frame.leaves & {Flow.RETURN}
        frame.leaves = earlier
        it.decided, it.heap.since = before
    if flow is Flow.RETURN and not may_break:
        return flow
    if may_return or flow is Flow.RETURN:
        frame.leaves.add(Flow.RETURN)
        it.doubt()
    if not node.orelse or (flow is not Flow.NEXT and not may_break):
        return Flow.NEXT
    finish = partial(it.execute, node.orelse, frame)
    return fork(it, [finish, lambda: Flow.NEXT], frame) if may_break else finish()


def _walks_by_index(source: ast.expr) -> bool:
    """Whether it is `range(len(items))`, which visits known items and does not merely repeat."""
    last = source.args[-1] if isinstance(source, ast.Call) and source.args else None
    return isinstance(last, ast.Call) and isinstance(last.func, ast.Name) and last.func.id == "len"


def _rounds(it: Interpreter, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> Flow:
    in_project = frame.module.in_project
    if isinstance(node, ast.While):
        source, items, starts = None, Items(open_=True), truth(it, it.evaluate(node.test, frame))
        if starts is False:
            return Flow.NEXT
    else:
        source = it.evaluate(node.iter, frame)
        repeats = isinstance(source, range) and bool(source[1 if in_project else _MAX_REPEATS :])
        repeats &= in_project or not _walks_by_index(node.iter)
        items = iterate(it, source[:1] if repeats else source)
        items.open |= repeats
        is_short = (node.end_lineno or 0) - node.lineno < _SHORT_LOOP
        limit = _MAX_ROUNDS if not in_project else _MAX_SHORT_ROUNDS if is_short else _MAX_PROJECT_ROUNDS
        if len(items) > limit or (items.open and not it.strict):
            for item in items:
                it.heap.lose(item)
            items = Items(open_=True)
    for item in _while_unchanged(it, source, items):
        start = it.decided, it.heap.since
        it.assign(node.target, item, frame)  # type: ignore[union-attr]  # a `while` has no known items
        flow = it.execute(node.body, frame)
        if Flow.CONTINUE in frame.leaves:
            frame.leaves.remove(Flow.CONTINUE)
            blur(it, node.body, frame)
            if flow in (Flow.BREAK, Flow.RETURN):
                frame.leaves.add(flow)
            elif not frame.leaves:
                it.decided, it.heap.since = start
        elif flow in (Flow.BREAK, Flow.RETURN):
            return flow
    if items.open:
        _any_rounds(it, node, frame)
    return Flow.NEXT


def _while_unchanged(it: Interpreter, source: Value, items: Items) -> Iterator[Value]:
    """Yields a loop's known items. Once its body has changed the list, or taken from the iterator, the rest is open."""
    if type(source) is not Items or not it.frame.module.in_project:
        yield from items
        return
    for item in items:
        if source.kind == "iterator" and source and it.heap.is_exact(source):
            del source[0]
        size = len(source), source.open
        yield item
        if size != (len(source), source.open):
            items.open = True
            for other in items:
                it.heap.lose(other)
            return


def _any_rounds(it: Interpreter, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> None:
    """Repeats the body until nothing more from before it becomes unknown. For the rules' facts a loop is taken to run.

    While a loop around it is being repeated, that loop does the repeating for both.
    """
    muted, heap = it.recorder.muted, it.heap
    oldest_changed = heap.oldest_changed
    frame.leaves.add(Flow.CONTINUE)
    try:
        for _ in range(1 if muted else _MAX_BLURRING_ROUNDS):
            blur(it, [node], frame)
            oldest_changed = min(oldest_changed, heap.oldest_changed)
            start = heap.since = heap.oldest_changed = now()
            it.decided &= not it.strict
            try:
                if isinstance(node, ast.While):
                    it.evaluate(node.test, frame)
                frame.leaves.add(it.execute(node.body, frame))
            except Raised as error:
                it.may_exit(error)
                it.may_raise()
            if heap.oldest_changed >= start:
                break
            it.recorder.muted = True
    finally:
        it.recorder.muted, heap.oldest_changed = muted, min(oldest_changed, heap.oldest_changed)
