import pytest
from support.temporal import Fleet, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("temporal")) as running:
        yield running


@pytest.fixture
def fleet(sample, server):
    return Fleet(sample, server)


@pytest.fixture(params=["local", pytest.param("temporal", marks=pytest.mark.outside)])
def either(request, sample):
    return Fleet(sample, request.getfixturevalue("server") if request.param == "temporal" else None)
