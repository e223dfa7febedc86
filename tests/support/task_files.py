"""Task files in a folder, read and ticked as a loop would."""

import json
import textwrap

from treadle.backlog.graph import waits_of
from treadle.sources.file import open_path


class TaskFiles:
    def __init__(self, root, path, content, **others):
        """`content` is the file's text, bytes or JSON value; for a folder, its files by name."""
        self.root = root
        self.path = path
        files = {path + name: text for name, text in content.items()} if path.endswith("/") else {path: content}
        for name, value in (files | others).items():
            self.write(name, value)
        self.source = open_path(root, path)

    def write(self, name, value):
        if isinstance(value, list | dict):
            value = json.dumps(value, indent=2, ensure_ascii=False)
        if isinstance(value, str):
            value = (textwrap.dedent(value).lstrip("\n") if value.startswith("\n") else value).encode()
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(value)

    @property
    def reading(self):
        return self.source.read()

    @property
    def tasks(self):
        return {entry.task.id: entry.task for entry in self.reading.entries}

    @property
    def states(self):
        return {entry.task.id: entry.state for entry in self.reading.entries}

    @property
    def waits(self):
        """What each task waits for, once the format's order is applied."""
        reading = self.reading
        waits = waits_of(reading.entries, (), {}, ordered=reading.ordered)
        return {task: sorted(set(names)) for task, names in waits.items()}

    def text(self, path=None):
        return (self.root / (path or self.path)).read_bytes().decode()

    def ticked(self, *ids, path=None):
        return self.source.tick(path or self.path, self.text(path).encode(), ids).decode()
