"""A model that follows a script, on loopback. It speaks the Anthropic, OpenAI (Responses and chat) and Gemini APIs.

    scripted_model.py MODELS.json COMMAND...     serves [{"port", "script", "log"}, ...] while the command runs

A script is a list of steps. Step N answers a request that holds N tool results, and the last step repeats, so retries
do not disturb it. The first four are turned into the tools of whichever client asks:

    {"shell": "make"}
    {"write": "a.txt", "content": "..."}
    {"read": "a.txt"}
    {"text": "Done."}                                   the final message
    {"tool": "Name", "input": {...}}                    any tool, by the client's own name for it
    {"status": 429, "headers": {...}, "body": {...}}    an HTTP error; the body has a default
    {"hang": 600}                                       no answer

For several conversations, give a list of {"when": TEXT or [TEXTS], "steps": [...]}: the first whose texts are all in
the prompt is followed. In any step, `$RESULT_FILE` and `$RESULT_FOLDER` stand for the path that the prompt names.
Any step may have `headers`. Every reply reports 1,000 fresh and 200 cached input tokens, and 50 output tokens.
"""

import ctypes
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, CACHED, OUTPUT = 1000, 200, 50
TOKENS = FRESH + CACHED + OUTPUT
NO_OBJECTION = {"when": "# Verify the work", "steps": [{"text": '{"status": "pass"}'}]}  # a verifier's conversation
_ERRORS = {  # the kind as Anthropic, OpenAI and Google name it, and the message
    400: ("invalid_request_error", "invalid_request_error", "INVALID_ARGUMENT", "Bad request"),
    401: ("authentication_error", "invalid_api_key", "UNAUTHENTICATED", "Invalid API key"),
    404: ("not_found_error", "model_not_found", "NOT_FOUND", "models/m is not found for API version v1beta"),
    429: ("rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED", "Rate limit exceeded"),
    500: ("api_error", "server_error", "INTERNAL", "Internal server error"),
}
_numbers = itertools.count(1)


def _strings(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)]
    return [value] if isinstance(value, str) else []


class Anthropic:
    history = "messages"

    def results(self, history):
        blocks = (block for message in history if isinstance(message["content"], list) for block in message["content"])
        return [block for block in blocks if block["type"] == "tool_result"]

    def tool(self, step, offered):
        if "shell" in step:
            return "Bash", {"command": step["shell"]}
        if "write" in step:
            return "Write", {"file_path": step["write"], "content": step["content"]}
        return "Read", {"file_path": step["read"]}

    def error(self, status, names):
        return {"type": "error", "error": {"type": names[0], "message": names[3]}}

    def reply(self, step, model, n):
        if "tool" in step:
            block = {"type": "tool_use", "id": f"toolu_{n:04}", "name": step["tool"], "input": step["input"]}
            start, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        else:
            block = {"type": "text", "text": step["text"]}
            start, delta = {"text": ""}, {"type": "text_delta", "text": step["text"]}
        stop = {"stop_reason": "tool_use" if "tool" in step else "end_turn", "stop_sequence": None}
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "cache_creation_input_tokens": 0}
        head = {"id": f"msg_{n:04}", "type": "message", "role": "assistant", "model": model}
        opening = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        return head | stop | {"content": [block], "usage": usage | {"output_tokens": OUTPUT}}, [
            {"type": "message_start", "message": opening},
            {"type": "content_block_start", "index": 0, "content_block": block | start},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
            {"type": "message_stop"},
        ]


class Responses:
    history = "input"

    def results(self, history):
        return [item for item in history if item.get("type", "").endswith("_call_output")]

    def tool(self, step, offered):
        # Depending on the model, Codex offers its tools one by one, or behind a single one that runs JavaScript.
        if "write" in step:
            lines = "".join(f"+{line}\n" for line in step["content"].splitlines())
            name, given = "apply_patch", f"*** Begin Patch\n*** Add File: {step['write']}\n{lines}*** End Patch"
        else:
            name, given = "exec_command", {"cmd": step.get("shell") or f"cat {shlex.quote(step['read'])}"}
        return ("exec", f"text(await tools.{name}({json.dumps(given)}))") if "exec" in offered else (name, given)

    def error(self, status, names):
        return {"error": {"message": names[3], "type": names[1], "code": names[1], "param": None}}

    def reply(self, step, model, n):
        item = {"id": f"item_{n}", "status": "completed"}
        if "text" in step:
            content = [{"type": "output_text", "text": step["text"], "annotations": []}]
            item |= {"type": "message", "role": "assistant", "content": content}
        elif isinstance(step["input"], str):
            item |= {"type": "custom_tool_call", "call_id": f"call_{n}", "name": step["tool"], "input": step["input"]}
        else:
            item |= {"type": "function_call", "call_id": f"call_{n}", "name": step["tool"]}
            item["arguments"] = json.dumps(step["input"])
        usage = {"input_tokens": FRESH + CACHED, "output_tokens": OUTPUT, "total_tokens": TOKENS}
        usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
        head = {"id": f"resp_{n}", "object": "response", "created_at": int(time.time()), "model": model}
        whole = head | {"status": "completed", "output": [item], "usage": usage}
        return whole, [
            {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": whole},
        ]


class Chat(Responses):
    history = "messages"

    def results(self, history):
        return [message for message in history if message["role"] == "tool"]

    def tool(self, step, offered):
        if "shell" in step:
            return "bash", {"command": step["shell"], "description": "A scripted command"}
        if "write" in step:
            return "write", {"filePath": step["write"], "content": step["content"]}
        return "read", {"filePath": step["read"]}

    def reply(self, step, model, n):
        message = {"role": "assistant", "content": step.get("text")}
        if "tool" in step:
            function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
            message["tool_calls"] = [{"index": 0, "id": f"call_{n}", "type": "function", "function": function}]
        end = {"index": 0, "finish_reason": "tool_calls" if "tool" in step else "stop"}
        usage = {"prompt_tokens": FRESH + CACHED, "completion_tokens": OUTPUT, "total_tokens": TOKENS}
        usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
        head = {"id": f"chatcmpl-{n}", "created": int(time.time()), "model": model, "object": "chat.completion.chunk"}
        return head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": usage}, [
            head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            head | {"choices": [end | {"delta": {}}], "usage": usage},
            "[DONE]",
        ]


