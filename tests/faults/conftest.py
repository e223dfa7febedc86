import pytest
from support.languages import language  # noqa: F401

from treadle.process import sandbox


@pytest.fixture(params=["off", pytest.param("require", marks=pytest.mark.outside)])
def either(scene, request):
    """Without the sandbox, and with it."""
    scene.sandbox = request.param
    return scene


@pytest.fixture
def offered(monkeypatch):
    """Makes the machine seem to have only these kinds of sandbox."""

    def offer(*kinds):
        for kind in sandbox._KINDS.keys() - set(kinds):
            monkeypatch.setitem(sandbox._KINDS, kind, lambda rules: ["sh", "-c", "echo blocked >&2; exit 1"])
        sandbox._probe.cache_clear()
        if kinds and not sandbox._probe().kind:
            pytest.skip(sandbox._probe().why_not)

    yield offer
    sandbox._probe.cache_clear()


@pytest.fixture(params=[pytest.param(kind, marks=pytest.mark.outside) for kind in ("bubblewrap", "Landlock")])
def confined(scene, offered, request):
    """In each kind of sandbox that Linux has."""
    offered(request.param)
    scene.sandbox, scene.kind = "require", request.param
    return scene
