import pytest
from support.temporal import Fleet


@pytest.fixture(params=["local", pytest.param("temporal", marks=pytest.mark.outside)])
def either(request, sample):
    return Fleet(sample, request.getfixturevalue("server") if request.param == "temporal" else None)
