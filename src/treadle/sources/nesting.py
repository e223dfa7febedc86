"""The one rule for nesting, in every format: a task is an item with no task below it.

A parent gives its text and its contract to the tasks under it, and is ticked with the last of them.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Condition, Entry, State, Task
from treadle.sources.base import Ids, Reading
from treadle.sources.records import Record
from treadle.text import MAX_NESTING

_NUMBER = re.compile(r"(?i)(?:#|task-|t)?0*(\d+(?:\.\d+)*)")
_NUMBERED = re.compile(r"(?:(?:task|issue|t)[-_]?)?0*(\d+(?:\.\d+)*)(?:[-_]|$)")
_KEYED = re.compile(r"([a-z][a-z\d]*(?:-[a-z]+)*-\d+)[-_]")


@dataclass(slots=True, eq=False)
class Node:
    record: Record
    at: Any = None  # where it is written, in its format's terms
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    depends: Sequence[str] = ()  # as `after`, but a name that no task has is only a warning
    beside: bool = False
    checkpoint: bool = False
    is_listed: bool = False  # it is a task even with tasks below it, and then comes after them
    why: str = ""
    section: str = ""
    context: str = ""

    def ancestors(self) -> Iterator["Node"]:
        node, depth = self.parent, 1
        while node:
            if depth >= MAX_NESTING:
                message = f"tasks are nested more than {MAX_NESTING} levels deep, or inside each other"
                raise TreadleError(message, "flatten them", file=self.record.file, line=self.record.line)
            yield node
            node, depth = node.parent, depth + 1

    def put_under(self, parent: "Node | None") -> None:
        if parent:
            self.parent = parent
            parent.children.append(self)

    def state(self) -> State:
        """Give its state.

        What holds a parent back holds its tasks back, but a task that is open under a ticked parent stays open.
        """
        own = self.record.state()
        if own != "pending" or not self.parent:
            return own
        above = (parent.record.state() for parent in self.ancestors())
        return next((state for state in above if state in ("skipped", "needs_human")), own)


def leaves_of(nodes: Sequence[Node], ids: Ids) -> dict[str, Node]:
    return {
        ids.take(node.record.name(), node.record.line, node.record.file): node
        for node in nodes
        if node.is_listed or not node.children
    }


def to_tick(leaves: dict[str, Node], ids: Collection[str], state: Callable[[Node], State]) -> list[Node]:
    """Give these tasks, and the parents that they finish, unless they are done already."""
    named = dict.fromkeys(leaves[task] for task in ids if task in leaves)

    @cache
    def finished(node: Node, wholly: bool) -> bool:
        if not node.children:
            return node in named or state(node) == "done" or (state(node) == "skipped" and not wholly)
        return all(finished(child, wholly) for child in node.children)

    def is_due(parent: Node) -> bool:
        # Ticking an optional parent would open the tasks that are skipped because of it.
        return finished(parent, parent.state() == "skipped")

    parents = dict.fromkeys(parent for node in named for parent in node.ancestors())
    return [node for node in (*named, *filter(is_due, parents)) if state(node) != "done"]


def reading_of(nodes: Sequence[Node], file: str, warnings: Sequence[str] = (), *, ordered: bool = False) -> Reading:
    ids = Ids(file)
    family = _Family(nodes, leaves_of(nodes, ids))
    entries = [family.entry(task) for task in family.leaves]
    return Reading(entries, [*warnings, *ids.warnings, *family.warnings], ordered)


def names_among(nodes: Sequence[Node], file: str) -> Callable[[str], list[str]]:
    """Give what gives the ids of the tasks that a name stands for."""
    return _Family(nodes, leaves_of(nodes, Ids(file))).tasks_named


def can_be_ordered(entries: Sequence[Entry]) -> bool:
    """Tell whether the tasks can be done in one line: none waits for a later one."""
    waiting = {entry.task.id for entry in entries}
    for entry in sorted(entries, key=lambda entry: (entry.task.priority is None, entry.task.priority or 0)):
        if not waiting.isdisjoint(entry.task.after):
            return False
        waiting.remove(entry.task.id)
    return True


class _Family:
    def __init__(self, nodes: Sequence[Node], leaves: dict[str, Node]) -> None:
        self.leaves = leaves
        self.warnings: dict[str, None] = {}
        self._parents = {node: node.record.entry_as(node.record.name()).task for node in nodes if node.children}
        self._under: dict[Node, list[str]] = {parent: [] for parent in self._parents}
        for parent in self._parents:
            list(parent.ancestors())  # parents that are inside each other have no task to find that out
        for task, leaf in leaves.items():
            for parent in leaf.ancestors():
                self._under[parent].append(task)
        self._closing = {
            parent: self._last(self._under[parent])
            for parent, task in self._parents.items()
            if (task.check or task.hidden_check or task.conditions) and not parent.is_listed
        }
        self._named: dict[str, list[str]] = {}
        for parent, whole in self._parents.items():
            self._named.setdefault(whole.id.casefold(), []).extend(self._under[parent])
        self._named |= {task.casefold(): [task] for task in reversed(leaves)}

    def entry(self, name: str) -> Entry:
        node = self.leaves[name]
        entry = node.record.entry_as(name)
        task = entry.task
        after = self._waits(node, task)
        plan_given = "plan" in node.record
        for parent in node.ancestors():
            whole = self._parents[parent]
            task = _as_part(task, whole, task.plan if plan_given else whole.plan)
            plan_given |= "plan" in parent.record
            after = [*self._waits(parent, whole), *after]
            # A parent's check describes the whole, which only its last part can meet.
            if self._closing.get(parent) == name:
                task = with_checks_of(whole, task)
            if self._closing.get(parent) == name and (whole.check or whole.hidden_check):
                after += (
                    part for part in self._under[parent] if part != name and self.leaves[part].state() != "skipped"
                )
        parts = tuple(self._under.get(node, ()))
        if after or parts or node.checkpoint:
            checkpoint = node.checkpoint or bool(parts and task.check)
            task = replace(task, after=tuple(dict.fromkeys((*after, *parts))), checkpoint=checkpoint)
        state, why = entry.state, node.why
        if node.parent:
            state, why = node.state(), next((above.why for above in (node, *node.ancestors()) if above.why), "")
        why = (why or entry.why) if state in ("skipped", "needs_human") else ""
        return replace(
            entry,
            task=task,
            state=state,
            beside=node.beside,
            why=why,
            section=node.section,
            context=node.context,
            parts=parts,
        )

    def _last(self, tasks: list[str]) -> str:
        states = {self.leaves[task].state(): task for task in tasks}
        return states.get("pending") or states.get("done") or tasks[-1]

    def _waits(self, node: Node, task: Task) -> list[str]:
        """Give the tasks that it waits for. A parent's id stands for every task under it."""
        if not task.after and not node.depends:
            return []
        waits = [found for name in task.after for found in self.tasks_named(name) or [name]]
        if node.depends:
            # Other tools let a part depend on its own whole, which here would be a wait for itself.
            own = {task.id.casefold(), *(self._parents[parent].id.casefold() for parent in node.ancestors())}
            inside = set(self._under.get(node, ()))
            for name in node.depends:
                if not (found := self.tasks_named(name)):
                    place = f"{node.record.file}:{node.record.line}"
                    warning = f"{place}: `{task.id}` depends on `{name}`, which is no task here; it is ignored"
                    self.warnings[warning] = None
                elif name.casefold() not in own:
                    waits += (other for other in found if other not in inside)
        return waits

    def tasks_named(self, name: str) -> list[str]:
        if name in self.leaves:
            return [name]
        if found := self._named.get(name.casefold()) or self._named.get(name.removeprefix("#")):
            return found
        if span := re.fullmatch(r"task-(\d{1,3})-(\d{1,3})", name):  # no task has this number, so it is a range
            return [task for n in range(int(span[1]), int(span[2]) + 1) for task in self.tasks_named(f"task-{n}")]
        number = _NUMBER.fullmatch(name)
        numbered = self._numbered.get(number[1] if number else name.casefold(), [])
        exact = [tasks for tasks in numbered if tasks and tasks[0][-1].isdecimal()]  # `issue-4`, not `issue-4-bis`
        return next((found[0] for found in (numbered, exact) if len(found) == 1), [])

    @cached_property
    def _numbered(self) -> dict[str, list[list[str]]]:
        """Index the tasks by number.

        `#12` and "Task 12" also name `012-add-login`, `task-12` or `T012`, and UI-3 names `UI-3-menu`.
        """
        numbered: dict[str, list[list[str]]] = {}
        for name, tasks in self._named.items():
            if found := _NUMBERED.match(name) or _KEYED.match(name):
                numbered.setdefault(found[1], []).append(tasks)
        return numbered


