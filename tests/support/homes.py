"""Filling a test's scratch home folder."""

from pathlib import Path


def at_home(files):
    """A text that begins with `#!` is made a program, and a Path a link."""
    for name, content in files.items():
        path = Path.home() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
            continue
        path.write_text(content)
        path.chmod(0o755 if content.startswith("#!") else 0o644)
