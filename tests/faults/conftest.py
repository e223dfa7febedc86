import pytest
from support.scenes import Scene


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    scene.end_processes()


@pytest.fixture(params=["off", pytest.param("require", marks=pytest.mark.outside)])
def either(scene, request):
    """Without the sandbox, and with it."""
    scene.sandbox = request.param
    return scene
