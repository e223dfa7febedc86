import os

import pytest
from support import gitea, github
from support.team import Team


@pytest.fixture(scope="session")
def gitea_server():
    with gitea.serving() as server:
        yield server


@pytest.fixture
def on_gitea(sample, gitea_server):
    repository = gitea.Repository(gitea_server, sample)
    os.environ.update(repository.env)
    return Team(sample, repository)


@pytest.fixture
def on_github(sample):
    with github.serving(sample) as repository:
        os.environ.update(repository.env)
        yield Team(sample, repository)


@pytest.fixture(params=["gitea", "github"])
def team(request):
    return request.getfixturevalue(f"on_{request.param}")
