import gc
import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from support.environment import isolated, link_tools
from support.sample import Sample
from support.scenes import Scene
from support.temporal import Fleet, Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Keep the collected tests out of the garbage collector's way. It would walk them all, again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    link_tools(folder)
    return folder


@pytest.fixture(autouse=True)
def environment(tools, tmp_path_factory):
    """No test can find a real agent, a key or the user's own settings."""
    with mock.patch.dict(os.environ, isolated(tools, tmp_path_factory.mktemp("home")), clear=True):
        yield


@pytest.fixture
def sample(tmp_path):
    sample = Sample(tmp_path)
    yield sample
    sample.end_processes()


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    scene.end_processes()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A Temporal server."""
    with Server(tmp_path_factory.mktemp("temporal")) as running:
        yield running


@pytest.fixture
def fleet(sample, server):
    return Fleet(sample, server)
