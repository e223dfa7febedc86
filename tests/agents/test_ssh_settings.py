"""In bubblewrap, root's files belong to nobody, and ssh refuses to start if it includes such a one."""

import os
import subprocess

import pytest

from treadle.process.sandbox import BUBBLEWRAP, Sandbox, bubblewrap


@pytest.mark.parametrize(("user", "seen"), [(0, "proxy.conf\n"), (1000, "")])
def test_the_systems_ssh_includes_are_hidden_from_all_but_root(tmp_path, monkeypatch, user, seen):
    if Sandbox.choose("auto").kind != BUBBLEWRAP:
        pytest.skip("bubblewrap cannot run here")
    (tmp_path / "proxy.conf").touch()
    monkeypatch.setattr(bubblewrap, "_SSH_INCLUDES", str(tmp_path))
    monkeypatch.setattr(os, "getuid", lambda: user)
    assert subprocess.check_output([*bubblewrap.wrapper({}), "ls", tmp_path], text=True) == seen
