"""In a real browser: a Japanese morning on a phone, and the dashboard with real things behind and before it."""

import re
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
from playwright.sync_api import expect
from support.clients import Stage
from support.environment import INSTALLER

pytestmark = pytest.mark.outside

TASKS = """
    - [ ] 税を計算する
      - id: `tax`
    - [ ] 送料を足す
      - id: `fee`
    - [ ] 設定を変える
      - id: `held`
    - [ ] 範囲の外に出る
      - id: `stray`
      - scope: `src/`
    - [ ] 壊す
      - id: `bad`
    - [ ] 尋ねる
      - id: `ask`
"""
SCRIPT = """case $TREADLE_TASK in
    ask) result '{"status": "needs_human", "question": "タブですか？"}';;
    held) touch guarded;;
    bad) touch broken;;
    *) echo 済 > "$TREADLE_TASK.txt";; esac"""


def english_on(page):
    """Three English words in a row, outside code."""
    text = page.locator("body").evaluate(
        """body => { const copy = body.cloneNode(true);
        copy.querySelectorAll('code, .document, kbd').forEach(one => one.replaceWith('・'));
        return copy.textContent }"""
    )
    return re.findall(r"[A-Za-z]+ [a-z]+ [a-z]+.{0,40}", re.sub(r"`[^`]*`", "・", text))


def test_a_japanese_morning_on_a_phone(sample, serve, page):
    sample.start_with(TASKS, SCRIPT, protect="guarded", limits={"attempts": 1}, language="ja")
    sample.treadle("run", code=3)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve())
    home, status = page.url, page.get_by_role("status")
    tasks = (f"task?loop=work&id={task}" for task in sample.tasks())
    for path in ("inbox", "loop?loop=work", "review?loop=work", "live", "task?loop=work&id=none", *tasks, ""):
        page.goto(home + path)
        assert english_on(page) == [], path
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path

    page.locator("#inbox article", has_text="タブですか").get_by_role("textbox").fill("空白で")
    page.keyboard.press("Control+Enter")
    expect(status).to_contain_text("ask")
    page.locator("#inbox article", has_text="保護されたファイルを変更しています: guarded").focus()
    page.keyboard.press("a")
    expect(status).to_contain_text("held")
    page.locator("#inbox article", has_text="壊す").get_by_role("button", name="スキップ").dblclick()
    expect(page.locator("#inbox article")).to_have_count(1)

    page.locator("#landed .primary").click()
    page.locator("[data-take=fee]").uncheck()
    expect(page.locator("#merge del")).to_have_text("送料を足す")
    sample.commit({"tax.txt": "別の内容\n"})
    page.locator("#merge button").click()
    expect(page.locator("#toast")).to_contain_text("main でも同じ行が変更されています。対象: tax.txt")
    assert english_on(page) == []
    expect(page.locator("[data-take=tax]")).to_have_count(0)
    page.locator("#merge button").click()
    expect(status).to_contain_text("作業の一部を main に取り込みました")
    assert sample.files("main") & {"guarded", "fee.txt"} == {"guarded"}
    assert sample.outcomes()["stray"] == "failed:out_of_scope"


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_live_shows_a_real_clients_stream_in_words(sample, serve, page, client):
    sample.start_with(["a"], agent=client)
    command = f"touch a; until [ -e {sample.notes}/go ]; do sleep 0.1; done"
    stage = Stage(sample, **{client: [{"shell": "echo 見ています"}, {"shell": command}, {"text": "Done."}]})
    page.goto(serve())
    page.get_by_role("link", name="Live").click()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(stage.treadle, "run")
        try:
            expect(page.locator(".output")).to_contain_text(re.compile("見ています.*touch a", re.DOTALL))
            assert '"type"' not in page.locator(".output").inner_text()
        finally:
            (sample.notes / "go").touch()
        run.result()
    expect(page.locator("#events")).to_contain_text("landed")


def test_work_on_a_remote_worker_is_watched_approved_and_merged(fleet, sample, serve, page):
    fleet.start_with(["a"], "echo far away; await go; touch guarded", protect="guarded")
    run = sample.spawn("run")
    page.goto(serve())
    page.get_by_role("link", name="Live").click()
    expect(page.locator(".output")).to_contain_text("far away")
    (sample.notes / "go").touch()
    assert run.wait(120) == 3
    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("link", name="Read the diff").click()
    expect(page.locator(".file summary")).to_have_text("guarded")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("a landed")
    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("status")).to_contain_text("main now has the work")


@contextmanager
def https_proxy(to, folder):
    """Passes on all that it hears, as it is. Gives its port."""
    pem = folder / "proxy.pem"
    argv = [shutil.which("openssl", path=INSTALLER["PATH"]), "req", "-x509", "-nodes", "-subj", "/CN=laptop.localhost"]
    argv += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", pem, "-out", pem]
    subprocess.run(argv, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(pem)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, True) as outer,
                socket.create_connection((to.host, to.port)) as inner,
            ):
                while chunk := (ready := select.select([outer, inner], [], [])[0][0]).recv(2**16):
                    (inner if ready is outer else outer).sendall(chunk)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()


def test_a_decision_goes_through_an_https_proxy_whose_name_is_allowed(morning, serve, page, tmp_path):
    address = httpx.URL(serve("--allow-host", "laptop.localhost"))
    with https_proxy(address, tmp_path) as port:
        assert page.goto(str(address.copy_with(scheme="https", host="other.localhost", port=port))).status == 403
        page.goto(str(address.copy_with(scheme="https", host="laptop.localhost", port=port)))
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("status")).to_contain_text("held landed as")
        assert page.url.startswith(f"https://laptop.localhost:{port}/")
