"""Changes to objects and names.

Where a branch cannot be decided, both sides are followed. A change that one of them makes to an object from before the
branch may or may not happen, so what it changes becomes unknown. An object that was born inside the branch is exact.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ....core.model import UNKNOWN
from .values import MISSING, Frame, Instance, Items, Table, Value, content, now, same


class Heap:
    def __init__(self) -> None:
        self.since = 0  # when the innermost undecided branch began
        self.risk = 0  # when something first ran that may have jumped to the handler of the `try` around it
        self.loads: list[tuple[int, int]] = []  # the times at which libraries' modules ran; what they made lasts
        self.oldest_changed = 0  # when the oldest object was born of which something has lately become unknown
        self.escaped: list[Instance] = []
        self._blinded: dict[Value, tuple[int, int]] = {}  # by attribute: of how many of those it is unknown, since when

    def is_exact(self, target: Items | Table | Frame) -> bool:
        """Whether a change to it happens on every path on which it exists."""
        start = max(self.since, self.risk)
        if not start:
            return True
        if target.born < start:
            return False
        for first, last in reversed(self.loads):
            if last < target.born:
                break
            if start < first <= target.born:
                return False
        return True

    def store(self, table: Table, key: Value, value: Value) -> None:
        if key in self._blinded and table.born < self._blinded[key][1]:
            del self._blinded[key]
        if self.is_exact(table):
            table[key] = value
            table.doubtful.discard(key)
            return
        old = table.get(key, MISSING)
        if old is MISSING:
            table.doubtful.add(key)
        table[key] = self._blurred(table, old, value)

    def remove(self, table: Table, key: Value) -> None:
        self._blinded.pop(key, None)
        if self.is_exact(table):
            table.pop(key, None)
            table.doubtful.discard(key)
        elif key in table:
            table[key] = self._blurred(table, table[key], UNKNOWN)
            table.doubtful.add(key)

    def store_name(self, frame: Frame, name: str, value: Value) -> None:
        """Sets a name from outside its frame: a global, or the attribute of a module or a class."""
        old = frame.get(name)
        frame.names[name] = value if self.is_exact(frame) else self._blurred(frame, old, value)

    def extend(self, items: Items, more: Sequence[Value], open_: bool = False) -> None:
        if self.is_exact(items) and not items.open:
            items += more
            items.open = open_
        elif more or open_:
            self.open(items)
            for value in more:
                self.lose(value)

    def changed(self, target: Items | Table | Frame) -> None:
        """Notes that something of it has become unknown."""
        self.oldest_changed = min(self.oldest_changed, target.born)

    def open(self, container: Items | Table) -> None:
        if not container.open:
            self.changed(container)
        container.open = True

    def _blurred(self, holder: Table | Frame, old: Value, new: Value) -> Value:
        if same(old, new):
            return old
        if old is not UNKNOWN:
            self.changed(holder)
        self.lose(old)
        self.lose(new)
        return UNKNOWN

    def merge(self, values: Sequence[Value]) -> Value:
        """Returns the value that all alternatives agree on."""
        first = values[0]
        if all(same(first, value) for value in values):
            return first
        if all(type(value) is tuple and len(value) == len(first) for value in values):
            return tuple(self.merge(column) for column in zip(*values))
        for value in values:
            self.lose(value)
        return UNKNOWN

    def lose(self, value: Value) -> None:
        """Notes that the value can now be reached, and changed, through an unknown one."""
        if type(value) is Instance:
            if not value.escaped:
                value.escaped = True
                self.escaped.append(value)
        else:
            self.forget(value)

    def forget(self, value: Value) -> None:
        """Makes the contents of a dict or list unknown."""
        value = content(value)
        if type(value) is Table:
            inner = list(value.values())
            value.update(dict.fromkeys(value, UNKNOWN))
            value.doubtful.update(value)
            self.open(value)
        elif type(value) is Items:
            inner = list(value)
            value.clear()
            self.open(value)
        else:
            inner = list(value) if type(value) is tuple else []
        for item in inner:
            if type(item) in (Table, Items, Instance):
                self.lose(item)

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Around a call whose result nobody gets: the objects that it makes are out of reach afterwards."""
        count, start = len(self.escaped), now()
        yield
        self.escaped[count:] = [item for item in self.escaped[count:] if item.attributes.born < start]
        self._blinded = {name: (min(done, count), when) for name, (done, when) in self._blinded.items()}

    def store_blindly(self, name: str) -> int:
        """An attribute is set on an unknown object, which may be any that has escaped. Returns how many changed."""
        done = self._blinded.get(name, (0, 0))[0]
        self._blinded[name] = len(self.escaped), now()
        for instance in self.escaped[done:]:
            if name not in instance.attributes:
                instance.attributes.doubtful.add(name)
            instance.attributes[name] = UNKNOWN
        return len(self.escaped) - done
