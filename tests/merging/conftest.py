import pytest
from support.scenes import Scene


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    scene.end_processes()
