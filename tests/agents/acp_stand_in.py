"""An ACP agent in plain JSON-RPC, so that the client is not tested against its own library. argv: a mode, a folder."""

import json
import sys
from pathlib import Path

mode, notes = sys.argv[1], Path(sys.argv[2])
MODELS = {"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "small"}
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def read():
    line = sys.stdin.readline() or sys.exit()
    with (notes / "heard").open("a") as file:
        file.write(line)
    return json.loads(line)


def prompt(request):
    say('{"status": "fail"} is what I must not say.')
    update("something_newer")
    update("tool_call", toolCallId="t", title="Write a.txt", kind="read" if mode == "reads" else "edit")
    if mode == "huge":
        say("x" * 9 * 2**20)
        update("usage_update", used=1, size=9, cost={"amount": 7, "currency": "USD"}, more="x" * 9 * 2**20)
        return {"result": {"stopReason": "end_turn"}}
    asked = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": OPTIONS}
    send(id="ask", method="session/request_permission", params=asked)
    if read()["result"]["outcome"]["optionId"] == "allow_once":
        Path("a.txt").write_text("a")
    update("usage_update", used=1, size=9, cost={"amount": 2, "currency": "credits" if mode == "credits" else "USD"})
    if mode == "dies":
        sys.exit("out of memory")
    if mode == "limited":
        return {"error": {"code": -32603, "message": "Internal error", "data": {"details": "rate limit exceeded"}}}
    if mode == "forbidden":
        return {"error": {"code": 403, "message": "The caller does not have permission"}}
    if mode == "hangs":
        assert read()["method"] == "session/cancel"
        return {"result": {"stopReason": "cancelled"}}
    say('{"status": "pass", ')
    say('"summary": "In two chunks"}')
    reason = "refusal" if mode == "refuses" else "end_turn"
    return {"result": {"stopReason": reason}}


print("a banner that is no JSON", flush=True)
while True:
    request = read()
    options = [{**MODELS, "options": [{"value": name, "name": name} for name in ("small", "large")]}]
    if (method := request.get("method")) == "initialize":
        able = {"sessionCapabilities": {"additionalDirectories": {}}} if mode == "older" else {}
        send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": able})
    elif method == "session/new" and mode == "older":
        send(id=request["id"], result={"sessionId": "s", "models": {"availableModels": [{"modelId": "large"}]}})
    elif method == "session/new" and mode == "logged-out":
        send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
    elif method == "session/prompt":
        send(id=request["id"], **prompt(request))
    elif method:
        send(id=request["id"], result={"sessionId": "s", "configOptions": options})
