"""A driver that needs no JVM, and a network that fails on demand."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import threading
import time

from harness import processes


class _Served:
    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Driver(_Served, http.server.ThreadingHTTPServer):
    """Reports its pods as busy executors, and notes its agent's orders without obeying them."""

    def __init__(self, plane, folder, wanted, settings):
        super().__init__(("127.0.0.1", 0), _Plugin)
        self.plane = plane
        self.folder = folder
        self.id = folder.name
        self.wanted = wanted
        self.settings = settings
        self.reports = 0
        self.decisions = 0
        self.cap = None
        self.shown = 0
        self.drained = {}  # beneficiaries, by executor
        self.find_executors()
        folder.mkdir()
        (folder / "control").write_text(json.dumps({"port": self.server_port, "token": "any"}))

    def start_agent(self, environment):
        command = [
            processes.installed("giveway"),
            "agent",
            "--control-file",
            "control",
            "--persist",
        ]
        self.agent = processes.start(command, self.folder / "log", env=environment, cwd=self.folder)

    def __exit__(self, *_):
        if self.agent.returncode is None:
            processes.stop(self.agent)
        super().__exit__()

    def find_executors(self):
        pods = self.plane.pods(f"spark-app-selector={self.id},spark-role=executor")
        bound = [pod for pod in pods if "nodeName" in pod["spec"]]
        self.executors = [pod["metadata"]["labels"]["spark-exec-id"] for pod in bound]

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, what, condition):
        def checked():
            assert self.agent.poll() is None, self.log()
            return condition()

        try:
            return processes.wait_for(what, checked, timeout=45)
        except TimeoutError as error:
            raise TimeoutError(self.log()) from error

    def wait_for_rounds(self, count=3):
        goal = self.decisions + count
        self.wait_for("its agent's decisions", lambda: self.decisions >= goal)

    def wait_for_drain(self):
        """Returns the beneficiaries."""
        return list(self.wait_for("a drain", lambda: self.drained).values())

    def report(self):
        def executor(name):
            draining = {"beneficiary": self.drained[name]} if name in self.drained else None
            return {"id": name, "facts": {"running_tasks": 1}, "draining": draining}

        application = {"id": self.id, "wanted": self.wanted}
        application["cap"] = self.wanted  # an agent sends orders only while there is a cap
        application["executor_size"] = {"millicores": 4000}  # task slots, not the pod's request
        application["executors"] = [executor(name) for name in self.executors]
        return {
            "application": application,
            "manager_kind": "kubernetes",
            "manager_urls": [self.settings["master"]],
            "manager_settings": self.settings,
        }


class _Plugin(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.reports += 1
        self._reply(self.server.report())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/orders":
            self.server.drained |= {d["executor"]: d["beneficiary"] for d in body["drains"]}
            self.server.cap = body["cap"]
            self.server.shown = body.get("shown", 0)
            self.server.decisions += 1
        else:
            time.sleep(1)  # a long poll for events, of which there are none
        self._reply({})

    def _reply(self, body):
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Wire(_Served, socketserver.ThreadingTCPServer):
    """Passes TCP on to a port. While `cut`, it swallows everything and closes nothing."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = port
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.cut = False
        self.connections = 0
        self.lost_after_cut = 0  # requests on connections that died of a cut which is over


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(OSError), socket.socket() as far:
            far.connect(("127.0.0.1", self.server.port))
            other = {self.request: far, far: self.request}
            while True:
                [ready, *_] = select.select(list(other), [], [])[0]
                data = ready.recv(1 << 16)
                if self.server.cut:
                    break
                if not data:
                    return
                other[ready].sendall(data)
            while data := self.request.recv(1 << 16):
                # Anything shorter only says goodbye.
                self.server.lost_after_cut += not self.server.cut and len(data) > 100
