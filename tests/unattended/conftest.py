import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import tzlocal
from support.receiver import Receiver

from treadle.process.clock import Clock
from treadle.project.context import Project
from treadle.schedule import health
from treadle.schedule.scheduler import Scheduler

ZONE = "America/New_York"


class World(Clock):
    """A repository in New York, at a time that the test sets."""

    def __init__(self, sample):
        self.sample = sample
        self.time = 0.0
        self.set("2030-06-03 12:00")

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds

    def set(self, local):
        self.time = datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(ZONE)).timestamp()

    def project(self):
        """The loop files were written at this world's time."""
        for file in (self.sample.root / ".treadle/loops").glob("*.md"):
            if abs(file.stat().st_mtime - time.time()) < 3600:
                os.utime(file, (self.time, self.time))
        return Project(self.sample.root, clock=self)

    def tick(self):
        return [f"{ran.loop}:{ran.stopped}" for ran in Scheduler(self.project()).tick()]

    def problems(self):
        return [f"{each.loop}:{problem.kind}" for each in health.check(self.project()) for problem in each.problems]


@pytest.fixture
def world(sample):
    os.environ["TZ"] = ZONE
    tzlocal.reload_localzone()
    yield World(sample)
    del os.environ["TZ"]
    tzlocal.reload_localzone()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
