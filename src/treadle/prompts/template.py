"""The loop file's own instructions. They are a template; the task's text is only ever a value in it."""

import msgspec

from treadle.errors import TreadleError
from treadle.model.attempt import Result
from treadle.model.loop import Loop
from treadle.model.task import Task


def instructions_for(loop: Loop, task: Task) -> str:
    return _rendered(loop.instructions, loop.instructions_line, loop, task)


def role_instructions(loop: Loop, task: Task, role: str) -> str:
    spec = dict(loop.all_agents).get(role)
    return _rendered(spec.prompt, loop.lines.get(role, 1), loop, task) if spec and spec.prompt else ""


def commit_message(loop: Loop, task: Task, result: Result | None) -> str:
    result = result or Result("pass")
    fields = {name: getattr(result, name) for name in ("status", "summary", "data", "untestable", "commit")}
    return _rendered(loop.commit or "", loop.lines.get("commit", 1), loop, task, result=fields)


def _rendered(template: str, first_line: int, loop: Loop, task: Task, **more: object) -> str:
    if not any(mark in template for mark in ("{{", "{%", "{#")):
        return template.strip()
    import minijinja

    values = {**task.fields, **{key: value for key, value in msgspec.structs.asdict(task).items() if key != "fields"}}
    values["file"] = task.file or task.fields.get("file", "")  # a cell of a sweep is written in no file
    environment = minijinja.Environment(undefined_behavior="strict", fuel=10**6, auto_escape_callback=lambda _: False)
    try:
        return environment.render_str(template, task=msgspec.to_builtins(values), loop=loop.name, **more).strip()
    except minijinja.TemplateError as error:
        what = "`commit` template" if more else "instructions"
        raise TreadleError(
            f"the {what} cannot be rendered for `{task.id}`: {error.detail or error.kind}",
            f"a task has {', '.join(values)}; use `| default('')` for a field that some lack, "
            "and {% raw %}...{% endraw %} around braces that are meant as text",
            file=loop.file,
            line=first_line + (error.line or 1) - 1,
        ) from None
