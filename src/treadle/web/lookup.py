"""From an address to the loop and the task that it names."""

from treadle.model.task import TaskRecord
from treadle.steps.context import Context, Project
from treadle.web.render import Missing, Query


def loop_in(project: Project, query: Query) -> Context:
    if (name := query.get("loop", "")) not in project.loop_names():
        raise Missing(f"there is no loop `{name}`")
    return project.open(name)


def task_in(context: Context, query: Query) -> TaskRecord:
    if not (record := context.ledger.tasks.get(query.get("id", ""))):
        raise Missing(f"`{context.loop.name}` has no task `{query.get('id', '')}`")
    return record
