"""GitHub's own description of its REST API, as a judge of requests and replies."""

import json
import re
import tarfile
from functools import cache

from jsonschema import Draft4Validator

from support.clients import cached, run_installer

VERSION = "24.0.0"
_FILE = "package/generated/api.github.com.json"
_BLANKS = {"string": "", "integer": 1, "number": 1, "boolean": False, "array": []}


@cache
def description():
    def fill(folder):
        run_installer("npm", "pack", "--pack-destination", folder, f"@octokit/openapi@{VERSION}")
        packed = next(folder.glob("*.tgz"))
        with tarfile.open(packed) as archive:
            (folder / "api.json").write_bytes(archive.extractfile(_FILE).read())
        packed.unlink()

    text = (cached(f"octokit-openapi-{VERSION}", fill) / "api.json").read_text(encoding="utf-8")
    return json.loads(text, object_hook=_with_null)


def _with_null(node):
    """OpenAPI 3.0's `nullable`, in JSON Schema's terms."""
    if node.get("nullable") is True:
        del node["nullable"]
        return {"anyOf": [{"type": "null"}, node]}
    return node


def _resolved(node):
    while "$ref" in node:
        node, keys = description(), node["$ref"].split("/")[1:]
        for key in keys:
            node = node[key]
    return node


def _require_valid(value, schema):
    Draft4Validator({**schema, "components": description()["components"]}).validate(value)


def _filled(value, schema):
    """The value with a blank for each required field that it lacks. A field that is not described is an error."""
    schema = _resolved(schema)
    if value is None:
        return None
    if len(parts := schema.get("allOf", ())) == 2 and not _resolved(parts[1]).get("required"):
        return _filled(value, parts[0])  # the second only adds fields that may be left out
    if "allOf" in schema or (schema.get("oneOf") and any("allOf" in _resolved(c) for c in schema["oneOf"])):
        return value  # it must be whole already
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        if value is ...:
            return _filled(value, choices[0])
        kinds = {dict: "object", list: "array", str: "string"}
        choices = [c for c in map(_resolved, choices) if c.get("type") in (kinds.get(type(value), c.get("type")), None)]
        fitting = (
            c for c in choices if not isinstance(value, dict) or value.keys() <= c.get("properties", value).keys()
        )
        return _filled(value, next(c for c in fitting if c.get("type") != "null"))
    if schema.get("type") == "null":
        return None
    if isinstance(value, list):
        return [_filled(item, schema["items"]) for item in value]
    if schema.get("type") == "object" or "properties" in schema:
        fields = dict.fromkeys(schema.get("required", ()), ...) | ({} if value is ... else value)
        return {key: _filled(item, schema["properties"][key]) for key, item in fields.items()}
    return value if value is not ... else schema["enum"][0] if "enum" in schema else _BLANKS[schema["type"]]


class Operation:
    def __init__(self, method, template):
        self.method = method
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))
        self._described = description()["paths"][template][method.lower()]

    def check_request(self, path, query, body):
        """Returns the parameters, with their types."""
        parameters = {p["name"]: p for p in map(_resolved, self._described.get("parameters", ()))}
        typed = {}
        for place, given in (("path", path), ("query", query)):
            for name, text in given.items():
                assert parameters.get(name, {}).get("in") == place, f"`{name}` is no parameter in the {place}"
                schema = _resolved(parameters[name]["schema"])
                typed[name] = int(text) if schema.get("type") == "integer" else text
                _require_valid(typed[name], schema)
        assert {name for name, p in parameters.items() if p.get("required")} <= typed.keys()
        if body is not None:
            schema = self._described["requestBody"]["content"]["application/json"]["schema"]
            _require_valid(body, schema)
            _filled(body, schema)
        return typed

    def reply(self, status, value):
        content = _resolved(self._described["responses"][str(status)]).get("content")
        if not content:
            return value
        value = _filled(value, content["application/json"]["schema"])
        _require_valid(value, content["application/json"]["schema"])
        return value