def with_checks_of(whole: Task, task: Task) -> Task:
    """Give the checks of `whole` to the last of the tasks that make it up."""
    conditions = (*task.conditions, *(line for line in whole.conditions if not _holds_for_each(line)))
    return replace(
        task,
        check=tuple(dict.fromkeys((*task.check, *whole.check))),
        hidden_check=tuple(dict.fromkeys((*task.hidden_check, *whole.hidden_check))),
        conditions=conditions,
    )


def with_limits_of(whole: Task, task: Task) -> Task:
    """Give the limits of `whole` to one of the tasks that make it up."""
    conditions = (*task.conditions, *(line for line in whole.conditions if _holds_for_each(line)))
    return replace(task, scope=task.scope or whole.scope, forbid=(*whole.forbid, *task.forbid), conditions=conditions)


def _holds_for_each(condition: Condition) -> bool:
    return condition.is_limit or condition.read_as in ("scope", "forbid", "after")


def _as_part(task: Task, whole: Task, plan: bool) -> Task:
    return replace(
        with_limits_of(whole, task),
        body="\n\n".join(filter(None, (f"Part of: {whole.title}\n{whole.body}".strip(), task.body))),
        allow=task.allow or whole.allow,
        priority=whole.priority if task.priority is None else task.priority,
        plan=plan,
        prove=whole.prove if task.prove is None else task.prove,
        when=task.when or whole.when,
        fields=whole.fields | task.fields,
    )
