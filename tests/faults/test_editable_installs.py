"""A package that is installed editable from the user's checkout never gives a false pass."""

import subprocess
import sys
import sysconfig

import pytest
from support.scenes import put

MODULE = "src/pkg/__init__.py"


@pytest.fixture(params=["path", "finder"])
def python(scene, request):
    venv = scene.folder / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = venv / sysconfig.get_path("purelib", "venv", {"base": "."})
    if request.param == "path":
        (packages / "pkg.pth").write_text(f"{scene.root}/src\n")
    else:  # the shape that setuptools writes
        (packages / "pkg.pth").write_text("import __editable___pkg_finder\n")
        (packages / "__editable___pkg_finder.py").write_text(
            f"import sys, importlib.util\nMAPPING = {{'pkg': '{scene.root}/src/pkg'}}\n"
            "class Finder:\n    def find_spec(name, *_):\n        if name in MAPPING:\n"
            "            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')\n"
            "sys.meta_path.append(Finder)\n"
        )
    return venv / "bin/python"


@pytest.mark.slow
@pytest.mark.parametrize(("code", "outcome"), [("syntax error", "failed:check_failed"), ("N = 2", "done")])
@pytest.mark.parametrize("prefix", ["", "PYTHONPATH=src", "PYTHONPATH=.:$PYTHONPATH"])
def test_imports_are_pointed_at_the_workspace(scene, python, prefix, code, outcome):
    assert scene.one_try(put({MODULE: code}), {MODULE: "N = 1"}, check=f"{prefix} {python} -c 'import pkg'") == outcome


@pytest.mark.parametrize("command", ["PYTHONPATH=. {}", "{} -I"])
def test_a_check_that_defeats_that_is_refused_before_any_call(scene, python, command):
    scene.start_with(["a"], files={MODULE: "N = 1"}, check=f"{command.format(python)} -c 'import pkg'")
    assert "`setup`" in scene.treadle("run", code=2).stderr
    assert not scene.calls()


def test_the_same_check_runs_where_nothing_is_installed_from_the_checkout(scene):
    assert scene.one_try("touch x", check="PYTHONPATH=. python -c pass") == "done"
