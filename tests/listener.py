"""Some other program on a port: it gives every request one answer, and notes what it was asked."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def self_signed(certificate):
    """A server's TLS settings for loopback. The certificate, which is its own authority, is written to this file."""
    key = certificate.with_suffix(".key")
    subject = ["-subj", "/CN=ours", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class Listener:
    def __init__(self, port=0, status=200, body=b'{"status": "UP"}', tls=None, host="127.0.0.1"):
        self.requests = []

        def answer(request):
            request.rfile.read(int(request.headers.get("Content-Length", 0)))
            self.requests.append(request.path)
            request.send_response(status)
            request.send_header("Content-Length", str(len(body)))
            request.end_headers()
            request.wfile.write(body)

        methods = {"do_GET": answer, "do_POST": answer, "log_message": lambda *arguments: None}
        self._server = ThreadingHTTPServer((host, port), type("Handler", (BaseHTTPRequestHandler,), methods))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
