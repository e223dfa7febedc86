import shutil

import pytest
from support.environment import INSTALLER

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

SCRIPT = """case $TREADLE_TASK in
    ask) if grep -q "タブ & <b>" "$PROMPT"; then touch answered
         else result '{"status": "needs_human", "question": "<img src=x onerror=alert(1)> Tabs?"}'; fi;;
    held) echo "</pre><script>alert(1)</script>" > guarded;;
    bad) echo "<script>alert(1)</script>" > broken;;
    *) touch "$TREADLE_TASK";; esac"""
TASKS = """
    - [ ] <script>alert(1)</script>
      - id: `ask`
    - [ ] held
    - [ ] bad
    - [ ] later
      - after: `held`
"""


@pytest.fixture
def morning(sample):
    """A run has left a question, held work, a failure, and a task that waits for the held one."""
    sample.start_with(TASKS, SCRIPT, check="! cat broken", protect="guarded", limits={"attempts": 1})
    sample.treadle("run", code=3)
    return sample


@pytest.fixture
def serve(sample):
    """Starts the dashboard, and returns the address that it prints."""
    return lambda *args: sample.spawn("serve", "--port", "0", *args).stdout.readline().split()[-1]


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium", path=INSTALLER["PATH"])
    assert chromium, "install Chromium: apt install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        expect.set_options(timeout=60_000)
        yield browser.new_page(ignore_https_errors=True)
        browser.close()
