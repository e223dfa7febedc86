"""The shape of the source, and the names in it that users depend on."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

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
# Lower this when patterns go. A text that is misread needs a parser or a narrower reader, and not one more pattern.
MOST_PATTERNS = 460


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("treadle", cache_dir=None)


def test_no_import_goes_in_a_circle_even_inside_a_function(graph):
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_the_number_of_patterns_does_not_rise():
    """A pattern is a call of a function of `re`, which is therefore imported only under its own name."""
    files = Path(treadle.__file__).parent.rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    called = (node.func for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute))
    count = sum(isinstance(function.value, ast.Name) and function.value.id == "re" for function in called)
    assert 0 < count <= MOST_PATTERNS
    assert not any(isinstance(node, ast.ImportFrom) and node.module == "re" for node in nodes)
    assert not any(isinstance(node, ast.alias) and node.name == "re" and node.asname for node in nodes)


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
