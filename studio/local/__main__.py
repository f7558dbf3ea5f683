"""The process that `LocalStudio` starts: Label Studio as a server for one machine.

It reads its orders from standard input, and reports on standard output once it holds the port and is ready.
"""

import gc
import hmac
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import label_studio
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponseNotFound
from django.urls import get_resolver

from ato.studio.local import confining, database, mending

OWN_HOST_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
TOKEN_LOGIN = "jwt_auth.middleware.JWTAuthenticationMiddleware"


class Listener(ThreadedWSGIServer):
    request_queue_size = 128


class Handler(WSGIRequestHandler):
    # An answer goes out in several writes, and on a kept-alive connection the last would wait 40 ms for an ACK.
    disable_nagle_algorithm = True


def stay_local(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The server fetches tips from GitHub, and its pages load analytics and error reporting from other hosts."""

    def middleware(request: Any) -> Any:
        if request.path.startswith("/heidi-tips"):
            return HttpResponseNotFound("{}", content_type="application/json")
        response = respond(request)
        policies = [response.get("Content-Security-Policy"), OWN_HOST_ONLY]
        response["Content-Security-Policy"] = ", ".join(filter(None, policies))
        return response

    return middleware


def accept_own_key(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The key of this one run logs in as the admin, so no change to tokens in Label Studio cuts off the backend."""

    def middleware(request: Any) -> Any:
        given = request.META.get("HTTP_AUTHORIZATION", "")
        if hmac.compare_digest(given.encode(), f"Token {launch['own_key']}".encode()):
            del request.META["HTTP_AUTHORIZATION"]
            request.has_own_key = True
        # A request whose path lacks its closing slash comes through here a second time.
        if hasattr(request, "has_own_key"):
            request.user, request.is_jwt = get_user_model().objects.get(email=launch["email"]), True
        return respond(request)

    return middleware


def end_with_parent() -> None:
    """Standard input closes when the process that started this one ends, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    launch = json.loads(sys.stdin.readline())
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Label Studio prints as it starts, and that belongs in the log.
    report = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        listeners = [Listener((host, launch["port"]), Handler) for host in launch["hosts"]]
    except OSError as error:
        sys.exit(print(json.dumps({"port_fault": error.strerror}), file=report, flush=True))

    sys.path.insert(0, str(Path(label_studio.__file__).parent))
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    settings.MIDDLEWARE.insert(0, "__main__.stay_local")
    settings.MIDDLEWARE.insert(settings.MIDDLEWARE.index(TOKEN_LOGIN), "__main__.accept_own_key")
    if launch["is_shared"]:
        settings.MIDDLEWARE.append("ato.studio.local.confining.refuse_risky_requests")
    settings.INTERNAL_PORT = str(launch["port"])
    if settings.DJANGO_DB == settings.DJANGO_DB_SQLITE:
        # Some builds of SQLite leave deleted texts in the file.
        settings.DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA secure_delete = ON"
    application = get_wsgi_application()
    database.migrate()
    account = database.ensure_admin(launch["email"], launch["password"], launch["reset_password"])
    if launch["backend"]:
        database.point_at_backend(**launch["backend"])
    get_resolver().resolve("/")  # imports every view, which the first caller should not wait for
    mending.serve_each_task_once(tabs_keep_locks=launch["is_mended"])
    if launch["is_mended"]:
        mending.recount_quickly()
    if launch["is_shared"]:
        confining.confine(launch["backend"]["url"] if launch["backend"] else "")
    gc.freeze()  # so that no request waits for a search through all that was loaded
    print(json.dumps(account), file=report, flush=True)
    for listener in listeners:
        listener.set_app(application)
    for listener in listeners[1:]:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
    listeners[0].serve_forever()
