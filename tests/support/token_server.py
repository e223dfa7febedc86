"""A proxy on loopback that answers every HTTPS request itself, with a renewed login: `token_server.py PEM COMMAND...`.

It runs the command with itself as the proxy, and forwards nothing.
"""

import json
import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RENEWED = {"access_token": "made-up-new-access", "refresh_token": "made-up-new-refresh", "expires_in": 36000}


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1])
        with context.wrap_socket(self.connection, server_side=True) as inner:
            Handler(inner, self.client_address, self.server)

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.dumps({**RENEWED, "scope": "user:inference"}).encode()
        self.send_response(200 if self.path.endswith("/oauth/token") else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    proxy = {"HTTPS_PROXY": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
    sys.exit(subprocess.call(sys.argv[2:], env={**os.environ, **proxy, "NODE_EXTRA_CA_CERTS": sys.argv[1]}))
