"""Plays the herdr command. Its world is a JSON file, where it also notes each command and its reply."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

FILE = Path(os.environ["HERDR_WORLD"])
world = json.loads(FILE.read_text())
words = sys.argv[1:]


def reply(**body):
    with FILE.with_suffix(".log").open("a") as log:
        log.write(json.dumps({"words": words, "reply": {"id": "cli", **body}}) + "\n")
    print(json.dumps({"id": "cli", **body}), file=sys.stderr if "error" in body else sys.stdout)
    sys.exit(1 if "error" in body else 0)


def refuse(code):
    reply(error={"code": code, "message": code.replace("_", " ")})


def tabs():
    for number, (workspace, label, agents) in enumerate(world["tabs"], 1):
        place = {"workspace_id": workspace, "tab_id": f"{workspace}:t{number}", "focused": False}
        yield place | {"agent_status": world["status"]}, number, label, agents


def agents():
    return [
        place | {"pane_id": f"{place['workspace_id']}:p{number}{n}", "terminal_id": f"term{number}{n}", "revision": 1}
        for place, number, _, count in tabs()
        for n in range(count)
    ]


def become(status):
    world["status"] = status
    FILE.with_suffix(".new").write_text(json.dumps(world))
    FILE.with_suffix(".new").replace(FILE)


def target():
    return next(agent for agent in agents() if agent["pane_id"] == words[2])


def time_out():
    time.sleep(int(words[words.index("--timeout") + 1]) / 1000)
    refuse("timeout")


def act():
    """Like a real agent, it knows only what the text tells it, and starts in another folder."""
    prompt, folder, result = re.findall(r"`([^`]+)`", words[3])
    become("working")
    paths = {"PROMPT": prompt, "FOLDER": folder, "RESULT": result}
    subprocess.run(["sh", "-ec", world["script"]], cwd=FILE.parent, env=os.environ | paths, check=True)
    become(world["ends"])


match words[:2]:
    case _ if world.get("down"):
        refuse("server_not_running")
    case ["tab", "list"]:
        listed = [place | {"number": number, "label": label, "pane_count": 1} for place, number, label, _ in tabs()]
        reply(result={"type": "tab_list", "tabs": [tab for tab in listed if tab["workspace_id"] == words[3]]})
    case ["agent", "list"]:
        reply(result={"type": "agent_list", "agents": agents()})
    case ["agent", "wait"]:
        if "--until" in words:
            refuse("timeout")
        if world["status"] == "working":
            time_out()
        reply(result={"type": "agent_info", "agent": target()})
    case ["agent", "prompt"]:
        if world["script"]:
            act()
        if world.get("stalls"):
            refuse("agent_prompt_stalled")
        if world["status"] == "working":
            time_out()
        reply(result={"type": "agent_prompted", "agent": target()})
    case ["agent", "send-keys"]:
        become("idle")
        reply(result={"type": "ok"})
    case _:
        sys.exit(2)
