"""A loopback server that stands where an alert service or a monitor would."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver:
    def __init__(self):
        self.requests = []  # the path and body of each one that was accepted
        self.refusing = ()  # the starts of paths that get a 503
        self.refusing_word = "\0"  # and a word that does
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                refused = self.path.startswith(receiver.refusing) or receiver.refusing_word in body
                if not refused:
                    receiver.requests.append((self.path, body))
                self.send_response(503 if refused else 200)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.notify = f"json://{self.address}/alerts"
        self.ping = f"http://{self.address}/ping"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def alerts(self, path="/alerts"):
        return [json.loads(body) for asked, body in self.requests if asked == path]

    def titles(self, path="/alerts"):
        """Without the repository and loop that each begins with."""
        return [alert["title"].partition(": ")[2] for alert in self.alerts(path)]

    def pings(self):
        return [path for path, _ in self.requests if path.startswith("/ping")]
