"""Serves the git repositories in the working folder over HTTPS on loopback, to one user.

While it asks for the password and takes it, it appends every process's arguments to `arguments`.
"""

import base64
import contextlib
import os
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

port, login = int(sys.argv[1]), os.environ["LOGIN"]


def record_arguments():
    with open("arguments", "ab") as record:
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                words = path.read_bytes()
                if f"127.0.0.1:{port}".encode() in words:
                    record.write(words + b"\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        record_arguments()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (
            self.headers.get("Authorization")
            != "Basic " + base64.b64encode(login.encode()).decode()
        ):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": os.getcwd(),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        backend = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True, check=True
        )
        headers, _, content = backend.stdout.partition(b"\r\n\r\n")
        length = b"\r\nContent-Length: %d\r\n\r\n" % len(content)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + headers + length + content)

    do_POST = do_GET


server = HTTPServer(("127.0.0.1", port), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.crt", "server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
