"""Another package adds an agent and a source."""

import textwrap

import pytest

MODULE = """
    from treadle.model.attempt import Call, Usage
    from treadle.model.task import Entry, Task
    from treadle.sources.base import NoSource, Reading


    class Greeter:
        def __init__(self, spec):
            self.spec = spec

        def problem(self, root):
            return None

        def call(self, request):
            (request.folder / f"{request.env['TREADLE_TASK']}.txt").write_text(self.spec.model)
            return Call('{"status": "pass"}', usage=Usage(0.25, 90, 10))


    class Names(NoSource):
        def __init__(self, root, loop):
            self.names = loop.tasks["names"]

        def stamp(self):
            return repr(self.names)

        def read(self):
            return Reading([Entry(Task(name, f"Greet {name}")) for name in self.names], [])
"""
FILES = {
    "treadle_greeter.py": MODULE,
    "treadle_greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: treadle-greeter\nVersion: 1.0\n",
    "treadle_greeter-1.0.dist-info/entry_points.txt": """
        [treadle.agents]
        greeter = treadle_greeter:Greeter
        broken = treadle_greeter:Missing
        claude = treadle_greeter:Greeter

        [treadle.sources]
        names = treadle_greeter:Names
    """,
}


@pytest.fixture
def installed(tmp_path):
    """The variables under which the package is installed, laid out as `pip install --target` leaves it."""
    for name, text in FILES.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(textwrap.dedent(text))
    return {"PYTHONPATH": str(tmp_path / "site")}


def test_an_added_agent_works_through_an_added_source(sample, installed):
    sample.loop(tasks={"names": ["east", "west"]}, agent={"use": "greeter", "model": "warm"}, check="true")
    sample.commit()
    assert "`names` is no source" in sample.treadle("run", code=2).stderr

    sample.treadle("run", env=installed)

    assert (sample.landed(), sample.show("west.txt")) == (["east", "west"], "warm")
    assert sample.json("status", env=installed)["cost_usd"] == 0.5


@pytest.mark.parametrize(
    ("agent", "message"),
    [("broken", "`broken` cannot be loaded from treadle_greeter:Missing"), ("claude", "`claude` is not on PATH")],
)
def test_a_broken_package_is_named_and_none_replaces_a_client(sample, installed, agent, message):
    sample.start_with(["One"], agent=agent)

    assert message in sample.treadle("run", env=installed, code=2).stderr
