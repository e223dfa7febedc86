"""The shape of the source, and the names in it that users depend on."""

import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module

import grimp
import pytest

import treadle

# Each is imported in a process of its own, which has loaded none of Treadle and so can hide no circle.
ALONE = """
import importlib, os, sys
import apsw, httpx, msgspec, yaml
for name in sys.argv[1:]:
    if not (child := os.fork()):
        importlib.import_module(name)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, name
"""


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("treadle", cache_dir=None)


def test_no_import_goes_in_a_circle_even_inside_a_function(graph):
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


@pytest.mark.slow
def test_each_module_imports_alone(graph):
    subprocess.run([sys.executable, "-c", ALONE, *sorted(graph.modules - {"treadle.__main__"})], check=True)


@pytest.mark.parametrize(
    "name",
    [
        *(f"treadle:{name}" for name in treadle.__all__),
        *("treadle.agents.base:ProcessAgent", "treadle.agents.stream:Client", "treadle.sources.base:Source"),
        *("treadle.model.attempt:Call", "treadle.model.task:Task", "treadle.cli:main"),
        "treadle.sources.sweeps.check:main",
    ],
)
def test_a_documented_or_stored_name_is_there(name):
    module, _, attribute = name.partition(":")
    assert callable(getattr(import_module(module), attribute))
