"""Some other program on a loopback port: it gives every request one answer, and notes what it was asked."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Listener:
    def __init__(self, port=0, status=200, body=b'{"status": "UP"}', tls=None):
        self.requests = []

        def answer(request):
            request.rfile.read(int(request.headers.get("Content-Length", 0)))
            self.requests.append(request.path)
            request.send_response(status)
            request.send_header("Content-Length", str(len(body)))
            request.end_headers()
            request.wfile.write(body)

        methods = {"do_GET": answer, "do_POST": answer, "log_message": lambda *arguments: None}
        self._server = ThreadingHTTPServer(("127.0.0.1", port), type("Handler", (BaseHTTPRequestHandler,), methods))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
