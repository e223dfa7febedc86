"""Private registries on loopback for Python, npm, Go and Cargo, each with one small package called `pad`."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD = "me", "made-up-key-of-a-registry"
_LOGINS = (f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}", f"Bearer {PASSWORD}")


def _zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def _tar(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()


def _files(url):
    wheel, info = "pad-1.0-py3-none-any.whl", "pad-1.0.dist-info"
    about = {"METADATA": "Metadata-Version: 2.1\nName: pad\nVersion: 1.0\n", "RECORD": ""}
    about["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    package = {"name": "pad", "version": "1.0.0"}
    tarball = _tar({"package/package.json": json.dumps(package), "package/index.js": ""})
    dist = {"tarball": f"{url}/npm/pad/-/pad-1.0.0.tgz", "shasum": hashlib.sha1(tarball).hexdigest()}
    release = {**package, "dist": dist}
    manifest = '[package]\nname = "pad"\nversion = "1.0.0"\n'
    crate = _tar({"pad-1.0.0/Cargo.toml": manifest, "pad-1.0.0/src/lib.rs": "pub const N: u8 = 1;"})
    row = {"name": "pad", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    module, go_mod = "example.com/pad", "module example.com/pad\n"
    return {
        "/simple/pad/": f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>',
        f"/simple/pad/{wheel}": _zip({"pad.py": "N = 1\n", **{f"{info}/{name}": text for name, text in about.items()}}),
        "/npm/pad": json.dumps({"name": "pad", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}),
        "/npm/pad/-/pad-1.0.0.tgz": tarball,
        f"/open/{module}/@v/v1.0.0.info": '{"Version": "v1.0.0"}',
        f"/open/{module}/@v/v1.0.0.mod": go_mod,
        f"/open/{module}/@v/v1.0.0.zip": _zip(
            {f"{module}@v1.0.0/go.mod": go_mod, f"{module}@v1.0.0/pad.go": "package pad\nconst N = 1\n"}
        ),
        "/open/config.json": json.dumps({"dl": f"{url}/open/crates"}),
        "/open/3/p/pad": json.dumps(row),
        "/open/crates/pad/1.0.0/download": crate,
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_allowed = self.server.is_open if self.path.startswith("/open/") else self.headers["Authorization"] in _LOGINS
        content = self.server.files.get(self.path, "") if is_allowed else ""
        content = content if isinstance(content, bytes) else content.encode()
        self.send_response(200 if content else 404 if is_allowed else 401)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Registries(ThreadingHTTPServer):
    """Python's and npm's want a login. Go and Cargo send none over plain HTTP, so theirs are open until closed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.files, self.is_open = _files(f"http://{self.host}"), True
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
