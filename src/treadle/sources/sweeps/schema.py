"""The JSON Schema that a result's `data` must satisfy."""

import json
from functools import lru_cache
from itertools import islice
from typing import Any

from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.text import one_line

_MOST_PROBLEMS = 5


def require_valid(loop: Loop) -> None:
    if loop.schema:
        _validator(loop.schema_text, loop.schema)


def problem_with(loop: Loop, data: Any) -> str:
    """Say what is wrong with the data in the validator's own words, or nothing."""
    validator = _validator(loop.schema_text, loop.schema or "")
    try:
        errors = list(islice(validator.iter_errors(data), _MOST_PROBLEMS))
    except RecursionError:
        return "`data` is nested too deeply"
    problems = [f"data{error.json_path[1:]}: {_shortened(error.message)}" for error in errors]
    return f"`data` does not satisfy {loop.schema}: {'; '.join(problems)}" if problems else ""


def _shortened(message: str) -> str:
    """Shorten a message. A message begins with the whole value, and ends with what is wrong."""
    return one_line(message if len(message) <= 300 else f"{message[:100]} … {message[-190:]}", 300)


@lru_cache(maxsize=8)
def _validator(text: str, file: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        schema = json.loads(text)
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise TreadleError("this is not a JSON Schema", 'write an object such as {"type": "object"}', file=file)
        kind = validator_for(schema, Draft202012Validator)
        kind.check_schema(schema)
        _require_references(schema, file)
    except json.JSONDecodeError as error:
        raise TreadleError(f"this is not valid JSON: {error.msg}", "correct it", file=file, line=error.lineno) from None
    except SchemaError as error:
        message = f"this is not a valid JSON Schema: at {error.json_path}, {_shortened(error.message)}"
        raise TreadleError(message, "correct it", file=file) from None
    except (RecursionError, ValueError):
        raise TreadleError("this is nested too deeply, or has too long a number", "simplify it", file=file) from None
    return kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)  # an empty registry fetches nothing


def _require_references(schema: Any, file: str) -> None:
    """Refuse a broken `$ref`, which would otherwise show only after a call has been paid for."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012, specification_with

    root = Resource(schema, specification_with(schema.get("$schema", ""), DRAFT202012))  # type: ignore[call-arg]
    pending: list[tuple[Any, Any]] = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if isinstance(resource.contents, dict) and (reference := resource.contents.get("$ref")):
            try:
                resolver.lookup(reference)
            except Unresolvable:
                fix = "put what it names under `$defs` in this file; nothing is fetched"
                raise TreadleError(f"the `$ref` {reference!r:.100} leads nowhere", fix, file=file) from None
        pending += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