class Gemini:
    history = "contents"

    def results(self, history):
        return [part for content in history for part in content.get("parts", []) if "functionResponse" in part]

    def tool(self, step, offered):
        if "shell" in step:
            return "run_shell_command", {"command": step["shell"]}
        if "write" in step:
            return "write_file", {"file_path": step["write"], "content": step["content"]}
        return "read_file", {"file_path": step["read"]}

    def error(self, status, names):
        return {"error": {"code": status, "message": names[3], "status": names[2]}}

    def reply(self, step, model, n):
        part = {"functionCall": {"name": step["tool"], "args": step["input"]}} if "tool" in step else step
        usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED}
        usage |= {"candidatesTokenCount": OUTPUT, "totalTokenCount": TOKENS}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
        whole = {"candidates": [candidate], "responseId": f"r{n}", "usageMetadata": usage}
        return whole, [whole]


_APIS = {"/messages": Anthropic(), "/responses": Responses(), "/completions": Chat(), "enerateContent": Gemini()}


def _tool_names(holder):
    names = []
    for tool in holder.get("tools") or holder.get("functionDeclarations") or []:
        names += _tool_names(tool) or [tool.get("name") or tool.get("function", {}).get("name") or tool.get("type")]
    return names


def _steps_for(script, prompt):
    if "steps" not in script[0]:
        return script
    matching = (talk["steps"] for talk in script if all(text in prompt for text in _strings(talk.get("when"))))
    return next(matching, [{"text": "The script has no conversation for this prompt."}])


def _filled(step, prompt):
    path = ["", *re.findall(r"^Result file: (.+)$", prompt, re.MULTILINE)][-1]
    text = json.dumps(step)
    for name, value in (("$RESULT_FILE", path), ("$RESULT_FOLDER", os.path.dirname(path))):
        text = text.replace(name, json.dumps(value)[1:-1])
    return json.loads(text)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        # 426 makes Codex give up on WebSocket at once.
        self._send(426 if self.headers.get("upgrade") else 404, "")

    do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        path = self.path.partition("?")[0]
        if api := next((api for end, api in _APIS.items() if path.endswith(end)), None):
            self._answer(api, json.loads(body))
        elif path.endswith(("count_tokens", "countTokens")):
            self._send(200, json.dumps({"input_tokens": FRESH, "totalTokens": FRESH}))
        else:
            self._send(404, "{}")

    def _answer(self, api, request):
        history = request[api.history]
        offered = [name for holder in (request, *history) for name in _tool_names(holder)]
        prompt = "\n".join(_strings([message for message in history if message.get("role") == "user"]))
        results = ["\n".join(_strings(result)) for result in api.results(history)]
        steps = _steps_for(self.server.script, prompt)
        step = _filled(steps[min(len(results), len(steps) - 1)], prompt)
        headers = step.get("headers", {})
        if not offered and "status" not in steps[0]:  # a request for a title, or for routing
            step = {"text": "Side reply"}
        model = request.get("model") or self.path.rpartition("/")[2].partition(":")[0]
        seen = {"time": time.time(), "model": model, "tools": offered, "prompt": prompt, "results": results}
        with self.server.writing, open(self.server.log, "a") as log:
            log.write(json.dumps(seen | {"step": step}) + "\n")

        if step.keys() & {"shell", "write", "read"}:
            step = dict(zip(("tool", "input"), api.tool(step, offered), strict=True))
        if "hang" in step:
            time.sleep(step["hang"])
            self.close_connection = True
        elif status := step.get("status"):
            error = step.get("body") or api.error(status, _ERRORS.get(status, _ERRORS[500]))
            self._send(status, json.dumps(error), headers)
        else:
            whole, events = api.reply(step, model, next(_numbers))
            if request.get("stream") or "streamGenerateContent" in self.path:
                self._send(200, "".join(map(_event, events)), {"content-type": "text/event-stream", **headers})
            else:
                self._send(200, json.dumps(whole), headers)

    def _send(self, status, text, headers=None):
        self.send_response(status)
        body = text.encode()
        for name, value in {"content-type": "application/json", "content-length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


class Server(ThreadingHTTPServer):
    def __init__(self, port, script, log):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.log, self.writing = script, log, threading.Lock()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):  # a client that is stopped hangs up
            super().handle_error(request, address)


def _end_with_parent():
    """A test that times out kills only this process, and the command must not run on without it."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        servers = [Server(**served) for served in json.load(file)]
    command = subprocess.Popen(sys.argv[2:], preexec_fn=_end_with_parent)  # before there are threads
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(command.wait())
