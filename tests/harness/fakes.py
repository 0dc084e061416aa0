"""Faults that real servers will not produce on demand."""

import http.server
import threading

from harness import cluster


class Relay(http.server.ThreadingHTTPServer):
    """Passes GET requests on to `target`, until it is told to misbehave."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target = target
        self.mend()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def break_with(self, body):
        """Answers everything with `body` and status 200; with None, hangs up."""
        self.answer = lambda path: body

    def mend(self):
        self.answer = lambda path: cluster.get(self.target + path).encode()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if (body := self.server.answer(self.path)) is not None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
