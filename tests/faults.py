"""A proxy on loopback that passes requests to a real server, and spoils those that a test names."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

LOCKED = b'{"status_code": 500, "detail": "database is locked"}'
PER_HOP = {"host", "connection", "content-length", "content-encoding", "transfer-encoding", "accept-encoding"}


@dataclass
class Fault:
    """What happens to the next `times` requests with this method and `path` in their address, after `after` good ones.

    `answer` is a status to send in the server's place, or None to hang up. With `applied`, the server gets the request
    first. `before` is called ahead of that. With `late`, the request waits for `Proxy.deliver_late`. Only requests of
    `least_bytes` or more count.
    """

    method: str
    path: str
    answer: int | None = None
    applied: bool = False
    times: int = 1
    after: int = 0
    before: object = None
    late: bool = False
    least_bytes: int = 0
    body: bytes = LOCKED


class Proxy:
    """`requests` lists the method and address of all that came by; append to `faults` to spoil some."""

    def __init__(self, target):
        self.target, self.faults, self.requests = target, [], []
        self._lock, self._late = threading.Lock(), []
        self._http = httpx.Client(timeout=300, limits=httpx.Limits(max_keepalive_connections=0))
        methods = {
            f"do_{name}": lambda request: self._handle(request) for name in ("GET", "POST", "PATCH", "PUT", "DELETE")
        }
        handler = type("Handler", (BaseHTTPRequestHandler,), methods | {"log_message": lambda *arguments: None})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def all_happened(self):
        return not any(fault.times for fault in self.faults)

    def deliver_late(self):
        while self._late:
            self._http.send(self._late.pop(0))

    def _fault_for(self, request, size):
        with self._lock:
            self.requests.append((request.command, request.path))
            for fault in self.faults:
                is_aimed = fault.method == request.command and fault.path in request.path and size >= fault.least_bytes
                if fault.times and is_aimed:
                    if not fault.after:
                        fault.times -= 1
                        return fault
                    fault.after -= 1
        return None

    def _handle(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        fault = self._fault_for(request, len(body))
        if fault and fault.before:
            fault.before()
        with suppress(httpx.TransportError, ConnectionError):
            headers = {name: value for name, value in request.headers.items() if name.lower() not in PER_HOP}
            sent = httpx.Request(request.command, self.target + request.path, content=body, headers=headers)
            if fault is None or fault.applied:
                answer = self._http.send(sent)
            elif fault.late:
                self._late.append(sent)
            if fault is None:
                self._reply(request, answer.status_code, answer.content)
            elif fault.answer:
                self._reply(request, fault.answer, fault.body)

    @staticmethod
    def _reply(request, status, content):
        request.send_response(status)
        request.send_header("Content-Type", "application/json")
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content)
